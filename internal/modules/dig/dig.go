// Package dig looks up DNS records. It needs no dig program on the host.
package dig

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host/netinfo"
	"github.com/pinch/pinch/internal/lang/ipaddr"
)

// Module returns the dig module.
func Module() engine.Module {
	functions := []engine.Function{engine.Pure("check_ip", checkIP)}
	for _, function := range Lookups() {
		alias := function
		alias.Name = strings.ToLower(function.Name)
		functions = append(functions, function, alias)
	}
	return engine.Module{Name: "dig", Functions: functions}
}

// Lookups returns a function for each type of record, which the dnsutil module has too.
func Lookups() []engine.Function {
	return []engine.Function{
		engine.Func("A", lookupA),
		engine.Func("AAAA", lookupAAAA),
		engine.Func("CNAME", lookupCNAME),
		engine.Func("PTR", lookupPTR),
		engine.Func("TXT", lookupTXT),
		engine.Func("NS", lookupNS),
		engine.Func("MX", lookupMX),
	}
}

type server struct {
	// The name server to ask, with an optional port; the host's own unless given.
	Server string `arg:"nameserver"`
}

func (s server) resolver() *net.Resolver {
	if s.Server == "" {
		return net.DefaultResolver
	}
	address := s.Server
	if _, _, err := net.SplitHostPort(address); err != nil {
		address = net.JoinHostPort(address, "53")
	}
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, address)
	}}
}

// failure lets a name without records pass. A server that did not answer is an
// error, where Salt returns no records and a template then writes an empty list.
func failure(err error) error {
	if dnsErr, ok := errors.AsType[*net.DNSError](err); ok && dnsErr.IsNotFound {
		return nil
	}
	if _, otherFamily := errors.AsType[*net.AddrError](err); otherFamily {
		return nil
	}
	return err
}

type hostArgs struct {
	// The name to look up.
	Host string `arg:"host,required"`
	server
}

func (args hostArgs) addresses(ctx context.Context, network string) ([]string, error) {
	addresses, err := args.resolver().LookupNetIP(ctx, network, args.Host)
	for i, address := range addresses {
		addresses[i] = address.Unmap()
	}
	return netinfo.Strings[netip.Addr](addresses), failure(err)
}

// lookupA returns a name's IPv4 addresses.
func lookupA(ctx context.Context, _ *engine.Job, args hostArgs) ([]string, error) {
	return args.addresses(ctx, "ip4")
}

// lookupAAAA returns a name's IPv6 addresses.
func lookupAAAA(ctx context.Context, _ *engine.Job, args hostArgs) ([]string, error) {
	return args.addresses(ctx, "ip6")
}

// lookupCNAME returns the name that an alias stands for, or empty text.
func lookupCNAME(ctx context.Context, _ *engine.Job, args hostArgs) (string, error) {
	name, err := args.resolver().LookupCNAME(ctx, args.Host)
	if strings.EqualFold(strings.TrimSuffix(name, "."), strings.TrimSuffix(args.Host, ".")) {
		name = ""
	}
	return name, failure(err)
}

// lookupPTR returns an address's names.
func lookupPTR(ctx context.Context, _ *engine.Job, args hostArgs) ([]string, error) {
	names, err := args.resolver().LookupAddr(ctx, args.Host)
	return names, failure(err)
}

// lookupTXT returns a name's text records, each in quotes.
func lookupTXT(ctx context.Context, _ *engine.Job, args hostArgs) ([]string, error) {
	records, err := args.resolver().LookupTXT(ctx, args.Host)
	for i, record := range records {
		records[i] = strconv.Quote(record)
	}
	return records, failure(err)
}

type nsArgs struct {
	// The domain.
	Domain string `arg:"domain,required"`
	// Return the servers' addresses rather than their names.
	Resolve bool `arg:"resolve" default:"true"`
	server
}

// lookupNS returns a domain's name servers.
func lookupNS(ctx context.Context, _ *engine.Job, args nsArgs) ([]string, error) {
	records, err := args.resolver().LookupNS(ctx, args.Domain)
	var servers []string
	for _, record := range records {
		found, err := namesOrAddresses(ctx, hostArgs{record.Host, args.server}, args.Resolve)
		if err != nil {
			return nil, err
		}
		servers = append(servers, found...)
	}
	return servers, failure(err)
}

type mxArgs struct {
	// The domain.
	Domain string `arg:"domain,required"`
	// Return each server's first address rather than its name.
	Resolve bool `arg:"resolve"`
	server
}

// lookupMX returns a domain's mail servers, each after its preference.
func lookupMX(ctx context.Context, _ *engine.Job, args mxArgs) ([][]string, error) {
	records, err := args.resolver().LookupMX(ctx, args.Domain)
	var servers [][]string
	for _, record := range records {
		found, err := namesOrAddresses(ctx, hostArgs{record.Host, args.server}, args.Resolve)
		if err != nil {
			return nil, err
		} else if len(found) > 0 {
			servers = append(servers, []string{strconv.Itoa(int(record.Pref)), found[0]})
		}
	}
	return servers, failure(err)
}

func namesOrAddresses(ctx context.Context, args hostArgs, resolve bool) ([]string, error) {
	if resolve {
		return args.addresses(ctx, "ip4")
	}
	return []string{args.Host}, nil
}

type checkArgs struct {
	// The text to test.
	Address string `arg:"addr|ip_addr,required"`
}

// checkIP reports whether text is an address, with or without a prefix length.
func checkIP(_ context.Context, _ *engine.Job, args checkArgs) (bool, error) {
	prefix, err := ipaddr.Parse(args.Address)
	return err == nil && prefix.Bits() > 0, nil
}
