//go:build !linux

package netinfo

import (
	"net"
	"net/netip"
)

func addressesOf(links []net.Interface) (map[int][]Address, error) {
	byIndex := map[int][]Address{}
	for _, link := range links {
		addresses, err := link.Addrs()
		if err != nil {
			return nil, err
		}
		for _, address := range addresses {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil {
				byIndex[link.Index] = append(byIndex[link.Index], Address{Prefix: prefix, Label: link.Name})
			}
		}
	}
	return byIndex, nil
}
