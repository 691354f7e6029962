package grains

import (
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// gateways gives each family's default gateway: its address, True for a route without one, or False.
func (c collector) gateways() *value.Dict {
	var four, six any = false, false
	for line := range strings.Lines(c.read("proc/net/route")) {
		if fields := strings.Fields(line); len(fields) > 7 && fields[7] == "00000000" {
			number, _ := strconv.ParseUint(fields[2], 16, 32)
			four = nextHop(binary.NativeEndian.AppendUint32(nil, uint32(number)))
			break
		}
	}
	for line := range strings.Lines(c.read("proc/net/ipv6_route")) {
		// The kernel lists an unreachable default route on lo.
		if fields := strings.Fields(line); len(fields) > 9 && fields[1] == "00" && fields[9] != "lo" {
			address, _ := hex.DecodeString(fields[4])
			six = nextHop(address)
			break
		}
	}
	return value.NewDict("ip_gw", four != false || six != false, "ip4_gw", four, "ip6_gw", six)
}

func nextHop(raw []byte) any {
	if address, ok := netip.AddrFromSlice(raw); ok && !address.IsUnspecified() {
		return address.String()
	}
	return true
}
