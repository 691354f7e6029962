package test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
)

// common is what every test state takes, and how it reacts to what it watches.
type common struct {
	// Name is any text.
	Name string `arg:"name"`
	// Comment replaces the state's own comment.
	Comment string `arg:"comment"`
	// Result is the result when a watched state has changed. The default is True.
	Result bind.Optional `arg:"result"`
	// Changes are the changes when a watched state has changed. The default lists those states.
	Changes bind.Optional `arg:"changes"`
}

// Watch reports the watched states that changed, in a preview too.
func (c common) Watch(_ context.Context, job *engine.Job) (engine.Plan, error) {
	changed := value.NewList()
	for _, chunk := range job.Step.Changed {
		changed.Append(chunk.String())
	}
	changes, given := c.Changes.Value.(*value.Dict)
	if !given && (!c.Changes.Given || value.Truth(c.Changes.Value)) {
		changes = value.NewDict("Requisites with changes", changed)
	}
	react := ending(c.Result.Value != false, changes, cmp.Or(c.Comment, "Watch statement fired."))
	return engine.Plan{Apply: react, Rehearse: react}, nil
}

// ending returns an Apply that only reports.
func ending(good bool, changes *value.Dict, comment string) func(context.Context) (engine.Outcome, error) {
	return func(context.Context) (engine.Outcome, error) {
		if !good {
			return engine.Outcome{Changes: changes}, errors.New(comment)
		}
		return engine.Outcome{Changes: changes, Comment: comment}, nil
	}
}

func pretendedChanges() *value.Dict {
	return value.NewDict("testing", value.NewDict("old", "Unchanged", "new", "Something pretended to change"))
}

// Nop does nothing. It is a place to hang requisites on.
type Nop struct{ common }

// Check implements engine.Checker.
func (Nop) Check(context.Context, *engine.Job) (engine.Plan, error) {
	return engine.Satisfied("Success!"), nil
}

// SucceedWithoutChanges succeeds, and reports no changes.
type SucceedWithoutChanges struct{ common }

// Check implements engine.Checker.
func (s SucceedWithoutChanges) Check(context.Context, *engine.Job) (engine.Plan, error) {
	return engine.Plan{Comment: cmp.Or(s.Comment, "Success!")}, nil
}

// FailWithoutChanges fails, in a preview too, and reports no changes.
type FailWithoutChanges struct{ common }

// Check implements engine.Checker.
func (s FailWithoutChanges) Check(context.Context, *engine.Job) (engine.Plan, error) {
	return engine.Plan{}, errors.New(cmp.Or(s.Comment, "Failure!"))
}

// SucceedWithChanges succeeds, and reports a change that it did not make.
type SucceedWithChanges struct{ common }

// Check implements engine.Checker.
func (s SucceedWithChanges) Check(context.Context, *engine.Job) (engine.Plan, error) {
	return engine.Plan{
		Comment: "A real run would succeed with changes",
		Preview: pretendedChanges(),
		Apply:   ending(true, pretendedChanges(), cmp.Or(s.Comment, "Success!")),
	}, nil
}

// FailWithChanges fails, and reports a change that it did not make.
type FailWithChanges struct{ common }

// Check implements engine.Checker.
func (s FailWithChanges) Check(context.Context, *engine.Job) (engine.Plan, error) {
	return engine.Plan{
		Comment: "A real run would fail with changes",
		Preview: pretendedChanges(),
		Apply:   ending(false, pretendedChanges(), cmp.Or(s.Comment, "Failure!")),
	}, nil
}

// ConfigurableTestState ends as it is told to. Its result and changes are each True (the default), False or Random.
type ConfigurableTestState struct {
	common
	// Warnings are added to the state's result.
	Warnings []string `arg:"warnings"`
	// AllowTestModeFailure lets `result: False` fail a preview too.
	AllowTestModeFailure bool `arg:"allow_test_mode_failure"`
}

// Check implements engine.Checker.
func (s ConfigurableTestState) Check(context.Context, *engine.Job) (engine.Plan, error) {
	changing, changesErr := toss("changes", s.Changes)
	good, resultErr := toss("result", s.Result)
	if err := errors.Join(changesErr, resultErr); err != nil {
		return engine.Plan{}, err
	}
	var changes *value.Dict
	if changing {
		changes = pretendedChanges()
	}
	rehearse := func(ctx context.Context) (engine.Outcome, error) {
		fails := s.AllowTestModeFailure && s.Result.Value == false
		outcome, err := ending(!fails, changes, cmp.Or(s.Comment, "This is a test"))(ctx)
		outcome.Pending = s.Changes.Value != false
		return outcome, err
	}
	return engine.Plan{Warnings: s.Warnings, Apply: ending(good, changes, s.Comment), Rehearse: rehearse}, nil
}

func toss(name string, choice bind.Optional) (bool, error) {
	if fixed, ok := choice.Value.(bool); ok || !choice.Given {
		return fixed || !choice.Given, nil
	}
	if strings.EqualFold(value.Str(choice.Value), "random") {
		return rand.N(2) == 0, nil
	}
	return false, fmt.Errorf("the argument '%s' must be True, False or Random", name)
}

// ShowNotification succeeds, with some text as its comment.
type ShowNotification struct {
	common
	// Text is what to show.
	Text any `arg:"text"`
}

// Check implements engine.Checker.
func (s ShowNotification) Check(context.Context, *engine.Job) (engine.Plan, error) {
	if !value.Truth(s.Text) {
		return engine.Plan{}, errors.New("the argument 'text' is required")
	}
	if lines, ok := value.Items(s.Text); ok {
		return engine.Plan{Comment: strings.Join(value.Strings(lines), "\n")}, nil
	}
	return engine.Plan{Comment: value.Str(s.Text)}, nil
}

// ModWatch is what each test state does when a state that it watches has changed.
type ModWatch struct{ common }

// Check implements engine.Checker.
func (s ModWatch) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return s.Watch(ctx, job)
}
