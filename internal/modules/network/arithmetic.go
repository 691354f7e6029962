package network

import (
	"context"
	"encoding/hex"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/ipaddr"
	"github.com/pinch/pinch/internal/lang/value"
)

type cidrArgs struct {
	// A network, such as 10.0.0.0/8.
	CIDR string `arg:"cidr,required"`
}

type ipInSubnetArgs struct {
	// An address, or a list of them.
	Addresses []string `arg:"ip_addr,required"`
	cidrArgs
}

// ipInSubnet reports whether an address is in a network.
func ipInSubnet(ctx context.Context, job *engine.Job, args ipInSubnetArgs) (bool, error) {
	network, err := ipaddr.Parse(args.CIDR)
	if err != nil || network != network.Masked() {
		job.Log.ErrorContext(ctx, fmt.Sprintf("'%s' is not a network, so no address is in it", args.CIDR))
		return false, nil
	}
	for _, text := range args.Addresses {
		if address, err := netip.ParseAddr(text); err != nil || network.Contains(address) {
			return err == nil, err
		}
	}
	return false, nil
}

type calcNetArgs struct {
	// An address, with or without a prefix length.
	Address string `arg:"ip_addr,required"`
	// A netmask or a prefix length.
	Netmask string `arg:"netmask"`
}

// calcNet returns the network that an address is in.
func calcNet(_ context.Context, _ *engine.Job, args calcNetArgs) (string, error) {
	prefix, err := ipaddr.Parse(strings.TrimSuffix(args.Address+"/"+args.Netmask, "/"))
	return prefix.Masked().String(), err
}

// convertCIDR returns a network's address, netmask and broadcast address.
func convertCIDR(_ context.Context, _ *engine.Job, args cidrArgs) (*value.Dict, error) {
	prefix, err := ipaddr.Parse(args.CIDR)
	if err != nil {
		return nil, err
	}
	network := prefix.Masked()
	return value.NewDict(
		"network", network.Addr().String(), "netmask", ipaddr.Netmask(network).String(), "broadcast", ipaddr.Last(network).String(),
	), nil
}

type ipArgs struct {
	// An address.
	Address string `arg:"ip_addr,required"`
}

// isPrivate reports whether an address is one that the internet does not route.
func isPrivate(_ context.Context, _ *engine.Job, args ipArgs) (bool, error) {
	address, err := netip.ParseAddr(args.Address)
	return err == nil && ipaddr.IsPrivate(address), err
}

// isLoopback reports whether an address is a loopback one.
func isLoopback(_ context.Context, _ *engine.Job, args ipArgs) (bool, error) {
	address, err := netip.ParseAddr(args.Address)
	return address.IsLoopback(), err
}

// reverseIP returns the name of an address's PTR record.
func reverseIP(_ context.Context, _ *engine.Job, args ipArgs) (string, error) {
	address, err := netip.ParseAddr(args.Address)
	parts, zone := strings.Split(address.String(), "."), ".in-addr.arpa"
	if address.Is6() {
		parts, zone = strings.Split(hex.EncodeToString(address.AsSlice()), ""), ".ip6.arpa"
	}
	slices.Reverse(parts)
	return strings.Join(parts, ".") + zone, err
}
