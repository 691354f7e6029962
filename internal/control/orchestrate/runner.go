package orchestrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// Runner calls a runner function, such as another orchestration.
type Runner struct {
	// Name is the function.
	Name string `arg:"name"`
	// Kwargs are its arguments.
	Kwargs *value.Dict `arg:"**"`
}

// Check implements engine.Checker.
func (r Runner) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	return engine.Plan{Comment: r.Name + " would run", Apply: func(ctx context.Context) (engine.Outcome, error) {
		returned, err := r.call(ctx, job)
		return engine.Outcome{Comment: r.Name + " ran", Changes: value.NewDict("return", returned)}, err
	}}, nil
}

func (r Runner) call(ctx context.Context, job *engine.Job) (any, error) {
	result, err := callRunner(ctx, job, invocation{Function: r.Name, Kwargs: r.Kwargs})
	if err == nil && result.Code != 0 {
		err = fmt.Errorf("%s failed", r.Name)
	}
	return result.Value, err
}

// ParallelRunners calls runner functions at the same time, and fails if any does.
type ParallelRunners struct {
	// Runners maps a label to a runner's `name` (by default the label) and `kwarg`.
	Runners *value.Dict `arg:"runners,required"`
}

// Check implements engine.Checker.
func (p ParallelRunners) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	return engine.Plan{
		Comment: fmt.Sprintf("%d runners would run", p.Runners.Len()),
		Apply:   func(ctx context.Context) (engine.Outcome, error) { return p.apply(ctx, job) },
	}, nil
}

func (p ParallelRunners) apply(ctx context.Context, job *engine.Job) (engine.Outcome, error) {
	labels := p.Runners.Keys()
	returns, failures := make([]any, len(labels)), make([]error, len(labels))
	var running sync.WaitGroup
	for i, label := range labels {
		settings := p.Runners.Dict(label).Clone()
		listed, _ := value.Items(p.Runners.Get(label))
		for _, item := range listed {
			setting, _ := item.(*value.Dict)
			settings.Update(setting)
		}
		runner := Runner{Name: cmp.Or(settings.Text("name"), value.Str(label)), Kwargs: settings.Dict("kwarg")}
		running.Go(func() {
			if returns[i], failures[i] = runner.call(ctx, job); failures[i] != nil {
				failures[i] = fmt.Errorf("%v: %w", label, failures[i])
			}
		})
	}
	running.Wait()
	byLabel := value.NewDict()
	for i, label := range labels {
		byLabel.Set(label, returns[i])
	}
	return engine.Outcome{Comment: fmt.Sprintf("%d runners ran", len(labels)), Changes: value.NewDict("ret", byLabel)}, errors.Join(failures...)
}
