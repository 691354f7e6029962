package sshauth

import (
	"context"
	"errors"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/authkeys"
)

// Absent makes sure that a key cannot log in as a user. It removes every line of the key, whatever its options and comment.
type Absent struct{ Named }

// Check implements engine.Checker.
func (s Absent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	s.Defaults = authkeys.Defaults{}
	keys, err := s.keys(ctx, job)
	if err != nil {
		return unready(err, s.Source)
	}
	store, err := s.store(ctx, job, true)
	if errors.Is(err, host.ErrNoAccount) {
		return engine.Satisfied("There is no user %s", s.User), nil
	} else if err != nil {
		return engine.Plan{}, err
	}
	edit := authkeys.Edit{Drop: authkeys.Among(keys)}
	changes, err := store.Preview(ctx, job, edit)
	if err != nil {
		return refused(ctx, job, store, edit, err)
	} else if len(changes) == 0 {
		return engine.Satisfied("The key is not in %s", store.Path()), nil
	}
	return engine.Plan{
		Comment: summary("Would change", store, changes),
		Apply: func(ctx context.Context) (engine.Outcome, error) {
			changes, err := store.Commit(ctx, job, edit)
			if len(changes) == 0 {
				return engine.Outcome{}, err
			}
			return engine.Outcome{
				Comment: summary("Changed", store, changes), Changes: value.NewDict(s.label(keys), string(authkeys.Removed)),
			}, nil
		},
	}, nil
}
