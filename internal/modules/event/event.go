// Package event sends events to the controller.
package event

import (
	"context"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
)

// Module returns the event functions and states.
func Module() engine.Module {
	return engine.Module{
		Name: "event",
		Functions: []engine.Function{
			engine.Func("send", send).Refuses("preload", "with_env", "with_pillar").Ignores("with_env_opts"),
			engine.Func("fire_master", fireMaster).Refuses("preload"),
		},
		States: []engine.StateFunction{
			engine.State[Send]("send").Refuses("preload", "with_env", "with_pillar"),
			engine.State[Wait]("wait").Refuses("preload", "with_env", "with_pillar"),
		},
	}
}

// Send sends an event to the controller, where it is recorded and an orchestration can wait for it.
type Send struct {
	// Tag names the event.
	Tag string `arg:"tag|name,required"`
	// Data is what it carries.
	Data *value.Dict `arg:"data"`
	// WithGrains adds the grains: True for all, or a list of names.
	WithGrains any `arg:"with_grains"`
	// More is added to the data.
	More *value.Dict `arg:"**"`
}

// send sends an event to the controller, where it is recorded and an orchestration can wait for it.
func send(ctx context.Context, job *engine.Job, s Send) (any, error) {
	data := s.More.Clone()
	if s.WithGrains == true {
		data.Set("grains", job.Grains)
	} else if value.Truth(s.WithGrains) {
		names, err := bind.As[[]string](s.WithGrains)
		if err != nil {
			return nil, err
		}
		data.Set("grains", value.NewDict())
		for _, name := range names {
			data.Dict("grains").Set(name, job.Grains.Get(name))
		}
	}
	data.Update(s.Data)
	return job.Controller.Ask(ctx, "event.send", value.NewArgs(s.Tag, data))
}

type fireArgs struct {
	// Data is what the event carries.
	Data *value.Dict `arg:"data,required"`
	// Tag names it.
	Tag string `arg:"tag,required"`
}

// fireMaster is event.send with the data first.
func fireMaster(ctx context.Context, job *engine.Job, a fireArgs) (any, error) {
	return send(ctx, job, Send{Tag: a.Tag, Data: a.Data})
}

// Check implements engine.Checker.
func (s Send) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	changes := value.NewDict("tag", s.Tag, "data", s.Data)
	return engine.Plan{Comment: "The event would be sent", Preview: changes, Apply: func(ctx context.Context) (engine.Outcome, error) {
		_, err := send(ctx, job, s)
		return engine.Outcome{Comment: "Sent the event", Changes: changes}, err
	}}, nil
}

// Wait sends an event only when a state that it watches changes.
type Wait struct{ Send }

// Check implements engine.Checker.
func (Wait) Check(context.Context, *engine.Job) (engine.Plan, error) {
	return engine.Satisfied("Nothing that it watches has changed"), nil
}

// Watch implements engine.Watcher.
func (w Wait) Watch(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return w.Send.Check(ctx, job)
}
