package tool

import (
	"strings"

	"github.com/pinch/pinch/internal/host"
)

// Python returns the command that is the host's Python 3.
func Python(runner host.Runner) string {
	if !host.Windows {
		return "python3"
	}
	// Windows ships a python.exe that only points to its Store, and Python's installer leaves just py.exe on the PATH.
	if found := runner.Which("python.exe"); found != "" && !strings.Contains(found, `\WindowsApps\`) {
		return found
	}
	return "py.exe"
}

// SafeDir returns a working folder in which ordinary users can plant nothing, as on Windows they can at a drive's root.
func SafeDir() string {
	if host.Windows {
		return host.SystemRoot()
	}
	return "/"
}
