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
	ageCount
)

// Shadow is an entry of the shadow file.
type Shadow struct {
	Name, Hash string
	Ages       [ageCount]int // -1 where unset
}

// Locked reports whether the password is switched off.
func (s Shadow) Locked() bool { return strings.HasPrefix(s.Hash, "!") }

// Dict returns the entry as shadow.info does.
func (s Shadow) Dict() *value.Dict {
	info := value.NewDict("name", s.Name, "passwd", s.Hash)
	for age, key := range []string{"lstchg", "min", "max", "warn", "inact", "expire"} {
		if info.Set(key, s.Ages[age]); s.Name == "" {
			info.Set(key, "")
		}
	}
	return info
}

// Shadows returns the entries of the shadow file.
func Shadows() ([]Shadow, error) {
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
		for age := range ageCount {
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

// SetHash sets a user's password hash, which no process list shows.
func SetHash(ctx context.Context, runner host.Runner, name, hash string) error {
	if err := CheckFields(name, hash); err != nil {
		return err
	}
	_, err := runner.Check(ctx, host.Command{Argv: []string{"chpasswd", "-e"}, Stdin: strings.NewReader(name + ":" + hash + "\n")})
	return err
}

// EmptyPassword lets a user log in without a password.
func EmptyPassword(ctx context.Context, runner host.Runner, name string) error {
	return programs{runner}.run(ctx, "passwd", options{"-d"}, name)
}

// SetLock switches a user's password off, or on again.
func SetLock(ctx context.Context, runner host.Runner, name string, locked bool) error {
	if entry, err := ShadowOf(name); err != nil || entry.Name != "" && entry.Locked() == locked {
		return err
	} else if entry.Hash == "!" {
		return errors.New("unlocking would leave the account without a password; set one first")
	}
	return programs{runner}.run(ctx, "passwd", options{}.flag("-l", locked).flag("-u", !locked), name)
}
