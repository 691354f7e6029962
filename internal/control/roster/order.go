package roster

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/ipaddr"
	"github.com/pinch/pinch/internal/lang/value"
)

// hostOrder is the cache roster's roster_order: for each field, the places to look for its value.
type hostOrder struct{ *value.Dict }

// minion is what a Salt master has cached of one.
type minion struct {
	id string
	Facts
	mine *value.Dict
}

func hostOrderOf(option any) (hostOrder, error) {
	switch option := option.(type) {
	case nil:
		return hostOrder{value.NewDict("host", []string{"ipv6-private", "ipv6-global", "ipv4-private", "ipv4-public"})}, nil
	case *value.Dict:
		return hostOrder{option}, nil
	case *value.List: // as the cloud roster has it
		return hostOrder{value.NewDict("host", option)}, nil
	}
	return hostOrder{}, fmt.Errorf("roster_order must map fields to where their values are, as in `host: [ipv4-private, id]`")
}

func (o hostOrder) fields(m minion) (*value.Dict, error) {
	fields := value.NewDict()
	for field, listed := range o.All() {
		places, isList := value.Items(listed)
		if !isList {
			places = []any{listed}
		}
		for _, place := range places {
			found, err := m.lookup(place)
			if err != nil {
				return nil, err
			}
			// A grain such as fqdn_ip4 is a list, of which a host needs one.
			if items, ok := value.Items(found); ok && field == "host" && len(items) > 0 {
				found = items[0]
			}
			if value.Truth(found) {
				fields.Set(field, found)
				break
			}
		}
	}
	return fields, nil
}

func (m minion) lookup(place any) (any, error) {
	if keys, ok := place.(*value.Dict); ok {
		return m.lookupKeys(keys)
	}
	if place == "id" {
		return m.id, nil
	}
	var addresses []netip.Addr
	for _, grain := range []string{"ipv4", "ipv6"} {
		addresses = append(addresses, addressesIn(m.Grains.Get(grain))...)
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return firstAddress(addresses, value.Str(place))
}

func (m minion) lookupKeys(place *value.Dict) (any, error) {
	for _, name := range place.Names() {
		store, known := map[string]*value.Dict{"grain": m.Grains, "pillar": m.Pillar, "mine": m.mine}[name]
		keys, err := bind.As[[]string](place.Get(name))
		if !known || err != nil {
			return nil, fmt.Errorf("%s must be grain, pillar or mine, with a key or a list of keys", value.Repr(place))
		}
		for _, key := range keys {
			found, _ := data.Traverse(store, key, data.DefaultDelimiter)
			if wrapper, _ := found.(*value.Dict); wrapper.Has("__saltmine_acl__") {
				found = wrapper.Get("__data__")
			}
			if value.Truth(found) {
				return found, nil
			}
		}
	}
	return nil, nil
}

// addressesIn returns the addresses in a list, or the one in text.
func addressesIn(listed any) (addresses []netip.Addr) {
	texts, _ := bind.As[[]string](listed) // anything else holds none
	for _, text := range texts {
		if address, err := netip.ParseAddr(text); err == nil {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// firstAddress returns the first address in a network or of a class, such as ipv4-private; or "".
func firstAddress(addresses []netip.Addr, class string) (string, error) {
	fits, err := addressTest(class)
	if err != nil {
		return "", err
	}
	if n := slices.IndexFunc(addresses, fits); n >= 0 {
		return addresses[n].String(), nil
	}
	return "", nil
}

func addressTest(class string) (func(netip.Addr) bool, error) {
	if network, err := ipaddr.Parse(class); err == nil {
		return network.Contains, nil
	}
	only4, only6 := strings.HasPrefix(class, "ipv4-"), strings.HasPrefix(class, "ipv6-")
	var fits func(netip.Addr) bool
	switch strings.TrimPrefix(strings.TrimPrefix(class, "ipv4-"), "ipv6-") {
	case "public", "global":
		fits = func(a netip.Addr) bool { return !ipaddr.IsPrivate(a) }
	case "private":
		fits = func(a netip.Addr) bool { return ipaddr.IsPrivate(a) && !a.IsLoopback() && !a.IsLinkLocalUnicast() }
	case "local":
		fits = netip.Addr.IsLoopback
	default:
		if scheme, _, isURL := strings.Cut(class, "://"); isURL {
			return nil, fmt.Errorf("%s:// is not supported: give that field in roster_defaults", scheme)
		}
		return nil, fmt.Errorf("'%s' is not a network, nor public, private or local with or without ipv4- or ipv6- before it", class)
	}
	return func(a netip.Addr) bool { return fits(a) && (!only4 || a.Is4()) && (!only6 || a.Is6()) }, nil
}
