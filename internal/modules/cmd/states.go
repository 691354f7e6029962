package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// Run runs a command in a shell, on every run that its conditions and requisites allow.
type Run struct {
	// Name is the command.
	Name string `arg:"name,required"`
	Options
	Judgement
}

// Check implements engine.Checker.
func (s Run) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	s.PythonShell = new(true)
	plan := s.plan(s.Name, s.Options, func(ctx context.Context, name string) (ran, error) { return s.run(ctx, job, name) })
	if !s.Stateful.on {
		plan.Preview = value.NewDict("cmd", s.Name)
	}
	return plan, nil
}

// Watch implements engine.Watcher.
func (s Run) Watch(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return s.Check(ctx, job)
}

// Wait runs a command only when a state that it watches has changed.
type Wait struct{ Run }

// Check implements engine.Checker.
func (Wait) Check(context.Context, *engine.Job) (engine.Plan, error) { return engine.Plan{}, nil }

// Script fetches a script and runs it, on every run that its conditions and requisites allow.
type Script struct {
	// Name is the source, if none is given. Any words after its first are the script's arguments.
	Name string `arg:"name,required"`
	// Source is the script: a salt:// or HTTP URL, or a path on the host.
	Source string `arg:"source"`
	// Args holds the script's arguments, as one line for the shell.
	Args string `arg:"args"`
	Options
	TemplateData
	Judgement
}

// Check implements engine.Checker.
func (s Script) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	s.PythonShell = new(true)
	return s.plan(s.Name, s.Options, func(ctx context.Context, name string) (ran, error) {
		source, args, _ := strings.Cut(name, " ")
		return scriptArgs{cmp.Or(s.Source, source), cmp.Or(s.Args, args), s.Options, s.TemplateData}.runScript(ctx, job)
	}), nil
}

// Watch implements engine.Watcher.
func (s Script) Watch(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return s.Check(ctx, job)
}

// WaitScript runs a script only when a state that it watches has changed.
type WaitScript struct{ Script }

// Check implements engine.Checker.
func (WaitScript) Check(context.Context, *engine.Job) (engine.Plan, error) { return engine.Plan{}, nil }

// Judgement says how a command's result becomes a state's.
type Judgement struct {
	// Stateful lets the command report its own changes: as a JSON object, or as name=value pairs on its last line,
	// with `changed` and `comment`. As a list, its item `test_name` is a command to run under test=True.
	Stateful Stateful `arg:"stateful"`
	// IgnoreTimeout makes a timeout a success.
	IgnoreTimeout bool `arg:"ignore_timeout"`
}

func (j Judgement) plan(name string, options Options, start func(context.Context, string) (ran, error)) engine.Plan {
	attempt := func(ctx context.Context, command string) (engine.Outcome, error) {
		result, err := start(ctx, command)
		if err != nil {
			return engine.Outcome{}, err
		}
		return j.judge(command, result)
	}
	plan := engine.Plan{
		Comment: fmt.Sprintf(`Would run "%s"`, name),
		Apply:   func(ctx context.Context) (engine.Outcome, error) { return attempt(ctx, name) },
	}
	if options.Extra.Get("user") != nil && options.RunAs == "" && options.Template == "" {
		plan.Warnings = []string{"'user' has no effect on a command, as in Salt; use 'runas'"}
	}
	if j.Stateful.testName != "" {
		plan.Rehearse = func(ctx context.Context) (engine.Outcome, error) {
			outcome, err := attempt(ctx, j.Stateful.testName)
			outcome.Pending = err == nil && outcome.Changes.Len() > 0
			return outcome, err
		}
	}
	return plan
}

func (j Judgement) judge(command string, result ran) (engine.Outcome, error) {
	if result.TimedOut && j.IgnoreTimeout {
		result.Code = 0
	}
	outcome := engine.Outcome{Comment: fmt.Sprintf(`Ran "%s"`, command), Changes: result.dict()}
	if j.Stateful.on {
		var err error
		if outcome, err = reported(result); err != nil {
			return engine.Outcome{Changes: result.dict()}, err
		}
	}
	if result.Code == 0 {
		return outcome, nil
	}
	failure := fmt.Sprintf(`"%s" exited with status %d`, command, result.Code)
	if result.TimedOut {
		failure = fmt.Sprintf(`"%s" timed out`, command)
	}
	if j.Stateful.on && outcome.Comment != "" {
		failure += ": " + outcome.Comment
	}
	return engine.Outcome{Changes: outcome.Changes}, errors.New(failure)
}
