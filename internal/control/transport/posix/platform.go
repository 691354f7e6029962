package posix

import "strings"

// unamePattern returns a shell pattern for what `uname -sm` prints on a platform of Go's, or "" if it has no uname.
func unamePattern(platform string) string {
	goos, goarch, _ := strings.Cut(platform, "/")
	system := map[string]string{
		"linux": "Linux", "darwin": "Darwin", "freebsd": "FreeBSD", "netbsd": "NetBSD", "openbsd": "OpenBSD",
	}[goos]
	if system == "" {
		return ""
	}
	machines := map[string][]string{
		"amd64":   {"x86_64", "amd64"},
		"arm64":   {"aarch64", "arm64"},
		"386":     {"i?86"},
		"arm":     {"arm", "armv[6-9]l"}, // built for ARMv6, and little-endian
		"riscv64": {"riscv64", "riscv"},
		"loong64": {"loongarch64"},
	}[goarch]
	if machines == nil {
		machines = []string{goarch}
	}
	for i, machine := range machines {
		machines[i] = system + "?" + machine
	}
	return strings.Join(machines, "|")
}
