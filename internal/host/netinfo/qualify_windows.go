package netinfo

import (
	"context"

	"golang.org/x/sys/windows"
)

// Qualify returns the host's name with its primary DNS suffix. Asked for a CNAME, Windows would give the name back as it is.
func Qualify(_ context.Context, name string) string {
	full := make([]uint16, 256) // the longest name that DNS has
	length := uint32(len(full))
	if windows.GetComputerNameEx(windows.ComputerNamePhysicalDnsFullyQualified, &full[0], &length) != nil {
		return name
	}
	return windows.UTF16ToString(full)
}
