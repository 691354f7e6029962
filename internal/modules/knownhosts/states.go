// Package knownhosts manages the host keys that ssh trusts.
package knownhosts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/authkeys"
)

// Module returns the ssh_known_hosts module.
func Module() engine.Module {
	return engine.Module{Name: "ssh_known_hosts", States: []engine.StateFunction{
		engine.State[Present]("present"),
		engine.State[Absent]("absent"),
	}}
}

// Subject names a host within somebody's file.
type Subject struct {
	// User is the owner of the file. Without one, it is the system's file.
	User string `arg:"user,off"`
	// Name is the host's name or address.
	Name string `arg:"name|hostname,required"`
}

// Place holds the rest of what finds a host's entries.
type Place struct {
	// Config is the file: by default .ssh/known_hosts in the user's home, or /etc/ssh/ssh_known_hosts.
	Config string `arg:"config"`
	// Port is the host's SSH port.
	Port int `arg:"port"`
}

// Present makes sure that ssh knows a host's key: the given one, or else the one that the host shows.
type Present struct {
	Subject
	// Expected is the fingerprint that the host's key must have: SHA256:... as ssh shows it, or hex with colons.
	Expected string `arg:"fingerprint,off"`
	// Key is the host's key in base64. With it, the host is not contacted.
	Key string `arg:"key,off"`
	Place
	// Enc is the type of key to ask the host for, by default all.
	Enc string `arg:"enc,off"`
	// Hashed hides the host's name in the file.
	Hashed bool `arg:"hash_known_hosts" default:"true"`
	// Timeout is the number of seconds to wait for the host.
	Timeout int `arg:"timeout" default:"5"`
	authkeys.Hashing
}

// Check implements engine.Checker.
func (s Present) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	if s.Name == "" || strings.ContainsAny(s.Name, " \t\r\n#") || strings.ContainsAny(s.Name[:1], "-@") {
		return engine.Plan{}, fmt.Errorf("%q is not the name of a host", s.Name)
	}
	f, stored, err := lookUp(ctx, job, s.User, s.Config, address(s.Name, s.Port))
	if errors.Is(err, host.ErrNoAccount) {
		return engine.Blocked(nil, err), nil
	} else if err != nil {
		return engine.Plan{}, err
	}
	known := s.Key == "" && s.Expected != "" && slices.ContainsFunc(stored, s.expects)
	var wanted []entry
	if s.Key != "" || s.Expected == "" && len(stored) > 0 {
		if wanted, err = s.wanted(ctx, job); err != nil {
			return engine.Plan{}, err
		}
		known = slices.ContainsFunc(stored, func(old entry) bool {
			return slices.ContainsFunc(wanted, func(e entry) bool { return e.ID() == old.ID() })
		})
	}
	if known {
		return engine.Satisfied("%s is already in %s", s.Name, f.Path()), nil
	}
	return engine.Plan{
		Comment: fmt.Sprintf("Would save the key of %s in %s", s.Name, f.Path()),
		Apply:   func(ctx context.Context) (engine.Outcome, error) { return s.save(ctx, job, f, stored, wanted) },
	}, nil
}

func (s Present) expects(e entry) bool {
	inHex, _ := s.Fingerprint(e.Key) // an unknown hash matches nothing
	return s.Expected == "" || s.Expected == e.Fingerprint() || strings.EqualFold(s.Expected, inHex)
}

// wanted returns the entries to save. A fingerprint vouches only for its own key, not for the others that a host shows.
func (s Present) wanted(ctx context.Context, job *engine.Job) (entries []entry, err error) {
	if s.Key == "" {
		entries, err = scanArgs{Name: s.Name, Enc: s.Enc, Port: s.Port, Hashed: s.Hashed, Timeout: s.Timeout}.scan(ctx, job)
	} else {
		e := entry{hosts: address(s.Name, s.Port)}
		if s.Hashed {
			e.hosts = hashName(e.hosts)
		}
		e.Key, err = authkeys.Defaults{Enc: s.Enc}.Key(s.Key)
		e.Options, entries = "", append(entries, e)
	}
	if err != nil {
		return nil, err
	} else if len(entries) == 0 {
		return nil, fmt.Errorf("%s showed no host key; check its name and port, and enc", s.Name)
	}
	shown := entries[0]
	if entries = slices.DeleteFunc(entries, func(e entry) bool { return !s.expects(e) }); len(entries) == 0 {
		return nil, fmt.Errorf("no key of %s has the given fingerprint; its %s key has %s", s.Name, shown.Type, shown.Fingerprint())
	}
	return entries, nil
}

func (s Present) save(ctx context.Context, job *engine.Job, f file, stored, wanted []entry) (outcome engine.Outcome, err error) {
	if wanted == nil {
		if wanted, err = s.wanted(ctx, job); err != nil {
			return outcome, err
		}
	}
	before, err := describe(stored, s.Hashing)
	after, failure := describe(wanted, s.Hashing)
	if err = cmp.Or(err, failure); err != nil {
		return outcome, err
	}
	err = f.rewrite(ctx, job, func(old entry, line string) string {
		if old.matches(address(s.Name, s.Port)) && slices.ContainsFunc(wanted, func(e entry) bool { return e.Type == old.Type }) {
			return ""
		}
		return line
	}, wanted)
	if err != nil {
		return outcome, err
	}
	return engine.Outcome{
		Comment: fmt.Sprintf("Saved the key of %s, %s, in %s", s.Name, wanted[0].Fingerprint(), f.Path()),
		Changes: value.NewDict("old", before, "new", after),
	}, nil
}

// Absent makes sure that ssh knows no key for a host.
type Absent struct {
	Subject
	Place
}

// Check implements engine.Checker.
func (s Absent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	f, stored, err := lookUp(ctx, job, s.User, s.Config, address(s.Name, s.Port))
	if errors.Is(err, host.ErrNoAccount) {
		return engine.Satisfied("There is no user %s", s.User), nil
	} else if len(stored) == 0 {
		return engine.Satisfied("%s is not in %s", s.Name, f.Path()), err
	}
	old, err := describe(stored, authkeys.Hashing{})
	return engine.Plan{
		Comment: fmt.Sprintf("Would remove %s from %s", s.Name, f.Path()),
		Apply: func(ctx context.Context) (engine.Outcome, error) {
			if err := f.forget(ctx, job, address(s.Name, s.Port)); err != nil {
				return engine.Outcome{}, err
			}
			return engine.Outcome{Comment: fmt.Sprintf("Removed %s from %s", s.Name, f.Path()), Changes: value.NewDict("old", old, "new", nil)}, nil
		},
	}, err
}
