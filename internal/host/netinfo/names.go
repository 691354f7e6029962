package netinfo

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
)

// lookupTimeout keeps a dead name server from stalling a run.
const lookupTimeout = 5 * time.Second

// Resolve returns a name's addresses of one family, or none if it does not resolve.
func Resolve(ctx context.Context, name string, family Family) []netip.Addr {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	network := "ip4"
	if family == IPv6 {
		network = "ip6"
	}
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, network, name)
	for i, address := range addresses {
		addresses[i] = address.Unmap()
	}
	return slices.Compact(addresses)
}

// Names returns, sorted, the qualified names that the interfaces' addresses resolve back to.
func Names(ctx context.Context, interfaces []Interface) []string {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	addresses := slices.Concat(Addresses(interfaces, IPv4), Addresses(interfaces, IPv6))
	found := make([][]string, len(addresses))
	var lookups sync.WaitGroup
	for i, address := range addresses {
		if !address.IsLoopback() {
			lookups.Go(func() { found[i], _ = net.DefaultResolver.LookupAddr(ctx, address.String()) })
		}
	}
	lookups.Wait()
	var names []string
	for _, answers := range found {
		for i, name := range answers {
			if name = strings.TrimSuffix(name, "."); i == 0 || strings.Contains(name, ".") {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
