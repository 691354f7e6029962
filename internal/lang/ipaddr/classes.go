package ipaddr

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// The ranges that Python's ipaddress takes from IANA's registries.
const (
	private = `0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
		192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4
		::/127 64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 3fff::/20 fc00::/7 fe80::/10`
	publicWithinPrivate = `192.0.0.9/32 192.0.0.10/32
		2001:1::1/128 2001:1::2/128 2001:3::/32 2001:4:112::/48 2001:20::/27`
	reserved = `240.0.0.0/4 ::/3 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9`
)

func within(address netip.Addr, networks string) bool {
	return slices.ContainsFunc(strings.Fields(networks), func(network string) bool {
		return netip.MustParsePrefix(network).Contains(address.WithZone(""))
	})
}

// IsPrivate is Python's is_private, which is wider than Go's: it holds for all that the internet does not route.
func IsPrivate(address netip.Addr) bool {
	address = address.Unmap()
	return within(address, private) && !within(address, publicWithinPrivate)
}

// Is reports whether an address is of a class, by Salt's names for them.
func Is(address netip.Addr, class string) (bool, error) {
	switch class {
	case "private":
		return IsPrivate(address), nil
	case "public", "global":
		return !IsPrivate(address), nil
	case "loopback", "lo":
		return address.IsLoopback(), nil
	case "link-local", "link_local", "linklocal", "ll":
		return address.IsLinkLocalUnicast(), nil
	case "site-local", "site_local", "sl":
		return within(address, "fec0::/10"), nil
	case "multicast":
		return address.IsMulticast(), nil
	case "reserved":
		return within(address.Unmap(), reserved), nil
	case "unspecified":
		return address.IsUnspecified(), nil
	}
	return false, fmt.Errorf("unknown kind of address '%s'; use private, public, loopback, link-local, "+
		"site-local, multicast, reserved or unspecified", class)
}
