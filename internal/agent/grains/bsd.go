package grains

import (
	"context"
	"encoding/binary"
	"net/netip"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// sysctl returns the bytes of a kernel's variable, or none.
type sysctl func(name string) []byte

func (s sysctl) text(name string) string {
	return strings.TrimSpace(strings.TrimRight(string(s(name)), "\x00"))
}

// number reads an int, a long, or the long that starts a struct. Both systems' agents are little-endian.
func (s sysctl) number(name string) int64 {
	var padded [8]byte
	copy(padded[:], s(name))
	return int64(binary.LittleEndian.Uint64(padded[:]))
}

// bsd adds the grains that FreeBSD and macOS find in the same way.
func (c collector) bsd(ctx context.Context, kernel sysctl) {
	c.Set("kernel", kernel.text("kern.ostype"))
	c.Set("nodename", kernel.text("kern.hostname"))
	c.Set("kernelrelease", kernel.text("kern.osrelease"))
	c.Set("kernelversion", strings.ReplaceAll(kernel.text("kern.version"), "\n", " "))
	c.Set("cpuarch", kernel.text("hw.machine"))
	c.Set("osarch", kernel.text("hw.machine"))
	c.Set("num_cpus", kernel.number("hw.ncpu"))
	c.Set("ps", "ps auxwww")
	if id := c.read("etc/machine-id"); id != "" {
		c.Set("machine_id", id)
	}
	c.setLazily(func() *value.Dict {
		four, six := c.defaultGateway(ctx, "-inet"), c.defaultGateway(ctx, "-inet6")
		return value.NewDict("ip_gw", four != false || six != false, "ip4_gw", four, "ip6_gw", six)
	}, "ip_gw", "ip4_gw", "ip6_gw")
}

// defaultGateway gives a family's default gateway: its address, True for a route without one, or False.
func (c collector) defaultGateway(ctx context.Context, family string) any {
	route := colonFields(c.output(ctx, "route", "-n", "get", family, "default"))
	// FreeBSD sends some IPv6 networks that begin with :: to a route that rejects them.
	if route["interface"] == "" || strings.Contains(route["flags"], "REJECT") {
		return false
	}
	if address, err := netip.ParseAddr(route["gateway"]); err == nil {
		return address.WithZone("").String()
	}
	return true
}
