// Package tool holds what the modules that drive one of the host's programs share.
package tool

import (
	"context"
	"errors"
	"os/exec"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

// ErrUnreachable is matched by the error of a client that could not reach its server.
var ErrUnreachable = errors.New("cannot connect")

// Change plans a change, which is described by a phrase that follows "would be" and "was".
// The changes are reported once it is made.
func Change(subject, phrase string, changes *value.Dict, apply func(context.Context) error) engine.Plan {
	return Measured(subject, phrase, func(ctx context.Context) (*value.Dict, error) {
		if err := apply(ctx); err != nil {
			return nil, err
		}
		return changes, nil
	})
}

// Measured is Change for changes that are only known afterwards. Those made before an error are reported too.
func Measured(subject, phrase string, apply func(context.Context) (*value.Dict, error)) engine.Plan {
	return engine.Plan{
		Comment: subject + " would be " + phrase,
		Apply: func(ctx context.Context) (engine.Outcome, error) {
			changes, err := apply(ctx)
			if err != nil {
				return engine.Outcome{Changes: changes}, err
			}
			return engine.Outcome{Comment: subject + " was " + phrase, Changes: changes}, nil
		},
	}
}

// Unread answers for a state that could not inspect the host.
// An earlier state may yet install the program, add its user or start its server.
func Unread(err error) (engine.Plan, error) {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, host.ErrNoAccount) || errors.Is(err, ErrUnreachable) {
		return engine.Blocked(nil, err), nil
	}
	return engine.Plan{}, err
}

// Thing is something that is there or not, such as a database, and the outcome of looking for it.
type Thing struct {
	Kind, Name string
	Exists     bool
	Err        error
}

func (t Thing) String() string { return t.Kind + " " + t.Name }

// Present plans to create the thing, unless it exists.
func (t Thing) Present(create func(context.Context) error) (engine.Plan, error) {
	switch {
	case t.Err != nil:
		return Unread(t.Err)
	case t.Exists:
		return engine.Satisfied("%s is already present", t), nil
	}
	return Change(t.String(), "created", value.NewDict(t.Name, "Present"), create), nil
}

// Absent plans to remove the thing, if it exists.
func (t Thing) Absent(remove func(context.Context) error) (engine.Plan, error) {
	switch {
	case t.Err != nil:
		return Unread(t.Err)
	case !t.Exists:
		return engine.Satisfied("%s is already absent", t), nil
	}
	return Change(t.String(), "removed", value.NewDict(t.Name, "Absent"), remove), nil
}

// Pair returns a module that has just the states present and absent.
func Pair[Present, Absent engine.Checker](name string) engine.Module {
	return engine.Module{Name: name, States: []engine.StateFunction{engine.State[Present]("present"), engine.State[Absent]("absent")}}
}

// Carry makes a plan's changes, for the function that does what a state does. It reports whether there were any.
func Carry(ctx context.Context, plan engine.Plan, err error) (bool, error) {
	if err != nil || plan.Apply == nil {
		return false, err
	}
	_, err = plan.Apply(ctx)
	return err == nil, err
}
