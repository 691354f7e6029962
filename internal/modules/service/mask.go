package service

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// Mask names the mask of a systemd unit.
type Mask struct {
	// The service or other unit.
	Name string `arg:"name,required"`
	// Mean the mask that lasts only until the next boot.
	Runtime bool `arg:"runtime"`
}

// Masked makes sure that a systemd unit is masked, so that nothing can start it.
type Masked struct{ Mask }

// Check implements engine.Checker.
func (m Masked) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	return m.plan(job, true)
}

// Unmasked makes sure that a systemd unit is not masked.
type Unmasked struct{ Mask }

// Check implements engine.Checker.
func (u Unmasked) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	return u.plan(job, false)
}

func (m Mask) plan(job *engine.Job, wanted bool) (engine.Plan, error) {
	s, err := m.open(job)
	state := maskVerb(wanted).done()
	if err != nil || m.isSet() == wanted {
		return engine.Satisfied("The service %s is already %s", m.Name, state), err
	}
	key := map[bool]string{false: "masked", true: "runtime masked"}[m.Runtime]
	changes := value.NewDict(key, value.NewDict("old", !wanted, "new", wanted))
	apply := func(ctx context.Context) (engine.Outcome, error) {
		if err := m.set(ctx, s, wanted); err != nil {
			return engine.Outcome{}, err
		}
		return engine.Outcome{Comment: fmt.Sprintf("The service %s was %s", m.Name, state), Changes: changes}, nil
	}
	return engine.Plan{Comment: fmt.Sprintf("The service %s would be %s", m.Name, state), Preview: changes, Apply: apply}, nil
}

func maskVerb(masked bool) verb { return map[bool]verb{true: verbMask, false: verbUnmask}[masked] }

func (m Mask) open(job *engine.Job) (systemd, error) {
	if err := (Unit{Name: m.Name}).validate(); err != nil {
		return systemd{}, err
	}
	return needSystemd(job)
}

func needSystemd(job *engine.Job) (systemd, error) {
	found, err := detect(job)
	s, ok := found.(systemd)
	if err == nil && !ok {
		err = errors.New("this needs systemd, which is not the host's init system")
	}
	return s, err
}

func (m Mask) isSet() bool {
	dir := map[bool]string{false: localUnits, true: runtimeUnits}[m.Runtime]
	target, err := os.Readlink(dir + "/" + unitName(m.Name))
	return err == nil && target == os.DevNull
}

func (m Mask) set(ctx context.Context, s systemd, wanted bool) error {
	if m.isSet() == wanted {
		return nil
	}
	words := []string{string(maskVerb(wanted))}
	if m.Runtime {
		words = append(words, "--runtime")
	}
	_, err := s.run(ctx, append(words, "--", unitName(m.Name))...)
	if err == nil && m.isSet() != wanted {
		err = fmt.Errorf("systemctl did not %s %s", maskVerb(wanted), m.Name)
	}
	return err
}

// masks lists the masks that are set, and that the unit's arguments ask to have lifted.
func (h handle) masks() (set []Mask) {
	if m := (Mask{h.Name, false}); h.Unmask && m.isSet() {
		set = append(set, m)
	}
	if m := (Mask{h.Name, true}); h.UnmaskRuntime && m.isSet() {
		set = append(set, m)
	}
	if _, ok := h.init.(systemd); !ok {
		return nil
	}
	return set
}

func (h handle) liftMasks(ctx context.Context) error {
	s, _ := h.init.(systemd)
	for _, m := range h.masks() {
		if err := m.set(ctx, s, false); err != nil {
			return err
		}
	}
	return nil
}

// masked reports whether a systemd unit is masked.
func masked(_ context.Context, job *engine.Job, args Mask) (bool, error) {
	_, err := args.open(job)
	return err == nil && args.isSet(), err
}

// mask masks a systemd unit, so that nothing can start it.
func mask(ctx context.Context, job *engine.Job, args Mask) (bool, error) {
	return args.call(ctx, job, true)
}

// unmask lifts the mask of a systemd unit.
func unmask(ctx context.Context, job *engine.Job, args Mask) (bool, error) {
	return args.call(ctx, job, false)
}

func (m Mask) call(ctx context.Context, job *engine.Job, wanted bool) (bool, error) {
	s, err := m.open(job)
	if err == nil {
		err = m.set(ctx, s, wanted)
	}
	return err == nil, err
}
