//go:build !linux && !darwin && !freebsd && !windows

package grains

import (
	"cmp"
	"context"
	"os"
	"runtime"
)

// system adds what the build alone tells of a system that has no collector of its own.
func (c collector) system(context.Context) {
	kernels := map[string]string{"darwin": "Darwin", "freebsd": "FreeBSD", "windows": "Windows"}
	kernel := cmp.Or(kernels[runtime.GOOS], runtime.GOOS)
	name := kernel
	if kernel == "Darwin" {
		name = "MacOS"
	}
	node, _ := os.Hostname()
	c.Set("kernel", kernel)
	c.Set("nodename", node)
	c.Set("os", name)
	c.Set("os_family", name)
	c.Set("cpuarch", runtime.GOARCH)
	c.Set("osarch", runtime.GOARCH)
	c.Set("num_cpus", runtime.NumCPU())
}
