package fleet

import (
	"context"
	"errors"
	"fmt"

	"github.com/pinch/pinch/internal/control/pillar"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/wire"
)

// compilePillar answers a host's request for its pillar.
func (j *job) compilePillar(ctx context.Context, request wire.PillarRequest) (wire.Value, error) {
	f := j.fleet
	opts := f.ownOptions()
	opts.Set("id", j.host.ID)
	opts.Set("pinch_host_pillar", value.DeepCopy(j.host.Fields.Dict("pillar")))
	opts.Set("pinch_operator_pillar", j.call.Args.Named.Dict("pillar"))
	for _, name := range []string{"saltenv", "pillarenv"} {
		if chosen := j.host.Fields.Dict("minion_opts").Get(name); chosen != nil {
			opts.Set(name, chosen)
		}
	}
	compiling := f.ownJob(f.pillars, opts, j.trustedGrains(ctx, request))
	compiling.Log = j.log
	defer compiling.End()
	compiled, err := pillar.Compile(ctx, compiling, engine.PillarRequest{
		Env: request.Env, PillarEnv: request.PillarEnv, Encoding: request.Encoding, Override: request.Override.Dict(),
	})
	j.secrets.add(compiled.Secrets)
	for _, fault := range compiled.Faults {
		j.log.Error("pillar: " + fault.Error())
	}
	if compiled.Data.Has("_errors") {
		j.faulty.Store(true)
	}
	return wire.Value{Any: compiled.Data}, err
}

// trustedGrains returns the host's claims, less every key that is the roster's to give, under the roster's own.
func (j *job) trustedGrains(ctx context.Context, request wire.PillarRequest) *value.Dict {
	grains := request.Grains.Dict().Clone()
	for _, name := range request.SlowGrains {
		grains.SetLazy(name, func() any {
			grain, err := wire.ReadGrain.Call(ctx, j.peer, name)
			if err != nil {
				j.log.Error(fmt.Sprintf("reading the grain '%s': %v", name, err))
			}
			return grain.Any
		})
	}
	for _, key := range j.fleet.ownGrains.Items() {
		grains.Delete(key)
	}
	grains.Update(value.DeepCopy(j.fleet.hostOptions(j.host).Dict("grains")))
	grains.Set("id", j.host.ID)
	return grains
}

// answer serves a host's call of one of the controller's services.
func (j *job) answer(ctx context.Context, question wire.Question) (wire.Value, error) {
	if question.Service == "tops" {
		names, err := j.fleet.tops.For(ctx, j.host.ID)
		if err != nil {
			// The program's output may describe other hosts.
			j.log.Error("master_tops: " + err.Error())
			return wire.Value{}, errors.New("a program failed; the controller's log says why")
		}
		return wire.Value{Any: names}, nil
	}
	return wire.Value{}, fmt.Errorf("the controller has no service '%s'", question.Service)
}

// ownOptions returns a copy of the options for a job that runs on the controller.
func (f *Fleet) ownOptions() *value.Dict {
	opts := value.DeepCopy(f.Config.Options)
	opts.Set("pinch_base_dir", f.Config.BaseDir)
	opts.Set("config_dir", f.Config.Dir)
	return opts
}

// ownJob returns a job that runs on the controller, as pillar and rosters are rendered.
func (f *Fleet) ownJob(files tree.Files, opts, grains *value.Dict) *engine.Job {
	return engine.NewJob(engine.Job{
		Registry: f.registry, Files: files, Controller: noController{}, Log: f.Log, Opts: opts, Grains: grains, Stages: f.stages,
		Templates: &f.templates,
	})
}

// noController is the controller of a job that runs on the controller.
type noController struct{}

func (noController) Pillar(context.Context, engine.PillarRequest) (*value.Dict, error) {
	return nil, errors.New("pillar cannot be compiled from within pillar or a roster")
}

func (noController) Ask(_ context.Context, service string, _ value.Args) (any, error) {
	return nil, fmt.Errorf("%s cannot be called from pillar or a roster", service)
}
