package service

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
)

// Lifecycle holds the arguments that service.running and service.dead share.
type Lifecycle struct {
	Unit
	// Whether the service starts at boot. Unset, that stays as it is.
	Enable *bool `arg:"enable"`
	// A slip for enable, which is an error.
	Enabled bind.Optional `arg:"enabled"`
	// Seconds to wait after starting or stopping it.
	InitDelay float64 `arg:"init_delay"`
}

// Running makes sure that a service runs. A change in a watched state restarts it.
type Running struct {
	Lifecycle
	// On a watched change, reload the service rather than restart it.
	Reload bool `arg:"reload"`
	// With reload, restart a service that cannot be reloaded.
	Force bool `arg:"force"`
	// Accepted as in Salt, where it too means an ordinary restart on these init systems.
	FullRestart bool `arg:"full_restart"`
}

// Dead makes sure that a service does not run. One that does not exist counts as dead.
type Dead struct{ Lifecycle }

// Check implements engine.Checker.
func (r Running) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return r.plan(ctx, job, verbStart)
}

// Check implements engine.Checker.
func (d Dead) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return d.plan(ctx, job, verbStop)
}

// Watch implements engine.Watcher.
func (d Dead) Watch(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return d.watch(ctx, job, func(now condition) verb {
		if now.running {
			return verbStop
		}
		return ""
	})
}

// Watch implements engine.Watcher.
func (r Running) Watch(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return r.watch(ctx, job, func(now condition) verb {
		switch {
		case !now.running:
			return verbStart
		case r.Reload && r.Force:
			return verbForceReload
		case r.Reload:
			return verbReload
		}
		return verbRestart
	})
}

const offlineComment = "systemd did not boot this host, so no service is started or stopped"

func (l Lifecycle) plan(ctx context.Context, job *engine.Job, action verb) (engine.Plan, error) {
	if l.Enabled.Given {
		return engine.Plan{}, errors.New("there is no argument 'enabled'; did you mean 'enable'?")
	}
	h, err := l.open(job)
	if err != nil || h.offline() {
		return engine.Satisfied(offlineComment), err
	}
	now, err := h.inspect(ctx)
	if err != nil {
		return engine.Plan{}, err
	}
	if !now.available {
		return h.planAbsent(action), nil
	}
	if action == verbStart && now.barred && (l.Enable == nil || !*l.Enable) {
		return engine.Blocked(nil, fmt.Errorf("the service %s is disabled, so it cannot be started; add 'enable: True'", l.Name)), nil
	}
	goal := goal{handle: h, action: action, enable: l.Enable, delay: l.InitDelay}
	return goal.plan(now), nil
}

// planAbsent previews as pending even for a service that should be dead, since an earlier state may install and start it.
func (h handle) planAbsent(action verb) engine.Plan {
	plan := engine.Blocked(nil, h.notAvailable())
	if action == verbStop {
		plan.Apply = func(context.Context) (engine.Outcome, error) {
			return engine.Outcome{Comment: fmt.Sprintf("The service %s does not exist", h.Name)}, nil
		}
	}
	return plan
}

func (l Lifecycle) watch(ctx context.Context, job *engine.Job, choose func(condition) verb) (engine.Plan, error) {
	h, err := l.open(job)
	if err != nil || h.offline() && !isScript(h.Name) {
		return engine.Satisfied(offlineComment), err
	}
	now, err := h.inspect(ctx)
	action := choose(now)
	if err != nil || action == "" {
		return engine.Satisfied("The service %s is not running", h.Name), err
	}
	apply := func(ctx context.Context) (engine.Outcome, error) {
		if _, err := h.settle(ctx, now); err != nil {
			return engine.Outcome{}, err
		}
		if err := h.do(ctx, action); err != nil {
			return engine.Outcome{}, err
		}
		outcome := engine.Outcome{Comment: fmt.Sprintf("The service %s was %s", h.Name, action.done()), Changes: value.NewDict(h.Name, true)}
		return outcome, pause(ctx, l.InitDelay)
	}
	return engine.Plan{Comment: fmt.Sprintf("The service %s would be %s", h.Name, action.done()), Apply: apply}, nil
}

func (v verb) done() string {
	if v == verbStop {
		return "stopped"
	}
	return strings.TrimSuffix(string(v), "e") + "ed"
}

func pause(ctx context.Context, seconds float64) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(time.Duration(seconds * float64(time.Second))):
		return nil
	}
}
