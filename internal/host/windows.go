package host

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/host/acl"
)

// Windows is true in a build for Windows. What it guards is dropped from the others.
const Windows = runtime.GOOS == "windows"

// Facts is what Windows knows of a file beyond fs.FileInfo.
type Facts struct {
	Index      uint64 // within its volume
	Links      uint32
	Attributes uint32
}

// LineEnd returns what ends a line of a new text file.
func LineEnd() string {
	if Windows {
		return "\r\n"
	}
	return "\n"
}

// Fold returns a path or a variable's name in a form that is equal for all that the system takes as the same.
func Fold(name string) string {
	if Windows {
		return strings.ToUpper(name)
	}
	return name
}

// SystemRoot returns the folder that Windows is installed in.
func SystemRoot() string { return cmp.Or(os.Getenv("SystemRoot"), `C:\Windows`) }

// ProgramData returns the folder in which programs on Windows keep what is for the whole machine.
func ProgramData() string { return cmp.Or(os.Getenv("ProgramData"), `C:\ProgramData`) }

// OnSystemDrive gives a path such as \temp the drive that a minion's service on Windows would take it to be on.
func OnSystemDrive(path string) string {
	if Windows && path != "" && os.IsPathSeparator(path[0]) && filepath.VolumeName(path) == "" {
		return filepath.VolumeName(SystemRoot()) + path
	}
	return path
}

// ExpandPercents replaces each %NAME% in a text. As Windows does, it leaves a variable that is not set as it is written.
func (e *Environ) ExpandPercents(text string) string {
	before, rest, _ := strings.Cut(text, "%")
	name, after, closed := strings.Cut(rest, "%")
	if !closed {
		return text
	}
	return before + cmp.Or(e.Get(name), "%"+name+"%") + e.ExpandPercents(after)
}

// SaltRoot returns the folder under which a Salt minion keeps its configuration and its cache.
func SaltRoot() string {
	if Windows {
		return windowsSaltRoot()
	}
	return "/"
}

// CheckWindowsName fails for a name that Windows would take for something other than a file of that name in a folder.
func CheckWindowsName(name string) error {
	stem, _, _ := strings.Cut(strings.ToUpper(name), ".")
	stem = strings.TrimRight(stem, " ")
	port, isCOM := strings.CutPrefix(stem, "COM")
	if !isCOM {
		port = strings.TrimPrefix(stem, "LPT")
	}
	reason := ""
	switch {
	case strings.Contains(name, ":"):
		reason = "a colon names a drive or a stream"
	case strings.ContainsAny(name, `<>"/\|?*`) || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' }):
		reason = `none may hold a control character or any of < > " / \ | ? *`
	case strings.HasSuffix(name, ".") || strings.HasSuffix(name, " "):
		reason = "a dot or a space at its end would be dropped"
	case slices.Contains([]string{"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}, stem),
		port != stem && slices.Contains(strings.Split("123456789¹²³", ""), port):
		reason = "it names a device"
	default:
		return nil
	}
	return fmt.Errorf("%q cannot be a file's name on Windows: %s", name, reason)
}

// CheckOwn fails if an ordinary user of Windows has planted a path, as any of them can under ProgramData.
// Elsewhere, and for a path that does not exist, it finds no fault.
func CheckOwn(path string) error {
	if !Windows {
		return nil
	}
	for at := path; len(at) > len(ProgramData()) && strings.HasPrefix(Fold(at), Fold(ProgramData())+`\`); at = filepath.Dir(at) {
		has, err := AccessOf(at, false)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if has.Owner.Privileged() || has.Owner == OwnSID() {
			continue
		}
		if admin, _ := IsAdministrator(User{SID: has.Owner}); !admin { // in doubt, it is not one
			return fmt.Errorf("%s belongs to %s, who is not an administrator; check what it holds, and give it to the administrators", at, AccountName(has.Owner))
		}
	}
	return nil
}

// MkdirOwn is os.MkdirAll for the agent's own folders. On Windows, those that it makes are private whatever the mode.
func MkdirOwn(path string, mode fs.FileMode) error {
	if !Windows {
		return os.MkdirAll(path, mode)
	}
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return cmp.Or(err, CheckOwn(path))
	}
	if err := MkdirOwn(filepath.Dir(path), mode); err != nil {
		return err
	}
	if err := os.Mkdir(path, mode); errors.Is(err, fs.ErrExist) {
		return CheckOwn(path)
	} else if err != nil {
		return err
	}
	return ChangeAccess(path, false, acl.Private(acl.ToFiles|acl.ToFolders, OwnSID()))
}
