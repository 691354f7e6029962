// Package ipaddr is the arithmetic of addresses and networks, by the rules of Python's ipaddress.
package ipaddr

import (
	"fmt"
	"math/big"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// Parse reads an address with an optional prefix length, netmask or host mask after a slash.
// It keeps the host's bits; Masked gives the network.
func Parse(text string) (netip.Prefix, error) {
	host, mask, hasMask := strings.Cut(text, "/")
	address, err := netip.ParseAddr(host)
	bits := address.BitLen()
	if hasMask {
		bits = maskBits(mask, address.Is4())
	}
	if prefix := netip.PrefixFrom(address, bits); err == nil && prefix.IsValid() {
		return prefix, nil
	}
	return netip.Prefix{}, fmt.Errorf("'%s' is not an IP address or network", text)
}

// maskBits returns the prefix length that a mask stands for, or -1.
func maskBits(mask string, dotted bool) int {
	if bits, err := strconv.ParseUint(mask, 10, 8); err == nil {
		return int(bits)
	}
	address, err := netip.ParseAddr(mask)
	if err != nil || !dotted || !address.Is4() {
		return -1
	}
	b := address.As4()
	for _, candidate := range []net.IPMask{b[:], {^b[0], ^b[1], ^b[2], ^b[3]}} {
		if ones, size := candidate.Size(); size != 0 {
			return ones
		}
	}
	return -1
}

// Netmask returns a network's mask as an address.
func Netmask(network netip.Prefix) netip.Addr {
	mask, _ := netip.AddrFromSlice(net.CIDRMask(network.Bits(), network.Addr().BitLen()))
	return mask
}

// Last returns a network's highest address, which in IPv4 is for broadcasts.
func Last(network netip.Prefix) netip.Addr {
	address := network.Addr().AsSlice()
	for i, mask := range Netmask(network).AsSlice() {
		address[i] |= ^mask
	}
	last, _ := netip.AddrFromSlice(address)
	return last
}

// Size returns the number of addresses in a network.
func Size(network netip.Prefix) *big.Int {
	return new(big.Int).Lsh(big.NewInt(1), uint(network.Addr().BitLen()-network.Bits()))
}

// Hosts returns the addresses that hosts can have in a network.
func Hosts(network netip.Prefix) ([]netip.Addr, error) {
	const mostBits = 20
	hostBits := network.Addr().BitLen() - network.Bits()
	if hostBits > mostBits {
		return nil, fmt.Errorf("%s has too many hosts to list; the limit is %d", network, 1<<mostBits)
	}
	hosts := make([]netip.Addr, 0, 1<<hostBits)
	for address := network.Masked().Addr(); network.Contains(address); address = address.Next() {
		hosts = append(hosts, address)
	}
	switch {
	case hostBits <= 1:
		return hosts, nil
	case network.Addr().Is4():
		return hosts[1 : len(hosts)-1], nil
	}
	return hosts[1:], nil
}
