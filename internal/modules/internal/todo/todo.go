// Package todo builds the plan of a state that has several things to put right, one after another.
package todo

import (
	"context"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// Action makes one change, and records it in the state's changes.
type Action func(ctx context.Context, changes *value.Dict) error

// List is what a state has to do.
type List struct {
	// Preview is the `changes` of test=True.
	Preview *value.Dict
	steps   []step
}

type step struct {
	subject, phrase string
	action          Action
}

// Add appends a step, described by a phrase that follows "SUBJECT would be" and "SUBJECT was".
func (l *List) Add(subject, phrase string, action Action) {
	l.steps = append(l.steps, step{subject, phrase, action})
}

// Change is Add for a step whose entry in the changes is known beforehand.
func (l *List) Change(subject, phrase, key string, change any, apply func(context.Context) error) {
	l.Add(subject, phrase, func(ctx context.Context, changes *value.Dict) error {
		if err := apply(ctx); err != nil {
			return err
		}
		changes.Set(key, change)
		return nil
	})
}

// Plan returns the plan, which stops at the first step that fails. The comment is for an empty list.
func (l *List) Plan(format string, args ...any) engine.Plan {
	if len(l.steps) == 0 {
		return engine.Satisfied(format, args...)
	}
	return engine.Plan{
		Comment: describe(l.steps, " would be "),
		Preview: l.Preview,
		Apply: func(ctx context.Context) (engine.Outcome, error) {
			changes := value.NewDict()
			for i, step := range l.steps {
				if err := step.action(ctx, changes); err != nil {
					return engine.Outcome{Comment: describe(l.steps[:i], " was "), Changes: changes}, err
				}
			}
			return engine.Outcome{Comment: describe(l.steps, " was "), Changes: changes}, nil
		},
	}
}

func describe(steps []step, verb string) string {
	var lines []string
	for _, step := range steps {
		lines = append(lines, step.subject+verb+step.phrase)
	}
	return strings.Join(lines, "\n")
}
