package filters

import (
	"encoding/hex"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/ipaddr"
	"github.com/pinch/pinch/internal/lang/value"
)

func networkFilters() map[string]Filter {
	spelled := func(a address) (any, error) { return a.String(), nil }
	return map[string]Filter{
		"is_ip":              isAddress(0),
		"is_ipv4":            isAddress(4),
		"is_ipv6":            isAddress(6),
		"ipaddr":             selecting(0, value.NewList, spelled),
		"ipv4":               selecting(4, value.NewList, spelled),
		"ipv6":               selecting(6, value.NewList, spelled),
		"ip_host":            selecting(0, noneIfEmpty, func(a address) (any, error) { return a.Prefix.String(), nil }),
		"network_size":       selecting(0, noneIfEmpty, func(a address) (any, error) { return ipaddr.Size(a.Prefix), nil }),
		"network_hosts":      selecting(0, noneIfEmpty, hostsOf),
		"ipwrap":             plain(bracketed),
		"filter_by_networks": typed(filterByNetworks),
		"mac_str_to_bytes":   unary(macBytes),
	}
}

// address is an IP address that may have been written with a prefix length, or else a zone.
type address struct {
	netip.Prefix
	bare netip.Addr // valid if there was no prefix length
}

func (a address) String() string {
	if a.bare.IsValid() {
		return a.bare.String()
	}
	return a.Prefix.String()
}

func parseAddress(v any) (address, bool) {
	written, _ := v.(string)
	prefix, err := ipaddr.Parse(written)
	bare, _ := netip.ParseAddr(written) // the zero value says that there is a prefix length
	return address{prefix, bare}, err == nil
}

func (a address) version() int {
	if a.Addr().Is4() {
		return 4
	}
	return 6
}

type addressArgs struct {
	Value   any      `arg:"value,required"`
	Classes []string `arg:"options,csv"`
	Version int      `arg:"version"`
}

// among returns the items that are addresses of the version and of all the classes, IPv4 first.
func (a addressArgs) among(items []any, version int) ([]address, error) {
	if version == 0 {
		version = a.Version
	}
	var found []address
	for _, item := range items {
		if parsed, ok := parseAddress(item); ok && (version == 0 || version == parsed.version()) {
			found = append(found, parsed)
		}
	}
	for _, class := range a.Classes {
		if _, err := ipaddr.Is(netip.Addr{}, class); err != nil {
			return nil, err
		}
		found = slices.DeleteFunc(found, func(candidate address) bool {
			is, _ := ipaddr.Is(candidate.Addr(), class) // the class is known
			return !is
		})
	}
	slices.SortStableFunc(found, func(x, y address) int { return x.version() - y.version() })
	return found, nil
}

func isAddress(version int) Filter {
	return typed(func(a addressArgs) (bool, error) {
		found, err := a.among([]any{a.Value}, version)
		return len(found) > 0, err
	})
}

// selecting makes a filter that describes the piped address, or those in the piped list.
func selecting(version int, collect func(...any) *value.List, describe func(address) (any, error)) Filter {
	return typed(func(a addressArgs) (any, error) {
		items, isList := value.Items(a.Value)
		if !isList {
			items = []any{a.Value}
		}
		found, err := a.among(items, version)
		described := make([]any, len(found))
		for i := 0; i < len(found) && err == nil; i++ {
			described[i], err = describe(found[i])
		}
		switch {
		case err != nil || !isList && len(found) == 0:
			return nil, err
		case isList:
			return collect(described...), nil
		}
		return described[0], nil
	})
}

func noneIfEmpty(items ...any) *value.List {
	if len(items) == 0 {
		return nil
	}
	return value.ListOf(items)
}

func hostsOf(network address) (any, error) {
	hosts, err := ipaddr.Hosts(network.Prefix)
	list := value.NewList()
	for _, host := range hosts {
		list.Append(host.String())
	}
	return list, err
}

// bracketed puts IPv6 addresses in brackets, as they are written before a port.
func bracketed(v any) any {
	one := func(item any) any {
		if a, ok := parseAddress(item); ok && a.bare.Is6() {
			return "[" + a.String() + "]"
		} else if ok && a.version() == 6 {
			return fmt.Sprintf("[%s]/%d", a.Addr(), a.Bits())
		}
		return item
	}
	items, isList := value.Items(v)
	if !isList {
		return one(v)
	}
	list := value.NewList()
	for _, item := range items {
		list.Append(one(item))
	}
	return list
}

type networksArgs struct {
	Values   any      `arg:"values,required"`
	Networks []string `arg:"networks,required"`
}

func filterByNetworks(a networksArgs) (any, error) {
	if a.Networks == nil {
		return a.Values, nil
	}
	byInterface, ok := a.Values.(*value.Dict)
	if !ok {
		return inNetworks(a.Values, a.Networks)
	}
	filtered := value.NewDict()
	for name, addresses := range byInterface.All() {
		kept, err := inNetworks(addresses, a.Networks)
		if err != nil {
			return nil, err
		}
		filtered.Set(name, kept)
	}
	return filtered, nil
}

func macBytes(mac text) (value.Bytes, error) {
	digits := string(mac)
	if len(digits) == len("00:11:22:33:44:55") {
		digits = strings.ReplaceAll(digits, digits[2:3], "")
	}
	decoded, err := hex.DecodeString(digits)
	if err != nil || len(decoded) != 6 {
		return "", fmt.Errorf("'%s' is not a MAC address", mac)
	}
	return value.Bytes(decoded), nil
}

// inNetworks returns the addresses that are in any of the networks.
func inNetworks(addresses any, networks []string) ([]any, error) {
	items, ok := value.Items(addresses)
	if !ok {
		return nil, fmt.Errorf("needs a list of addresses, not this %s", value.TypeName(addresses))
	}
	prefixes := make([]netip.Prefix, len(networks))
	for i, network := range networks {
		var err error
		if prefixes[i], err = ipaddr.Parse(network); err != nil {
			return nil, err
		}
	}
	return keep(items, func(item any) bool {
		a, _ := parseAddress(item) // what is no address is in no network
		return slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Contains(a.Addr()) })
	}), nil
}
