package grains

import (
	"context"

	"golang.org/x/sys/unix"
)

func (c collector) system(ctx context.Context) {
	var name unix.Utsname
	_ = unix.Uname(&name) // fails only on a bad pointer
	c.Set("kernel", unix.ByteSliceToString(name.Sysname[:]))
	c.Set("nodename", unix.ByteSliceToString(name.Nodename[:]))
	c.Set("kernelrelease", unix.ByteSliceToString(name.Release[:]))
	c.Set("kernelversion", unix.ByteSliceToString(name.Version[:]))
	c.Set("cpuarch", unix.ByteSliceToString(name.Machine[:]))
	c.Set("ps", "ps -efHww")
	c.distribution()
	c.packageArch(ctx)
	c.services(ctx)
	c.hardware()
	c.virtualisation(ctx)
	c.setLazily(c.gateways, "ip_gw", "ip4_gw", "ip6_gw")
}
