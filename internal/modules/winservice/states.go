package winservice

import (
	"context"
	"errors"
	"fmt"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/todo"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

type boot struct {
	// StartType is what enabling sets: auto or manual.
	StartType string `arg:"start_type" default:"auto"`
	// Delayed starts an automatic service a little after the others. Unset, that stays as it is.
	Delayed *bool `arg:"start_delayed"`
}

// planEnable adds the step that enables a service, if that is needed.
func (b boot) planEnable(list *todo.List, job *engine.Job, n named, now service) error {
	wanted, err := number("start_type", b.StartType, startTypes())
	if err != nil {
		return err
	}
	if wanted != startAuto {
		b.Delayed = nil
	}
	if now.startType != wanted || b.Delayed != nil && *b.Delayed != now.delayed {
		list.Change(n.subject(), "enabled", n.Name, true, func(context.Context) error { return n.setStart(job, wanted, b.Delayed) })
	}
	return nil
}

func (n named) planDisable(list *todo.List, job *engine.Job, now service) {
	if now.startType != startDisabled {
		list.Change(n.subject(), "disabled", n.Name, true, func(context.Context) error { return n.setStart(job, startDisabled, nil) })
	}
}

func (n named) subject() string { return "The service " + n.Name }

// unread answers for a service that could not be inspected. An earlier state may yet install it.
func unread(err error) (engine.Plan, error) {
	if errors.Is(err, errMissing) {
		return engine.Blocked(nil, err), nil
	}
	return engine.Plan{}, err
}

// Enabled makes sure that a service starts at boot.
type Enabled struct {
	named
	boot
}

// Check implements engine.Checker.
func (s Enabled) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	now, err := s.query(job)
	if err != nil {
		return unread(err)
	}
	var list todo.List
	err = s.planEnable(&list, job, s.named, now)
	return list.Plan("%s is already enabled", s.subject()), err
}

// Disabled makes sure that a service cannot be started. One that does not exist counts as disabled.
type Disabled struct{ named }

// Check implements engine.Checker.
func (s Disabled) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	now, err := s.query(job)
	if errors.Is(err, errMissing) {
		return engine.Satisfied("%s", err), nil
	}
	var list todo.List
	s.planDisable(&list, job, now)
	return list.Plan("%s is already disabled", s.subject()), err
}

type lifecycle struct {
	patient
	// Enable says whether the service starts at boot. Unset, that stays as it is.
	Enable *bool `arg:"enable"`
	boot
	// A slip for enable, which is an error.
	Enabled bind.Optional `arg:"enabled"`
	// InitDelay is how many seconds to wait after starting or stopping it.
	InitDelay float64 `arg:"init_delay"`
}

func (l lifecycle) inspect(job *engine.Job) (service, error) {
	if l.Enabled.Given {
		return service{}, errors.New("there is no argument 'enabled'; did you mean 'enable'?")
	}
	return l.query(job)
}

func (l lifecycle) enables() bool  { return l.Enable != nil && *l.Enable }
func (l lifecycle) disables() bool { return l.Enable != nil && !*l.Enable }

func (l lifecycle) delayed(job *engine.Job, action func(context.Context, *engine.Job) error) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := action(ctx, job); err != nil {
			return err
		}
		return sleep(ctx, l.InitDelay)
	}
}

// Running makes sure that a service runs. A disabled one is started only with enable. A change in a watched state
// restarts it, together with the running services that need it.
type Running struct{ lifecycle }

// Check implements engine.Checker.
func (s Running) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	now, err := s.inspect(job)
	if err != nil {
		return unread(err)
	}
	var list todo.List
	if s.enables() {
		err = s.planEnable(&list, job, s.named, now)
	} else if now.state != running && now.startType == startDisabled {
		return engine.Blocked(nil, fmt.Errorf("the service %s is disabled; set enable to True to start it", s.Name)), nil
	}
	if now.state != running {
		list.Change(s.subject(), "started", s.Name, true, s.delayed(job, s.start))
	}
	if s.disables() && now.startType == startAuto {
		s.planDisable(&list, job, now)
	}
	plan := list.Plan("%s is already running", s.subject())
	if apply := plan.Apply; apply != nil {
		plan.Apply = func(ctx context.Context) (engine.Outcome, error) {
			outcome, err := apply(ctx)
			// A service that was only enabled still has to pick up the watched change.
			outcome.ForceWatch = now.state == running
			return outcome, err
		}
	}
	return plan, err
}

// Watch implements engine.Watcher.
func (s Running) Watch(_ context.Context, job *engine.Job) (engine.Plan, error) {
	return tool.Change(s.subject(), "restarted", value.NewDict(s.Name, true), s.delayed(job, s.restart)), nil
}

// Dead makes sure that a service does not run. One that does not exist counts as dead. It fails while running services
// need this one.
type Dead struct{ lifecycle }

// Check implements engine.Checker.
func (s Dead) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	now, err := s.inspect(job)
	if errors.Is(err, errMissing) {
		// It previews as pending, since an earlier state may install and start it.
		plan := engine.Blocked(nil, err)
		plan.Apply = func(context.Context) (engine.Outcome, error) { return engine.Outcome{Comment: err.Error()}, nil }
		return plan, nil
	} else if err != nil {
		return engine.Plan{}, err
	}
	var list todo.List
	if now.state != stopped {
		list.Change(s.subject(), "stopped", s.Name, false, s.delayed(job, s.stop))
	}
	if s.disables() {
		s.planDisable(&list, job, now)
	} else if s.enables() && (now.state != stopped || now.startType == startDisabled) { // as in Salt, manual is enough
		err = s.planEnable(&list, job, s.named, now)
	}
	return list.Plan("%s is already stopped", s.subject()), err
}

// Watch implements engine.Watcher.
func (s Dead) Watch(_ context.Context, job *engine.Job) (engine.Plan, error) {
	if now, err := s.query(job); errors.Is(err, errMissing) || now.state == stopped {
		return engine.Satisfied("%s is not running", s.subject()), nil
	}
	return tool.Change(s.subject(), "stopped", value.NewDict(s.Name, true), s.delayed(job, s.stop)), nil
}
