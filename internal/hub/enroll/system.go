package enroll

import (
	"fmt"
	"strings"
)

// System is the operating system that an installer is for, by Go's name for it.
type System string

// The systems that have a service.
const (
	Linux   System = "linux"
	Windows System = "windows"
	FreeBSD System = "freebsd"
	MacOS   System = "darwin"
)

// ParseSystem reads a system's name, in any letter case.
func ParseSystem(name string) (System, error) {
	switch system := System(strings.ToLower(name)); system {
	case Linux, Windows, FreeBSD, MacOS:
		return system, nil
	case "macos":
		return MacOS, nil
	}
	return "", fmt.Errorf("the system is linux, windows, freebsd or macos, not '%s'", name)
}
