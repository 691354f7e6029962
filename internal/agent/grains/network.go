package grains

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/host/netinfo"
	"github.com/pinch/pinch/internal/lang/value"
)

func (c collector) network(ctx context.Context) {
	node := c.Text("nodename")
	fqdn := sync.OnceValue(func() string { return netinfo.Qualify(ctx, node) })
	interfaces := sync.OnceValue(func() []netinfo.Interface {
		found, _ := netinfo.Interfaces() // a sandbox that hides them leaves these grains empty
		return found
	})
	c.Set("localhost", node)
	c.setLazily(func() *value.Dict {
		short, domain, _ := strings.Cut(fqdn(), ".")
		return value.NewDict("fqdn", fqdn(), "host", short, "domain", domain)
	}, "fqdn", "host", "domain")
	c.SetLazy("fqdns", func() any { return netinfo.Names(ctx, interfaces()) })
	for i, family := range []netinfo.Family{netinfo.IPv4, netinfo.IPv6} {
		version := []string{"4", "6"}[i]
		c.SetLazy("ipv"+version, func() any { return netinfo.Strings(netinfo.Addresses(interfaces(), family)) })
		c.SetLazy("fqdn_ip"+version, func() any { return netinfo.Strings(netinfo.Resolve(ctx, fqdn(), family)) })
		c.SetLazy("ip"+version+"_interfaces", func() any { return addressesByName(interfaces(), family) })
	}
	c.SetLazy("ip_interfaces", func() any { return addressesByName(interfaces(), netinfo.IPv4, netinfo.IPv6) })
	c.SetLazy("hwaddr_interfaces", func() any {
		byName := value.NewDict()
		for _, face := range interfaces() {
			byName.Set(face.Name, face.Hardware)
		}
		return byName
	})
	if host.Windows { // where Salt has no dns, and looks up no fqdns
		c.Set("fqdns", value.NewList())
		return
	}
	c.SetLazy("dns", func() any {
		return resolverInfo(cmp.Or(c.read("run/systemd/resolve/resolv.conf"), c.read("etc/resolv.conf")))
	})
}

func addressesByName(interfaces []netinfo.Interface, families ...netinfo.Family) *value.Dict {
	byName := value.NewDict()
	for _, face := range interfaces {
		addresses := value.NewList()
		for _, family := range families {
			for _, prefix := range face.Prefixes(family) {
				addresses.Append(prefix.Addr().String())
			}
		}
		byName.Set(face.Name, addresses)
	}
	return byName
}

// resolverInfo reads the text of resolv.conf.
func resolverInfo(text string) *value.Dict {
	var servers []netip.Addr
	var search, sortlist, options []string
	var domain string
	for line := range strings.Lines(text) {
		if comment := strings.IndexAny(line, "#;"); comment >= 0 {
			line = line[:comment]
		}
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		switch strings.ToLower(words[0]) {
		case "nameserver":
			if server, err := netip.ParseAddr(words[1]); err == nil && !slices.Contains(servers, server) {
				servers = append(servers, server)
			}
		case "domain":
			domain = words[1]
		case "search":
			search = words[1:]
		case "sortlist":
			sortlist = append(sortlist, words[1:]...)
		case "options":
			options = append(options, words[1:]...)
		}
	}
	return value.NewDict(
		"nameservers", netinfo.Strings(servers),
		"ip4_nameservers", netinfo.Strings(slices.DeleteFunc(slices.Clone(servers), netip.Addr.Is6)),
		"ip6_nameservers", netinfo.Strings(slices.DeleteFunc(slices.Clone(servers), netip.Addr.Is4)),
		"sortlist", sortlist, "domain", domain, "search", search, "options", options,
	)
}
