package sshauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/authkeys"
)

// Manage makes sure that a user's file holds exactly the listed keys. Comments and blank lines stay.
type Manage struct {
	// Name is only a label.
	Name string `arg:"name"`
	// SSHKeys lists the keys: whole lines, base64 with perhaps a comment, or mappings
	// of name, enc, comment and options. An empty list removes every key.
	SSHKeys []any `arg:"ssh_keys"`
	Target
	authkeys.Defaults
	// Source is a file of more keys, one a line: a salt:// or HTTP URL, or a path on the host.
	Source string `arg:"source"`
}

// Check implements engine.Checker.
func (s Manage) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	keys, err := s.keys(ctx, job)
	if err != nil {
		return unready(err, s.Source)
	}
	store, err := s.store(ctx, job, len(keys) == 0)
	if len(keys) == 0 && errors.Is(err, host.ErrNoAccount) {
		return engine.Satisfied("There is no user %s", s.User), nil
	} else if err != nil {
		return unready(err, "")
	}
	if host.Windows && store.Shared() {
		if err := s.refuseRivals(ctx, job, store); err != nil {
			return engine.Plan{}, err
		}
	}
	edit := authkeys.Edit{Want: keys, Drop: func(authkeys.Key) bool { return true }, Exact: true}
	changes, err := store.Preview(ctx, job, edit)
	if err != nil {
		return unready(err, "")
	}
	plan := engine.Plan{Comment: store.Path() + " holds exactly the listed keys", Warnings: optionWarnings(keys)}
	if len(changes) > 0 {
		plan.Comment, plan.Preview = summary("Would change", store, changes), itemized(changes)
		plan.Apply = func(ctx context.Context) (engine.Outcome, error) {
			changes, err := store.Commit(ctx, job, edit)
			if err != nil {
				return engine.Outcome{}, err
			}
			return engine.Outcome{Comment: summary("Changed", store, changes), Changes: itemized(changes), Warnings: store.Warnings()}, nil
		}
	} else if len(keys) > 0 {
		plan.Warnings = append(plan.Warnings, standingWarnings(store)...)
	}
	return plan, nil
}

// refuseRivals fails if the run gives keys to another administrator, since this state would take them away.
func (s Manage) refuseRivals(ctx context.Context, job *engine.Job, store authkeys.Store) error {
	if job.Step == nil {
		return nil
	}
	for _, chunk := range job.Step.Run {
		user := chunk.Args.Text("user")
		if chunk.Module != "ssh_auth" || chunk.Function == "absent" || user == s.User {
			continue
		}
		other, err := authkeys.Locate(ctx, job.Host, user, cmp.Or(chunk.Args.Text("config"), authkeys.DefaultConfig))
		if err == nil && other.Shared() && other.User() != store.User() {
			return fmt.Errorf("nothing was changed: %s and %s are administrators, and so share %s; list all of their keys in one ssh_auth.manage",
				s.User, user, store.Path())
		}
	}
	return nil
}

func (s Manage) keys(ctx context.Context, job *engine.Job) ([]authkeys.Key, error) {
	if s.SSHKeys == nil && s.Source == "" {
		// A pillar key that is missing must not empty the file.
		return nil, errors.New("give ssh_keys or source; to remove every key, write ssh_keys: []")
	}
	var keys []authkeys.Key
	for i, item := range s.SSHKeys {
		key, err := s.item(item)
		if err != nil {
			return nil, fmt.Errorf("ssh_keys, item %d: %w", i+1, err)
		}
		keys = append(keys, key)
	}
	if s.Source == "" {
		return keys, nil
	}
	fetched, err := s.Fetch(ctx, job, s.Source)
	return append(keys, fetched...), err
}

type listedKey struct {
	Name string `arg:"name|key,required"`
	authkeys.Defaults
}

func (s Manage) item(item any) (authkeys.Key, error) {
	fields, ok := item.(*value.Dict)
	if !ok {
		return s.Key(value.Raw(item))
	}
	// A misspelt "options" must not leave a key unrestricted, so unknown names are refused.
	own, err := bind.Call[listedKey](value.Args{Named: fields})
	if err != nil {
		return authkeys.Key{}, err
	}
	own.Enc, own.Comment = cmp.Or(own.Enc, s.Enc), cmp.Or(own.Comment, s.Comment)
	if own.Options == nil {
		own.Options = s.Options
	}
	return own.Key(own.Name)
}
