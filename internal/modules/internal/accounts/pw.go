package accounts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/host"
)

// pw is FreeBSD's one program for accounts. It has no system range, and chooses a new user's group by pw.conf.
type pw struct{ host.Runner }

// do names the account with -n, since pw would take an operand for a number or for one of its own words.
func (p pw) do(ctx context.Context, command, name string, o options) error {
	_, err := p.Output(ctx, slices.Concat([]string{"pw", command, "-n", name}, o)...)
	return err
}

func (p pw) AddUser(ctx context.Context, user NewUser) error {
	user.Gecos = cmp.Or(user.Gecos, new("")) // pw's own default is "User &"
	if err := user.check(); err != nil {
		return err
	}
	o := user.options().value("-L", user.Class).flag("-m", user.CreateHome).flag("-o", user.NonUnique)
	return p.do(ctx, "useradd", user.Name, o)
}

func (p pw) ChangeUser(ctx context.Context, name string, to Entry, moveHome bool) error {
	return changeUser(ctx, p.Runner, name, to, moveHome, func() error {
		return p.do(ctx, "usermod", name, to.options().value("-L", to.Class).value("-l", to.Name))
	})
}

func (p pw) DeleteUser(ctx context.Context, name string, purge, _ bool) error {
	return p.do(ctx, "userdel", name, options{}.flag("-r", purge))
}

func (p pw) SetGroups(ctx context.Context, name string, groups []string, keep bool) error {
	if !keep {
		return p.do(ctx, "usermod", name, options{"-G", strings.Join(groups, ",")})
	}
	return joinAndLeave(ctx, p.Runner, p, name, groups, keep)
}

func (p pw) SetAge(ctx context.Context, name string, age Age, seconds string) error {
	option := map[Age]string{Expire: "-e", ChangeBy: "-p"}[age]
	if option == "" {
		return errNoAgeing
	}
	if seconds == "-1" {
		seconds = "0"
	}
	// pw reads other text as a date, day first, and makes something of any text at all.
	number, err := strconv.ParseUint(seconds, 10, 63)
	if err != nil {
		return fmt.Errorf("on FreeBSD a date is in seconds since 1970, not '%s'", seconds)
	}
	return p.do(ctx, "usermod", name, options{option, strconv.FormatUint(number, 10)})
}

func (p pw) AddGroup(ctx context.Context, group NewGroup) error {
	return p.do(ctx, "groupadd", group.Name, options{}.value("-g", group.GID).flag("-o", group.NonUnique))
}

func (p pw) SetGID(ctx context.Context, name, gid string, nonUnique bool) error {
	return renumberGroup(ctx, p.Runner, p, name, gid, nonUnique, func() error { return p.do(ctx, "groupmod", name, options{"-g", gid}) })
}

func (p pw) DeleteGroup(ctx context.Context, name string) error {
	return p.do(ctx, "groupdel", name, nil)
}

func (p pw) SetMembers(ctx context.Context, name string, members []string) error {
	return p.do(ctx, "groupmod", name, options{"-M", strings.Join(members, ",")})
}

func (p pw) AddMember(ctx context.Context, name, member string) error {
	return p.do(ctx, "groupmod", name, options{"-m", member})
}

func (p pw) RemoveMember(ctx context.Context, name, member string) error {
	return p.do(ctx, "groupmod", name, options{"-d", member})
}

func (p pw) setHash(ctx context.Context, name, hash string) error {
	if hash == "" {
		return p.do(ctx, "usermod", name, options{"-w", "none"})
	}
	_, err := p.Check(ctx, host.Command{Argv: []string{"pw", "usermod", "-n", name, "-H", "0"}, Stdin: strings.NewReader(hash + "\n")})
	return err
}

// setLock does what `pw lock` does, which cannot be given a name with -n.
func (p pw) setLock(ctx context.Context, name string, entry Shadow, locked bool) error {
	if locked {
		return p.setHash(ctx, name, LockMark()+entry.Hash)
	}
	return p.setHash(ctx, name, strings.TrimPrefix(entry.Hash, LockMark()))
}

var errNoAgeing = errors.New("FreeBSD has no password ageing for one user, only expire; use a loginclass with passwordtime")

// masterPasswd reads FreeBSD's counterpart of the shadow file.
func masterPasswd() ([]Shadow, error) {
	const width, hash, class, change, expire = 10, 1, 4, 5, 6
	data, err := os.ReadFile("/etc/master.passwd")
	var entries []Shadow
	for line := range strings.Lines(string(data)) {
		fields := strings.Split(line, ":")
		if len(fields) != width || line[0] == '#' {
			continue
		}
		entry := Shadow{Name: fields[0], Hash: fields[hash], Class: fields[class]}
		for age := range entry.Ages {
			entry.Ages[age] = -1
		}
		for age, column := range map[Age]int{ChangeBy: change, Expire: expire} {
			if seconds, _ := strconv.Atoi(fields[column]); seconds > 0 {
				entry.Ages[age] = seconds
			}
		}
		entries = append(entries, entry)
	}
	return entries, err
}
