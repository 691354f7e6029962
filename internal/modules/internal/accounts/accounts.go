// Package accounts changes users, groups and passwords, with whichever tools the host has.
package accounts

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
)

// Entry holds fields of the passwd database. An empty one is left to its default, or as it is.
type Entry struct {
	Name, UID   string
	Group       string // the primary group's name or number
	Home, Shell string
	Gecos       *string
	Class       string // FreeBSD's login class
}

// NewUser is a user to create.
type NewUser struct {
	Entry
	OwnGroup                              *bool // whether to make a group of the same name; nil for the host's default
	CreateHome, System, NonUnique, NoLogs bool
}

// NewGroup is a group to create.
type NewGroup struct {
	Name, GID         string
	System, NonUnique bool
}

// Tools is one family of programs that change accounts. Names reach them as operands, never as options.
type Tools interface {
	AddUser(ctx context.Context, user NewUser) error
	// ChangeUser sets the fields that are not empty. On Linux, files in the home follow a new UID or group.
	ChangeUser(ctx context.Context, name string, to Entry, moveHome bool) error
	DeleteUser(ctx context.Context, name string, purge, force bool) error
	// SetGroups sets a user's supplementary groups or, with keep, adds to them.
	SetGroups(ctx context.Context, name string, groups []string, keep bool) error
	SetAge(ctx context.Context, name string, age Age, days string) error

	AddGroup(ctx context.Context, group NewGroup) error
	// SetGID renumbers a group, and its users follow.
	SetGID(ctx context.Context, name, gid string, nonUnique bool) error
	DeleteGroup(ctx context.Context, name string) error
	SetMembers(ctx context.Context, name string, members []string) error
	AddMember(ctx context.Context, name, member string) error
	RemoveMember(ctx context.Context, name, member string) error
}

// On returns a host's tools: on Linux, BusyBox's if it has no others.
func On(runner host.Runner) Tools {
	switch {
	case host.FreeBSD:
		return pw{runner}
	case host.MacOS:
		return openDirectory{runner}
	case runner.Which("useradd") == "" && runner.Which("busybox") != "":
		return busyBox{programs{runner}}
	}
	return shadowUtils{programs{runner}}
}

type programs struct{ host.Runner }

func (p programs) run(ctx context.Context, program string, options options, operands ...string) error {
	argv := append(append([]string{program}, options...), "--")
	_, err := p.Output(ctx, append(argv, operands...)...)
	return err
}

// options builds a program's options.
type options []string

func (o options) flag(name string, on bool) options {
	if on {
		return append(o, name)
	}
	return o
}

func (o options) value(name, text string) options {
	if text != "" {
		return append(o, name, text)
	}
	return o
}

// CheckFields fails for text that would add a field or a line to an account file.
func CheckFields(fields ...string) error {
	if strings.ContainsAny(strings.Join(fields, ""), ":\r\n\x00") {
		return errors.New("a field of an account cannot hold a colon or a line break")
	}
	return nil
}

func (e Entry) check() error {
	if e.Gecos != nil {
		e.Name += *e.Gecos
	}
	return CheckFields(e.Name, e.UID, e.Group, e.Home, e.Shell, e.Class)
}

// FindUser looks a user up by name alone, and returns nil if there is none.
func FindUser(ctx context.Context, runner host.Runner, name string) (*host.User, error) {
	user, err := runner.User(ctx, name)
	return named(&user, user.Name, name, err)
}

// FindGroup looks a group up by name alone, and returns nil if there is none.
func FindGroup(ctx context.Context, runner host.Runner, name string) (*host.Group, error) {
	group, err := runner.Group(ctx, name)
	return named(&group, group.Name, name, err)
}

// named drops an account that was found by its number. A directory may spell a name its own way.
func named[T any](account *T, found, asked string, err error) (*T, error) {
	if errors.Is(err, host.ErrNoAccount) || err == nil && found != asked && strings.Trim(asked, "0123456789") == "" {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return account, nil
}

// MustFindUser is FindUser for a user who has to exist.
func MustFindUser(ctx context.Context, runner host.Runner, name string) (*host.User, error) {
	user, err := FindUser(ctx, runner, name)
	if err == nil && user == nil {
		err = fmt.Errorf("the user '%s' %w", name, host.ErrNoAccount)
	}
	return user, err
}

// Verdict turns a tool's failure into the False that Salt's functions return, and logs its cause.
func Verdict(ctx context.Context, job *engine.Job, err error) (engine.Return, error) {
	if exit, ok := errors.AsType[*host.ExitError](err); ok {
		job.Log.ErrorContext(ctx, exit.Error())
		return engine.Return{Value: false, Code: 1}, nil
	}
	return engine.Return{Value: err == nil}, err
}
