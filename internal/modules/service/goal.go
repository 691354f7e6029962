package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// Enabled makes sure that a service starts at boot.
type Enabled struct{ Unit }

// Check implements engine.Checker.
func (e Enabled) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return e.planBoot(ctx, job, true)
}

// Disabled makes sure that a service does not start at boot. One that does not exist counts as disabled.
type Disabled struct{ Unit }

// Check implements engine.Checker.
func (d Disabled) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return d.planBoot(ctx, job, false)
}

func (u Unit) planBoot(ctx context.Context, job *engine.Job, enable bool) (engine.Plan, error) {
	h, err := u.open(job)
	if err != nil {
		return engine.Plan{}, err
	}
	now, err := h.inspect(ctx)
	switch {
	case err != nil:
		return engine.Plan{}, err
	case now.available:
		return goal{handle: h, enable: &enable}.plan(now), nil
	case enable:
		return engine.Blocked(nil, h.notAvailable()), nil
	}
	return engine.Satisfied("The service %s does not exist", h.Name), nil
}

// goal is how a service that exists should stand.
type goal struct {
	handle
	action verb // start, stop or neither
	enable *bool
	delay  float64
}

func (g goal) needsAction(now condition) bool {
	return g.action == verbStart && !now.running || g.action == verbStop && (now.running || now.changing)
}

// steps lists what would take the service from how it stands to the goal.
func (g goal) steps(now condition) (steps []verb) {
	if g.needsAction(now) {
		steps = append(steps, g.action)
	} else if g.action == verbStart && len(g.masks()) > 0 {
		steps = append(steps, verbUnmask)
	}
	switch {
	case g.enable == nil || *g.enable == now.enabled:
	case *g.enable && now.barred:
		steps = slices.Insert(steps, 0, verbEnable)
	case *g.enable:
		steps = append(steps, verbEnable)
	case !now.fixed:
		steps = append(steps, verbDisable)
	}
	return steps
}

func describe(steps []verb) string {
	var words []string
	for _, step := range steps {
		words = append(words, step.done())
	}
	return strings.Join(words, " and ")
}

func (g goal) satisfied(now condition) string {
	var words []string
	if g.action != "" {
		words = append(words, map[bool]string{true: "running", false: "stopped"}[now.running])
	}
	if g.enable != nil && !*g.enable && now.fixed {
		words = append(words, "without a boot setting to disable")
	} else if g.enable != nil {
		words = append(words, map[bool]string{true: "enabled", false: "disabled"}[now.enabled])
	}
	return fmt.Sprintf("The service %s is already %s", g.Name, strings.Join(words, " and "))
}

func (g goal) plan(now condition) engine.Plan {
	apply := func(ctx context.Context) (engine.Outcome, error) { return g.reach(ctx, now) }
	if steps := g.steps(now); len(steps) > 0 {
		return engine.Plan{Comment: fmt.Sprintf("The service %s would be %s", g.Name, describe(steps)), Apply: apply}
	}
	plan := engine.Plan{Comment: g.satisfied(now)}
	if now.stale {
		// Having systemd load an edited unit is no change to report.
		plan.Apply = apply
		plan.Rehearse = func(context.Context) (engine.Outcome, error) { return engine.Outcome{Comment: g.satisfied(now)}, nil }
	}
	return plan
}

func (g goal) reach(ctx context.Context, before condition) (outcome engine.Outcome, err error) {
	if before, err = g.settle(ctx, before); err != nil {
		return outcome, err
	}
	steps := g.steps(before)
	if len(steps) == 0 {
		return engine.Outcome{Comment: g.satisfied(before)}, nil
	}
	after, err := g.take(ctx, steps, before)
	acted := slices.Contains(steps, g.action)
	switch {
	case before.enabled != after.enabled || slices.Contains(steps, verbUnmask) && err == nil:
		outcome.Changes = value.NewDict(g.Name, true)
	case acted && (before.running != after.running || err == nil):
		outcome.Changes = value.NewDict(g.Name, g.action == verbStart)
	}
	if err == nil {
		outcome.Comment = fmt.Sprintf("The service %s was %s", g.Name, describe(steps))
	}
	// A service that was only enabled still has to pick up the watched change.
	outcome.ForceWatch = g.action == verbStart && !acted
	return outcome, err
}

// take takes the steps, checks that they worked, and returns how the service then stands.
func (g goal) take(ctx context.Context, steps []verb, before condition) (after condition, err error) {
	after = before
	var faults []error
	for _, step := range steps {
		if step == verbUnmask {
			err = g.liftMasks(ctx)
		} else if err = g.do(ctx, step); err == nil && step == g.action {
			err = pause(ctx, g.delay)
		}
		if err != nil {
			return after, errors.Join(append(faults, err)...)
		}
		now, err := g.inspect(ctx)
		if err != nil {
			return after, err
		}
		if after = now; slices.Contains(g.steps(after), step) && (step != g.action || !g.NoBlock) {
			faults = append(faults, g.noEffect(ctx, step))
		}
	}
	return after, errors.Join(faults...)
}

func (g goal) noEffect(ctx context.Context, step verb) error {
	if step != verbStart {
		return fmt.Errorf("the service %s could not be %s, though the init system reported no error", g.Name, step.done())
	}
	journal := ""
	if s, ok := g.init.(systemd); ok {
		journal = s.lastWords(ctx, step, unitName(g.Name))
	}
	return fmt.Errorf("the service %s was started, but is not running%s", g.Name, journal)
}
