package network

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host/netinfo"
	"github.com/pinch/pinch/internal/lang/ipaddr"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
)

// interfaces describes each network interface and its addresses.
func interfaces(context.Context, *engine.Job, struct{}) (*value.Dict, error) {
	all, err := netinfo.Interfaces()
	byName := value.NewDict()
	for _, face := range all {
		byName.Set(face.Name, describe(face))
	}
	return byName, err
}

func describe(face netinfo.Interface) *value.Dict {
	described := value.NewDict("up", face.Up, "hwaddr", face.Hardware)
	for _, address := range face.Addresses {
		group, entry := "inet6", value.NewDict("address", address.Addr().String())
		if address.Addr().Is4() {
			group = "inet"
			entry.Update(value.NewDict("netmask", ipaddr.Netmask(address.Prefix).String(), "broadcast", nil, "label", address.Label))
		} else {
			entry.Update(value.NewDict("prefixlen", strconv.Itoa(address.Bits()), "scope", address.Scope))
		}
		if address.Broadcast.IsValid() {
			entry.Set("broadcast", address.Broadcast.String())
		}
		if address.Secondary {
			entry.Set("type", group)
			group = "secondary"
		}
		earlier, _ := value.Items(described.Get(group))
		described.Set(group, append(earlier, entry))
	}
	return described
}

type interfaceArgs struct {
	// The interface's name.
	Name string `arg:"iface,required"`
}

func (args interfaceArgs) find() (netinfo.Interface, error) {
	all, err := netinfo.Interfaces()
	var names []string
	for _, face := range all {
		if face.Name == args.Name {
			return face, nil
		}
		names = append(names, face.Name)
	}
	if err == nil {
		err = fmt.Errorf("the host has no interface '%s'; it has %s", args.Name, strings.Join(names, ", "))
	}
	return netinfo.Interface{}, err
}

// interfaceInet describes an interface's IPv4 addresses.
func interfaceInet(_ context.Context, _ *engine.Job, args interfaceArgs) (any, error) {
	face, err := args.find()
	if inet := describe(face).Get("inet"); inet != nil {
		return inet, nil
	}
	return "", err
}

// interfaceIP returns an interface's first IPv4 address, or empty text.
func interfaceIP(_ context.Context, _ *engine.Job, args interfaceArgs) (string, error) {
	face, err := args.find()
	if prefixes := face.Prefixes(netinfo.IPv4); len(prefixes) > 0 {
		return prefixes[0].Addr().String(), nil
	}
	return "", err
}

// hardwareAddress returns an interface's MAC address.
func hardwareAddress(_ context.Context, _ *engine.Job, args interfaceArgs) (string, error) {
	face, err := args.find()
	return face.Hardware, err
}

type selection struct {
	// Only the interfaces that match these globs.
	Names []string `arg:"interface|interfaces,csv"`
	// Include loopback addresses.
	Loopback bool `arg:"include_loopback"`
}

func (s selection) interfaces() ([]netinfo.Interface, error) {
	all, err := netinfo.Interfaces()
	return slices.DeleteFunc(all, func(face netinfo.Interface) bool {
		return s.Names != nil && !slices.ContainsFunc(s.Names, func(glob string) bool { return pyre.Fnmatch(glob, face.Name) })
	}), err
}

type addressArgs struct {
	selection
	// Only the addresses in this network.
	CIDR string `arg:"cidr"`
	// Only the public addresses, or the private ones.
	Type string `arg:"type"`
}

func (args addressArgs) list(family netinfo.Family) ([]string, error) {
	chosen, err := args.interfaces()
	var network netip.Prefix
	if err == nil && args.CIDR != "" {
		network, err = ipaddr.Parse(args.CIDR)
	}
	return netinfo.Strings(slices.DeleteFunc(netinfo.Addresses(chosen, family), func(address netip.Addr) bool {
		switch {
		case address.IsLoopback() && !args.Loopback:
			return true
		case network.IsValid():
			return !network.Contains(address)
		case args.Type == "public" || args.Type == "private":
			return ipaddr.IsPrivate(address) != (args.Type == "private")
		}
		return false
	})), err
}

// addresses4 returns the host's IPv4 addresses.
func addresses4(_ context.Context, _ *engine.Job, args addressArgs) ([]string, error) {
	return args.list(netinfo.IPv4)
}

// addresses6 returns the host's IPv6 addresses.
func addresses6(_ context.Context, _ *engine.Job, args addressArgs) ([]string, error) {
	return args.list(netinfo.IPv6)
}

func (s selection) subnets(family netinfo.Family) ([]string, error) {
	chosen, err := s.interfaces()
	var networks []netip.Prefix
	for _, face := range chosen {
		for _, prefix := range face.Prefixes(family) {
			if s.Loopback || !prefix.Addr().IsLoopback() {
				networks = append(networks, prefix.Masked())
			}
		}
	}
	slices.SortFunc(networks, netip.Prefix.Compare)
	return netinfo.Strings(slices.Compact(networks)), err
}

// subnets4 returns the IPv4 networks that the host is on.
func subnets4(_ context.Context, _ *engine.Job, args selection) ([]string, error) {
	return args.subnets(netinfo.IPv4)
}

// subnets6 returns the IPv6 networks that the host is on.
func subnets6(_ context.Context, _ *engine.Job, args selection) ([]string, error) {
	return args.subnets(netinfo.IPv6)
}

// inSubnet reports whether any of the host's addresses is in a network.
func inSubnet(ctx context.Context, job *engine.Job, args cidrArgs) (bool, error) {
	four, err := addressArgs{}.list(netinfo.IPv4)
	if err != nil {
		return false, err
	}
	six, err := addressArgs{}.list(netinfo.IPv6)
	if err != nil {
		return false, err
	}
	return ipInSubnet(ctx, job, ipInSubnetArgs{slices.Concat(four, six), args})
}
