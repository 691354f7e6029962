package netinfo

import (
	"encoding/binary"
	"net"
	"net/netip"
	"strings"
	"syscall"
)

// addressesOf asks the kernel once. Package net asks once an interface, and drops labels and flags.
func addressesOf([]net.Interface) (map[int][]Address, error) {
	dump, err := syscall.NetlinkRIB(syscall.RTM_GETADDR, syscall.AF_UNSPEC)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseNetlinkMessage(dump)
	if err != nil {
		return nil, err
	}
	byIndex := map[int][]Address{}
	for _, message := range messages {
		if message.Header.Type != syscall.RTM_NEWADDR {
			continue
		}
		var header syscall.IfAddrmsg
		if _, err := binary.Decode(message.Data, binary.NativeEndian, &header); err != nil {
			return nil, err
		}
		attributes, err := syscall.ParseNetlinkRouteAttr(&message)
		if err != nil {
			return nil, err
		}
		if address := addressFrom(header, attributes); address.IsValid() {
			byIndex[int(header.Index)] = append(byIndex[int(header.Index)], address)
		}
	}
	return byIndex, nil
}

func addressFrom(header syscall.IfAddrmsg, attributes []syscall.NetlinkRouteAttr) Address {
	values := map[uint16][]byte{}
	for _, attribute := range attributes {
		values[attribute.Attr.Type] = attribute.Value
	}
	// On a point-to-point link, IFA_ADDRESS is the peer's.
	own, ok := netip.AddrFromSlice(values[syscall.IFA_LOCAL])
	if !ok {
		own, _ = netip.AddrFromSlice(values[syscall.IFA_ADDRESS])
	}
	broadcast, _ := netip.AddrFromSlice(values[syscall.IFA_BROADCAST])
	scopes := map[uint8]string{
		syscall.RT_SCOPE_UNIVERSE: "global", syscall.RT_SCOPE_SITE: "site", syscall.RT_SCOPE_LINK: "link", syscall.RT_SCOPE_HOST: "host",
	}
	return Address{
		Prefix:    netip.PrefixFrom(own, int(header.Prefixlen)),
		Broadcast: broadcast,
		Label:     strings.TrimRight(string(values[syscall.IFA_LABEL]), "\x00"),
		Scope:     scopes[header.Scope],
		Secondary: own.Is4() && header.Flags&syscall.IFA_F_SECONDARY != 0,
	}
}
