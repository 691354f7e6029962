package orchestrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// Runner calls a runner function, such as another orchestration.
type Runner struct{ fleet.RunnerCall }

// Check implements engine.Checker.
func (r Runner) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	return engine.Plan{Comment: r.Name + " would run", Apply: func(ctx context.Context) (engine.Outcome, error) {
		returned, err := r.call(ctx, job)
		remember(ctx, job, returned)
		outcome := engine.Outcome{Changes: value.NewDict("return", returned)}
		if err == nil {
			outcome.Comment = r.Name + " ran"
		}
		return outcome, err
	}}, nil
}

func (r Runner) call(ctx context.Context, job *engine.Job) (any, error) {
	result, err := callRunner(ctx, job, r.RunnerCall)
	if err != nil || result.Code == 0 {
		return result.Value, err
	}
	if run := (fleet.Result{Value: result.Value}).Orchestration().Get(job.ID()); run != nil {
		return result.Value, fmt.Errorf("%s failed\n%s", r.Name, fleet.Result{Value: run}.Why())
	}
	return result.Value, fmt.Errorf("%s failed", r.Name)
}

// ParallelRunners calls runner functions at the same time, and fails if any does.
type ParallelRunners struct {
	// Runners maps a label to a runner's `name` (by default the label), `arg` and `kwarg`.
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
		named := settings.Dict("kwarg").Clone()
		arg, _ := value.Items(cmp.Or(named.Get("arg"), settings.Get("arg")))
		named.Update(named.Dict("kwarg"))
		named.Delete("arg")
		named.Delete("kwarg")
		runner := Runner{fleet.RunnerCall{Name: cmp.Or(settings.Text("name"), value.Str(label)), Arg: arg, Kwarg: named}}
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
	remember(ctx, job, byLabel)
	return engine.Outcome{Comment: fmt.Sprintf("%d runners ran", len(labels)), Changes: runnersChanges(job.ID(), byLabel)}, errors.Join(failures...)
}

// runnersChanges holds every return, unless all are orchestrations: then it holds only what their steps changed.
func runnersChanges(controller string, byLabel *value.Dict) *value.Dict {
	changes := value.NewDict()
	for label, returned := range byLabel.All() {
		data := fleet.Result{Value: returned}.Orchestration()
		if data == nil {
			return value.NewDict("ret", byLabel)
		}
		run, steps := data.Dict(controller), value.NewDict()
		for key := range run.All() {
			if changed := run.Dict(key).Dict("changes"); changed.Get("out") == "highstate" {
				steps.Set(key, changed.Get("ret"))
			} else if changed.Len() > 0 {
				steps.Set(key, changed)
			}
		}
		if steps.Len() > 0 {
			changes.Set(label, value.NewDict(controller, steps))
		}
	}
	return changes
}
