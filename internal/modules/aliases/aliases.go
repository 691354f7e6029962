// Package aliases manages mail aliases.
package aliases

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// States returns the alias module, which has the states.
func States() engine.Module {
	return engine.Module{Name: "alias", States: []engine.StateFunction{
		engine.State[Present]("present"),
		engine.State[Absent]("absent"),
	}}
}

// Module returns the aliases module, which has the functions.
func Module() engine.Module {
	return engine.Module{Name: "aliases", Functions: []engine.Function{
		engine.Func("list_aliases", listAliases),
		engine.Func("get_target", getTarget),
		engine.Func("has_target", hasTarget),
		engine.Func("set_target", setTarget),
		engine.Func("rm_alias", removeAlias),
	}}
}

// Absent makes sure that there is no mail alias of a name.
type Absent struct {
	// Name is the alias.
	Name string `arg:"name|alias,required"`
}

// Check implements engine.Checker.
func (s Absent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return plan(ctx, job, s.Name, "")
}

// Present makes sure that a mail alias has a target.
type Present struct {
	// Name is the alias.
	Name string `arg:"name|alias,required"`
	// Target is where its mail goes, or a list of such.
	Target []string `arg:"target,required"`
}

func (s Present) target() string { return strings.TrimSpace(strings.Join(s.Target, ", ")) }

// Check implements engine.Checker.
func (s Present) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	if err := check(s.Name, s.target()); err != nil {
		return engine.Plan{}, err
	}
	return plan(ctx, job, s.Name, s.target())
}

func plan(ctx context.Context, job *engine.Job, name, target string) (engine.Plan, error) {
	current, err := targetOf(ctx, job, name)
	if current == target {
		return engine.Satisfied("The alias %s needs no change", name), err
	}
	what := fmt.Sprintf("the alias %s from '%s' to '%s'", name, current, target)
	return engine.Plan{
		Comment: "Would change " + what,
		Apply: func(ctx context.Context) (engine.Outcome, error) {
			outcome := engine.Outcome{Comment: "Changed " + what, Changes: value.NewDict("alias", name)}
			err := store(ctx, job, name, target)
			if stale, ok := errors.AsType[staleError](err); ok {
				outcome.Warnings = []string{stale.Error()} // a later state may yet configure the server
			} else if err != nil {
				return engine.Outcome{}, err
			}
			return outcome, nil
		},
	}, err
}

// listAliases returns each alias's target.
func listAliases(ctx context.Context, job *engine.Job, _ struct{}) (*value.Dict, error) {
	entries, err := load(ctx, job)
	all := value.NewDict()
	for _, e := range entries {
		if e.name != "" {
			all.Set(e.name, e.target)
		}
	}
	return all, err
}

// getTarget returns an alias's target, or empty text.
func getTarget(ctx context.Context, job *engine.Job, args Absent) (string, error) {
	return targetOf(ctx, job, args.Name)
}

// hasTarget reports whether an alias has a target.
func hasTarget(ctx context.Context, job *engine.Job, args Present) (bool, error) {
	current, err := targetOf(ctx, job, args.Name)
	return current != "" && current == args.target(), err
}

// setTarget sets an alias.
func setTarget(ctx context.Context, job *engine.Job, args Present) (bool, error) {
	if err := check(args.Name, args.target()); err != nil {
		return false, err
	}
	return true, store(ctx, job, args.Name, args.target())
}

// removeAlias removes an alias.
func removeAlias(ctx context.Context, job *engine.Job, args Absent) (bool, error) {
	if current, err := targetOf(ctx, job, args.Name); current == "" {
		return true, err
	}
	return true, store(ctx, job, args.Name, "")
}
