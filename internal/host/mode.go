package host

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// Mode holds a file's permissions as chmod numbers them, with the set-ID and sticky bits.
// An optional argument is a *Mode.
type Mode uint32

var specialBits = map[Mode]fs.FileMode{0o4000: fs.ModeSetuid, 0o2000: fs.ModeSetgid, 0o1000: fs.ModeSticky}

// ModeOf returns the permissions within one of Go's modes.
func ModeOf(mode fs.FileMode) Mode {
	m := Mode(mode.Perm())
	for bit, flag := range specialBits {
		if mode&flag != 0 {
			m |= bit
		}
	}
	return m
}

// FileMode returns the mode in the form that package os takes.
func (m Mode) FileMode() fs.FileMode {
	mode := fs.FileMode(m).Perm()
	for bit, flag := range specialBits {
		if m&bit != 0 {
			mode |= flag
		}
	}
	return mode
}

// String returns four octal digits.
func (m Mode) String() string { return fmt.Sprintf("%04o", uint32(m)) }

// UnmarshalValue reads a mode as Salt does: the digits are octal, whether they come as 644, '0644' or '0o644'.
func (m *Mode) UnmarshalValue(v any) error {
	digits := strings.TrimPrefix(strings.Trim(value.Str(v), `"' `), "0o")
	bits, err := strconv.ParseUint(digits, 8, 12)
	if err != nil {
		return fmt.Errorf("%s is not an octal mode such as 644 or '2775'", value.Repr(v))
	}
	*m = Mode(bits)
	return nil
}

// Masked returns what the umask leaves of a mode: 0o666 gives a new file's, and 0o777 a new folder's.
func (r Runner) Masked(mode Mode) Mode {
	if r.Umask != nil {
		return mode &^ Mode(r.Umask.Perm())
	}
	return mode &^ processUmask
}
