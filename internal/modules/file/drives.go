package file

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/pinch/pinch/internal/host"
)

// slashes returns the characters that part a path.
func slashes() string {
	if host.Windows {
		return `\/`
	}
	return "/"
}

// checkWindowsPath fails for a path in which Windows would alter a name, or take it for a device or a stream.
func checkWindowsPath(path string) error {
	for _, name := range strings.FieldsFunc(path[len(filepath.VolumeName(path)):], func(r rune) bool { return r == '/' || r == '\\' }) {
		if err := host.CheckWindowsName(name); err != nil && name != "." && name != ".." {
			return err
		}
	}
	return nil
}

// joinWindows is Python's ntpath.join, in which a drive or a leading slash drops what came before.
func joinWindows(parts []string) string {
	var drive, rest string
	for _, part := range parts {
		own := filepath.VolumeName(part)
		if part = part[len(own):]; own != "" && !strings.EqualFold(own, drive) {
			drive, rest = own, ""
		}
		switch {
		case part != "" && os.IsPathSeparator(part[0]):
			rest = part
		case rest == "" && len(drive) <= len("C:") || rest != "" && os.IsPathSeparator(rest[len(rest)-1]):
			rest += part
		default:
			rest += `\` + part
		}
	}
	return drive + rest
}
