//go:build !windows

package netinfo

import (
	"context"
	"net"
	"strings"
)

// Qualify returns the canonical form of the host's name, or the name itself if it does not resolve.
func Qualify(ctx context.Context, name string) string {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	canonical, err := net.DefaultResolver.LookupCNAME(ctx, name)
	if err != nil {
		return name
	}
	return strings.TrimSuffix(canonical, ".")
}
