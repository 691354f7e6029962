package accounts

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

const (
	shadowFile  = "/etc/shadow"
	shadowWidth = 9
	firstAge    = 2 // the column of LastChange
)

// Age is one of the numbers that say when a password or an account lapses.
type Age int

// The ages, in the order of the shadow file.
const (
	LastChange Age = iota
	MinDays
	MaxDays
	WarnDays
	InactiveDays
	Expire
	ChangeBy // FreeBSD's alone. There it and Expire are in seconds, and the others are missing.
	ageCount
)

// Check fails for an age that the host's accounts do not have.
func (a Age) Check() error {
	switch {
	case host.MacOS:
		return ErrMacPassword
	case host.FreeBSD && a < Expire:
		return errNoAgeing
	}
	return nil
}

// LockMark returns what a locked password's hash starts with.
func LockMark() string {
	if host.FreeBSD {
		return "*LOCKED*"
	}
	return "!"
}

// DefaultHash returns the hash of a user who has no password yet.
func DefaultHash() string {
	if host.FreeBSD {
		return "*"
	}
	return "!"
}

// Shadow is an entry of the shadow file.
type Shadow struct {
	Name, Hash string
	Ages       [ageCount]int // -1 where unset
	Class      string        // FreeBSD's login class
}

// Locked reports whether the password is switched off.
func (s Shadow) Locked() bool { return strings.HasPrefix(s.Hash, LockMark()) }

// Dict returns the entry as shadow.info does.
func (s Shadow) Dict() *value.Dict {
	info := value.NewDict("name", s.Name, "passwd", s.Hash)
	if host.FreeBSD || host.MacOS {
		if host.FreeBSD && s.Name != "" {
			info.Update(value.NewDict("change", max(s.Ages[ChangeBy], 0), "expire", max(s.Ages[Expire], 0)))
		}
		return info
	}
	for age, key := range []string{"lstchg", "min", "max", "warn", "inact", "expire"} {
		if info.Set(key, s.Ages[age]); s.Name == "" {
			info.Set(key, "")
		}
	}
	return info
}

// Shadows returns the entries of the shadow file.
func Shadows() ([]Shadow, error) {
	if host.FreeBSD {
		return masterPasswd()
	}
	data, err := os.ReadFile(shadowFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var entries []Shadow
	for line := range strings.Lines(string(data)) {
		fields := strings.Split(line, ":")
		if len(fields) < shadowWidth {
			continue
		}
		entry := Shadow{Name: fields[0], Hash: fields[1]}
		for age := range Expire + 1 {
			if entry.Ages[age], err = strconv.Atoi(fields[firstAge+age]); err != nil {
				entry.Ages[age] = -1
			}
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// ShadowOf returns a user's entry, or the zero Shadow.
func ShadowOf(name string) (Shadow, error) {
	entries, err := Shadows()
	for _, entry := range entries {
		if entry.Name == name {
			return entry, nil
		}
	}
	return Shadow{}, err
}

// SetHash sets a user's password hash, which no process list shows. macOS takes the password itself.
func SetHash(ctx context.Context, runner host.Runner, name, hash string) error {
	if host.MacOS {
		return openDirectory{runner}.setPassword(ctx, name, hash)
	}
	if err := CheckFields(name, hash); err != nil {
		return err
	}
	if host.FreeBSD {
		return pw{runner}.setHash(ctx, name, hash)
	}
	_, err := runner.Check(ctx, host.Command{Argv: []string{"chpasswd", "-e"}, Stdin: strings.NewReader(name + ":" + hash + "\n")})
	return err
}

// EmptyPassword lets a user log in without a password.
func EmptyPassword(ctx context.Context, runner host.Runner, name string) error {
	if host.FreeBSD {
		return pw{runner}.setHash(ctx, name, "")
	}
	return programs{runner}.run(ctx, "passwd", options{"-d"}, name)
}

// SetLock switches a user's password off, or on again.
func SetLock(ctx context.Context, runner host.Runner, name string, locked bool) error {
	switch entry, err := ShadowOf(name); {
	case err != nil || entry.Name != "" && entry.Locked() == locked:
		return err
	case entry.Hash == LockMark():
		return errors.New("unlocking would leave the account without a password; set one first")
	case host.FreeBSD:
		return pw{runner}.setLock(ctx, name, entry, locked)
	}
	return programs{runner}.run(ctx, "passwd", options{}.flag("-l", locked).flag("-u", !locked), name)
}
