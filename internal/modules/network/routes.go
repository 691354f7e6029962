package network

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

// route is the words of a route, as `ip route` prints it.
type route []string

// after returns the word that follows a keyword, or "".
func (r route) after(keyword string) string {
	if i := slices.Index(r, keyword); i >= 0 && i+1 < len(r) {
		return r[i+1]
	}
	return ""
}

// describe returns nil for a route that leads nowhere, such as a blackhole.
func (r route) describe(family string) *value.Dict {
	unspecified := netip.IPv4Unspecified()
	if family == "inet6" {
		unspecified = netip.IPv6Unspecified()
	}
	target, err := netip.ParsePrefix(r[0])
	if address, notAddress := netip.ParseAddr(r[0]); notAddress == nil {
		target = netip.PrefixFrom(address, address.BitLen())
	} else if r[0] == "default" {
		target = netip.PrefixFrom(unspecified, 0)
	} else if err != nil {
		return nil
	}
	destination, mask, flags := target.String(), "", "U"
	if family == "inet" {
		destination, mask = target.Addr().String(), net.IP(net.CIDRMask(target.Bits(), 32)).String()
	}
	if r.after("via") != "" {
		flags = "UG"
	}
	return value.NewDict("addr_family", family, "destination", destination, "gateway", cmp.Or(r.after("via"), unspecified.String()),
		"netmask", mask, "flags", flags, "interface", r.after("dev"))
}

type routesArgs struct {
	// Only the routes of inet or of inet6.
	Family string `arg:"family"`
}

func (a routesArgs) list(ctx context.Context, job *engine.Job, selector ...string) (*value.List, error) {
	families := []string{"inet", "inet6"}
	if slices.Contains(families, a.Family) {
		families = []string{a.Family}
	} else if a.Family != "" {
		return nil, fmt.Errorf("the family is inet or inet6, not '%s'", a.Family)
	}
	if host.FreeBSD || host.MacOS {
		return netstatRoutes(ctx, job, families, selector)
	}
	found := value.NewList()
	for _, family := range families {
		listing, err := job.Host.Output(ctx, append([]string{"ip", "-o", "-f", family, "route", "show"}, selector...)...)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(listing) {
			if words := route(strings.Fields(line)); len(words) > 0 {
				if described := words.describe(family); described != nil {
					found.Append(described)
				}
			}
		}
	}
	return found, nil
}

// netstatRoutes lists all routes, or those to some destinations. As in Salt, these are spelled as netstat does.
func netstatRoutes(ctx context.Context, job *engine.Job, families, destinations []string) (*value.List, error) {
	found := value.NewList()
	for _, family := range families {
		listing, err := job.Host.Output(ctx, "netstat", "-rn", "-f", family)
		if err != nil {
			return nil, err
		}
		_, table, _ := strings.Cut(listing, "\nDestination")
		_, rows, _ := strings.Cut(table, "\n")
		for row := range strings.Lines(rows) {
			if words := strings.Fields(row); len(words) > 3 && (len(destinations) == 0 || slices.Contains(destinations, words[0])) {
				found.Append(value.NewDict("addr_family", family, "destination", words[0], "gateway", words[1],
					"netmask", "", "flags", words[2], "interface", words[3]))
			}
		}
	}
	return found, nil
}

// routes returns the main routing table.
func routes(ctx context.Context, job *engine.Job, args routesArgs) (*value.List, error) {
	return args.list(ctx, job)
}

// defaultRoute returns a list of the default routes.
func defaultRoute(ctx context.Context, job *engine.Job, args routesArgs) (*value.List, error) {
	return args.list(ctx, job, "default")
}

type getRouteArgs struct {
	// The address to reach.
	Address string `arg:"ip,required"`
}

// getRoute returns the gateway, interface and source address that would reach an address. It sends nothing.
func getRoute(ctx context.Context, job *engine.Job, args getRouteArgs) (*value.Dict, error) {
	line, err := job.Host.Output(ctx, "ip", "route", "get", "to", args.Address)
	words := route(strings.Fields(line))
	var gateway any
	if via := words.after("via"); via != "" {
		gateway = via
	}
	return value.NewDict("destination", args.Address, "gateway", gateway, "interface", words.after("dev"), "source", words.after("src")), err
}
