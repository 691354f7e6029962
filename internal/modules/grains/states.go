package grains

import (
	"context"
	"fmt"
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/value"
)

// named is the grain that a state is about.
type named struct {
	// The grain, such as role or site:rack.
	Name string `arg:"name,required"`
	// What separates the parts of a nested name.
	Delimiter string `arg:"delimiter" default:":"`
}

func (n named) find(job *engine.Job) (any, bool) {
	return data.Traverse(job.Grains, n.Name, n.Delimiter)
}

// edit is a planned change to one top-level grain.
type edit struct {
	grain            *value.Dict
	destructive      bool
	preview, changes *value.Dict
}

func (n named) plan(job *engine.Job, verb string, e edit) engine.Plan {
	return engine.Plan{
		Comment: fmt.Sprintf("The grain %s would be %s", n.Name, verb),
		Preview: e.preview,
		Apply: func(context.Context) (engine.Outcome, error) {
			if err := store(job, e.grain, e.destructive); err != nil {
				return engine.Outcome{}, err
			}
			return engine.Outcome{Comment: fmt.Sprintf("The grain %s was %s", n.Name, verb), Changes: e.changes}, nil
		},
	}
}

// Exists fails unless a grain exists.
type Exists struct{ named }

// Check implements engine.Checker.
func (s Exists) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	if _, ok := s.find(job); !ok {
		return engine.Plan{}, fmt.Errorf("the grain %s does not exist", s.Name)
	}
	return engine.Satisfied("The grain %s exists", s.Name), nil
}

// Present makes sure that a grain has a value, which it saves in the host's grains file.
type Present struct {
	named
	// The value.
	Value any `arg:"value,required"`
	// Replace a list or a mapping, or put one in place of a plain value.
	Force bool `arg:"force"`
}

// Check implements engine.Checker.
func (s Present) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	grain, err := assignment{key: s.Name, delimiter: s.Delimiter, value: s.Value, force: s.Force}.plan(job.Grains)
	if grain == nil {
		return engine.Satisfied("The grain %s is already set", s.Name), err
	}
	preview := value.NewDict("new", s.Name)
	if _, ok := s.find(job); ok {
		preview = value.NewDict("changed", value.NewDict(s.Name, s.Value))
	}
	return s.plan(job, "set", edit{grain: grain, preview: preview, changes: grain}), nil
}

// Absent makes sure that a grain is None, or with destructive that it is gone.
type Absent struct {
	named
	// Delete the key as well as its value.
	Destructive bool `arg:"destructive"`
	// Also clear a list or a mapping.
	Force bool `arg:"force"`
}

// Check implements engine.Checker.
func (s Absent) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	if _, ok := s.find(job); !ok {
		return engine.Satisfied("The grain %s does not exist", s.Name), nil
	}
	grain, err := assignment{key: s.Name, delimiter: s.Delimiter, force: s.Force, destructive: s.Destructive}.plan(job.Grains)
	if grain == nil {
		return engine.Satisfied("The grain %s is already None", s.Name), err
	}
	verb, changes := "set to None", value.NewDict("grain", s.Name, "value", nil)
	if s.Destructive {
		verb, changes = "deleted", value.NewDict("deleted", s.Name)
	}
	return s.plan(job, verb, edit{grain, s.Destructive, changes, changes}), nil
}

// ListPresent makes sure that a list grain holds some values.
type ListPresent struct {
	named
	// A value, or a list of them.
	Value any `arg:"value,required"`
}

// Check implements engine.Checker.
func (s ListPresent) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	old, _ := s.find(job)
	items, err := listAt(job.Grains, s.Name, s.Delimiter, old == nil)
	if err != nil {
		return engine.Plan{}, err
	}
	grain, err := planList(job.Grains, s.Name, s.Delimiter, extend(items, oneOrMany(s.Value)))
	if grain == nil {
		return engine.Satisfied("The grain %s already holds the value", s.Name), err
	}
	changes := value.NewDict("new", grain)
	return s.plan(job, "extended", edit{grain: grain, preview: changes, changes: changes}), nil
}

// ListAbsent makes sure that a list grain lacks some values.
type ListAbsent struct {
	named
	// A value, or a list of them.
	Value any `arg:"value,required"`
}

// Check implements engine.Checker.
func (s ListAbsent) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	old, _ := s.find(job)
	items, err := listAt(job.Grains, s.Name, s.Delimiter, !value.Truth(old))
	deleted := slices.DeleteFunc(slices.Clone(oneOrMany(s.Value)), func(v any) bool { return !value.Contains(items, v) })
	if len(deleted) == 0 {
		return engine.Satisfied("The grain %s lacks the value", s.Name), err
	}
	kept := slices.DeleteFunc(items, func(item any) bool { return value.Contains(deleted, item) })
	grain, err := planList(job.Grains, s.Name, s.Delimiter, kept)
	changes := value.NewDict("deleted", deleted)
	return s.plan(job, "shortened", edit{grain: grain, preview: changes, changes: changes}), err
}

// Append makes sure that a list grain, which must exist, holds a value.
type Append struct {
	named
	// The value.
	Value any `arg:"value,required"`
	// Turn a grain that is not a list into one.
	Convert bool `arg:"convert"`
}

// Check implements engine.Checker.
func (s Append) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	changes := value.NewDict("added", s.Value)
	if _, ok := s.find(job); !ok {
		return engine.Plan{}, fmt.Errorf("the grain %s does not exist", s.Name)
	}
	items, err := listAt(job.Grains, s.Name, s.Delimiter, s.Convert)
	if err != nil {
		return engine.Plan{}, err
	}
	grain, err := planList(job.Grains, s.Name, s.Delimiter, extend(items, oneOrMany(s.Value)))
	if grain == nil {
		return engine.Satisfied("The grain %s already holds the value", s.Name), err
	}
	return s.plan(job, "extended", edit{grain: grain, preview: changes, changes: changes}), nil
}
