package alternatives

import (
	"context"
	"fmt"
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// step plans a change, which is described by a phrase that follows "would be" and "was".
func step(subject, phrase string, apply func(context.Context) (*value.Dict, error)) engine.Plan {
	return engine.Plan{
		Comment: subject + " would be " + phrase,
		Apply: func(ctx context.Context) (engine.Outcome, error) {
			changes, err := apply(ctx)
			if err != nil {
				return engine.Outcome{}, err
			}
			return engine.Outcome{Comment: subject + " was " + phrase, Changes: changes}, nil
		},
	}
}

// Install makes sure that a path is one of a group's alternatives. One that is there keeps its priority.
type Install struct {
	Group
	// The generic path, such as /usr/bin/editor.
	Link string `arg:"link,required"`
	// The program or file that the group can stand for.
	Path string `arg:"path,required"`
	// In automatic mode, the highest priority wins.
	Priority int `arg:"priority,required"`
}

// Check implements engine.Checker.
func (i Install) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	found, err := i.read()
	if err != nil || slices.Contains(found.paths, i.Path) {
		return engine.Satisfied("%s is already an alternative for %s", i.Path, i.Name), err
	}
	return step(i.Path, "registered as an alternative for "+i.Name, func(ctx context.Context) (*value.Dict, error) {
		_, err := install(ctx, job, i)
		return value.NewDict("name", i.Name, "link", i.Link, "path", i.Path, "priority", i.Priority), err
	}), nil
}

// Remove makes sure that a path is not one of a group's alternatives. As in Salt, it fails if there is no such group.
type Remove struct{ Choice }

// Check implements engine.Checker.
func (r Remove) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	found, err := r.read()
	if err == nil && found.link == "" {
		err = fmt.Errorf("there is no group of alternatives named %s", r.Name)
	}
	if err != nil || !slices.Contains(found.paths, r.Path) {
		return engine.Satisfied("%s is not an alternative for %s", r.Path, r.Name), err
	}
	return step(r.Path, "removed from the alternatives for "+r.Name, func(ctx context.Context) (*value.Dict, error) {
		if _, err := remove(ctx, job, r.Choice); err != nil {
			return nil, err
		}
		left, err := r.read()
		if left.current == "" {
			return value.NewDict(), err
		}
		return value.NewDict("path", left.current), err
	}), nil
}

// Set makes sure that a group stands for a path, which must be one of its alternatives.
type Set struct{ Choice }

// Check implements engine.Checker.
func (s Set) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	found, err := s.read()
	if err != nil || found.current == s.Path {
		return engine.Satisfied("%s already stands for %s", s.Name, s.Path), err
	}
	if !slices.Contains(found.paths, s.Path) {
		return engine.Plan{}, fmt.Errorf("%s is not an alternative for %s; register it with alternatives.install", s.Path, s.Name)
	}
	return step(s.Name, "set to "+s.Path, func(ctx context.Context) (*value.Dict, error) {
		_, err := set(ctx, job, s.Choice)
		return value.NewDict("path", s.Path), err
	}), nil
}

// Auto makes sure that a group follows its alternatives' priorities.
type Auto struct{ Group }

// Check implements engine.Checker.
func (a Auto) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	found, err := a.read()
	if err != nil || found.auto {
		return engine.Satisfied("%s is already in automatic mode", a.Name), err
	}
	return step(a.Name, "put in automatic mode", func(ctx context.Context) (*value.Dict, error) {
		out, err := auto(ctx, job, a.Group)
		return value.NewDict("result", out), err
	}), nil
}
