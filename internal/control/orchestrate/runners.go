package orchestrate

import (
	"context"
	"time"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/mine"
)

type orchestration struct {
	// Mods names the SLS files, separated by commas.
	Mods any `arg:"mods,required"`
	// Env is their environment.
	Env string `arg:"saltenv" default:"base"`
	// Test previews every step.
	Test *bool `arg:"test"`
	// Exclude names states or files to leave out.
	Exclude any `arg:"exclude"`
	// Pillar is for the orchestration's own templates. Hosts get only what a step passes on.
	Pillar *value.Dict `arg:"pillar"`
	// PillarEnv is the environment of the controller's own pillar.
	PillarEnv *string `arg:"pillarenv"`
	// PillarEncoding is the renderer that decrypts Pillar.
	PillarEncoding *string `arg:"pillar_enc"`
}

func (o orchestration) args() value.Args {
	return value.Args{Positional: []any{o.Mods}, Named: given(
		"saltenv", o.Env, "test", o.Test, "exclude", o.Exclude, "pillar", o.Pillar, "pillarenv", o.PillarEnv, "pillar_enc", o.PillarEncoding,
	)}
}

// given is value.NewDict without the pairs whose value is None.
func given(pairs ...any) *value.Dict {
	dict := value.NewDict(pairs...)
	for key, v := range dict.All() {
		if v == nil {
			dict.Delete(key)
		}
	}
	return dict
}

// orchestrate runs SLS files on the controller, where salt.state and its kin drive the hosts.
func orchestrate(ctx context.Context, job *engine.Job, o orchestration) (engine.Return, error) {
	ctx, err := nested(ctx)
	if err != nil {
		return engine.Return{}, err
	}
	run, err := runHere(ctx, job, "state.sls", o.args())
	code := min(run.Code, 1)
	return engine.Return{Code: code, Value: value.NewDict("data", value.NewDict(job.ID(), run.Value), "outputter", "highstate", "retcode", code)}, err
}

// showOrchestration renders an orchestration, and runs none of it.
func showOrchestration(ctx context.Context, job *engine.Job, o orchestration) (engine.Return, error) {
	shown, err := runHere(ctx, job, "state.show_sls", o.args())
	return engine.Return{Code: shown.Code, Value: value.NewDict(job.ID(), shown.Value)}, err
}

// mineGet returns what a mine function gives on each targeted host.
func mineGet(ctx context.Context, job *engine.Job, q mine.Query) (any, error) {
	return job.Controller.Ask(ctx, "mine.get", value.NewArgs(q.Target, q.Function, q.Kind))
}

type everyone struct {
	// Target picks the hosts.
	Target any `arg:"tgt" default:"*"`
	// Kind is the kind of target.
	Kind string `arg:"tgt_type" default:"glob"`
}

// status lists the hosts that answer under `up`, and the others under `down`.
func status(ctx context.Context, job *engine.Job, e everyone) (*value.Dict, error) {
	results, err := Targeting{Target: e.Target, Kind: e.Kind}.run(ctx, job, fleet.Call{Function: "test.ping"})
	ids := map[bool][]string{}
	for _, result := range results {
		ids[result.Failed()] = append(ids[result.Failed()], result.Host)
	}
	return value.NewDict("up", ids[false], "down", ids[true]), err
}

// up lists the hosts that answer.
func up(ctx context.Context, job *engine.Job, e everyone) (any, error) {
	both, err := status(ctx, job, e)
	return both.Get("up"), err
}

// down lists the hosts that do not answer.
func down(ctx context.Context, job *engine.Job, e everyone) (any, error) {
	both, err := status(ctx, job, e)
	return both.Get("down"), err
}

// callHere calls one of a host's functions on the controller.
func callHere(ctx context.Context, job *engine.Job, a struct {
	// Function is the function's name.
	Function string `arg:"fun,required"`
	// Args are its arguments.
	Args []any `arg:"*"`
	// Kwargs are its named arguments.
	Kwargs *value.Dict `arg:"**"`
},
) (engine.Return, error) {
	return runHere(ctx, job, a.Function, value.Args{Positional: a.Args, Named: a.Kwargs})
}

// callRunner calls a runner function. Pillar can call mine.get with it, and no other.
func callRunner(ctx context.Context, job *engine.Job, c fleet.RunnerCall) (engine.Return, error) {
	return runRunner(ctx, job, c.Name, c.Args())
}

// updateMine has nothing to do, since hosts are asked afresh in every step.
func updateMine(context.Context, *engine.Job, everyone) (bool, error) { return true, nil }

// syncAll has nothing to do, since the tree's own code is read when it is used.
func syncAll(context.Context, *engine.Job, struct{}) (*value.Dict, error) {
	return value.NewDict(), nil
}

// sleep waits.
func sleep(ctx context.Context, job *engine.Job, a struct {
	// Seconds is for how long.
	Seconds float64 `arg:"s_time" default:"10"`
},
) (bool, error) {
	return true, pause(ctx, job, time.Duration(a.Seconds*float64(time.Second)))
}

// echoArguments returns its arguments.
func echoArguments(_ context.Context, _ *engine.Job, a struct {
	// Args come back under `args`.
	Args []any `arg:"*"`
	// Kwargs come back under `kwargs`.
	Kwargs *value.Dict `arg:"**"`
},
) (*value.Dict, error) {
	return value.NewDict("args", a.Args, "kwargs", a.Kwargs), nil
}
