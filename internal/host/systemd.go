package host

import "os"

// RunsSystemd reports whether systemd booted this machine.
func RunsSystemd() bool {
	_, err := os.Lstat("/run/systemd/system")
	return err == nil
}
