//go:build darwin || freebsd

package grains

import (
	"context"

	"golang.org/x/sys/unix"

	"github.com/pinch/pinch/internal/host"
)

func (c collector) system(ctx context.Context) {
	kernel := func(name string) []byte {
		raw, _ := unix.SysctlRaw(name) // not every processor has every name
		return raw
	}
	if host.MacOS {
		c.macOS(ctx, kernel)
	} else {
		c.freeBSD(ctx, kernel)
	}
}
