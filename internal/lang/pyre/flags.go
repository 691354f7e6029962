package pyre

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// Flags are Python's, with its numbers.
type Flags int

// The flags. Locale and Unicode change nothing.
const (
	IgnoreCase Flags = 2 << iota
	Locale
	Multiline
	DotAll
	Unicode
	Verbose
	_
	ASCII
)

// ParseFlags reads a number, a name such as "IGNORECASE" or "i", or a list of those. None is no flag.
func ParseFlags(v any) (Flags, error) {
	items, ok := value.Items(v)
	if !ok && v != nil {
		items = []any{v}
	}
	var flags Flags
	for _, name := range value.Strings(items) {
		number, err := strconv.ParseUint(name, 10, 16)
		flag := Flags(number)
		if err != nil {
			if flag = flagNamed(name); flag == 0 {
				return 0, fmt.Errorf("unknown regular expression flag '%s'; use IGNORECASE, MULTILINE, DOTALL, VERBOSE or ASCII", name)
			}
		}
		flags |= flag
	}
	return flags, nil
}

// UnmarshalValue lets Flags be an argument's type.
func (f *Flags) UnmarshalValue(v any) (err error) {
	*f, err = ParseFlags(v)
	return err
}

func flagNamed(name string) Flags {
	switch strings.ToUpper(name) {
	case "I", "IGNORECASE":
		return IgnoreCase
	case "L", "LOCALE":
		return Locale
	case "M", "MULTILINE":
		return Multiline
	case "S", "DOTALL":
		return DotAll
	case "U", "UNICODE":
		return Unicode
	case "X", "VERBOSE":
		return Verbose
	case "A", "ASCII":
		return ASCII
	}
	return 0
}

// inline spells the flags that the engine handles as a group's prefix, such as "i-ms".
func (f Flags) inline() string {
	on, off := "", ""
	for _, letter := range []string{"i", "m", "s"} {
		if f&flagNamed(letter) != 0 {
			on += letter
		} else {
			off += letter
		}
	}
	return strings.TrimSuffix(on+"-"+off, "-")
}
