// Package netinfo describes the host's network interfaces and names, for grains and the network module.
package netinfo

import (
	"fmt"
	"net"
	"net/netip"
	"runtime"
	"slices"
)

// Interface is a network interface with its addresses, in the kernel's order.
type Interface struct {
	Name, Hardware string
	Up             bool
	Addresses      []Address
}

// Address is an address on an interface.
type Address struct {
	netip.Prefix
	Broadcast    netip.Addr // may be zero
	Label, Scope string
	Secondary    bool
}

// Family selects addresses by their length in bits.
type Family int

// The families of addresses.
const (
	IPv4 Family = 32
	IPv6 Family = 128
)

// Has reports whether an address is of this family.
func (f Family) Has(address netip.Addr) bool { return address.BitLen() == int(f) }

// Interfaces returns the host's interfaces.
func Interfaces() ([]Interface, error) {
	links, err := net.Interfaces()
	if err != nil {
		return nil, fmt.Errorf("listing network interfaces: %w", err)
	}
	if runtime.GOOS == "windows" { // which gives an unplugged adapter an address too, and where Salt leaves those out
		links = slices.DeleteFunc(links, func(link net.Interface) bool { return link.Flags&net.FlagUp == 0 })
	}
	byIndex, err := addressesOf(links)
	if err != nil {
		return nil, fmt.Errorf("listing network addresses: %w", err)
	}
	interfaces := make([]Interface, len(links))
	for i, link := range links {
		interfaces[i] = Interface{
			Name: link.Name, Hardware: link.HardwareAddr.String(), Up: link.Flags&net.FlagUp != 0, Addresses: byIndex[link.Index],
		}
		if link.Flags&net.FlagLoopback != 0 {
			interfaces[i].Hardware = "00:00:00:00:00:00" // Go drops an address of zeros
		}
	}
	return interfaces, nil
}

// Prefixes returns the interface's addresses of one family.
func (i Interface) Prefixes(family Family) []netip.Prefix {
	var prefixes []netip.Prefix
	for _, address := range i.Addresses {
		if family.Has(address.Addr()) {
			prefixes = append(prefixes, address.Prefix)
		}
	}
	return prefixes
}

// Addresses returns the interfaces' addresses of one family, sorted, each once.
func Addresses(interfaces []Interface, family Family) []netip.Addr {
	var addresses []netip.Addr
	for _, face := range interfaces {
		for _, prefix := range face.Prefixes(family) {
			addresses = append(addresses, prefix.Addr())
		}
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return slices.Compact(addresses)
}

// Strings writes each address or network as text.
func Strings[T fmt.Stringer](items []T) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return texts
}
