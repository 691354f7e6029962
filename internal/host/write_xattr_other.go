//go:build !linux

package host

import "os"

// copyAttributes does nothing: extended attributes are kept on Linux alone.
func copyAttributes(_, _ *os.File) error { return nil }
