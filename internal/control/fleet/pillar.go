package fleet

import (
	"context"
	"fmt"

	"github.com/pinch/pinch/internal/control/roster"

	"github.com/pinch/pinch/internal/control/pillar"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/custom"
	"github.com/pinch/pinch/internal/wire"
)

// maxSecrets bounds the bytes that a host can have masked by asking for pillar again and again, with new inline values.
const maxSecrets = 4 << 20

// servePillar answers a host's request for its pillar.
func (j *job) servePillar(ctx context.Context, peer wire.Peer, request wire.PillarRequest) (wire.Value, error) {
	if j.secrets.exceed(maxSecrets) {
		return wire.Value{}, fmt.Errorf("this job has had over %d MiB of secrets, so its pillar is not compiled again", maxSecrets>>20)
	}
	grains := j.trustedGrains(j.host, request, func(name string) (any, error) {
		grain, err := wire.ReadGrain.Call(ctx, peer, name)
		return grain.Any, err
	})
	data, err := j.compilePillar(ctx, grains, engine.PillarRequest{
		Env: request.Env, PillarEnv: request.PillarEnv, Encoding: request.Encoding, Override: request.Override.Dict(),
	}, services{j.Ask})
	if j.call.onPillar != nil {
		j.call.onPillar(request, data)
	}
	return wire.Value{Any: data}, err
}

func (j *job) compilePillar(ctx context.Context, grains *value.Dict, request engine.PillarRequest, asked services) (*value.Dict, error) {
	compiled, err := j.renderPillar(ctx, grains, request, asked)
	for _, fault := range compiled.Faults {
		j.log.Error("pillar: " + fault.Error())
	}
	if compiled.Data.Has("_errors") {
		j.faulty.Store(true)
	}
	return compiled.Data, err
}

func (j *job) renderPillar(ctx context.Context, grains *value.Dict, request engine.PillarRequest, asked services) (pillar.Result, error) {
	f := j.fleet
	opts := f.ownOptions()
	opts.Set("id", j.host.ID)
	opts.Set("pinch_host_pillar", value.DeepCopy(j.host.Fields.Dict("pillar")))
	if !j.call.answering { // or a host could have any ciphertext decrypted, by publishing it
		opts.Set("pinch_operator_pillar", j.call.Args.Named.Dict("pillar"))
	}
	for _, name := range []string{"saltenv", "pillarenv"} {
		if chosen := j.host.Fields.Dict("minion_opts").Get(name); chosen != nil {
			opts.Set(name, chosen)
		}
	}
	compiling := f.ownJob(j.pillars, opts, grains)
	compiling.Log, compiling.Controller = j.log, services{j.Ask} // for the extra modules
	defer compiling.End()
	opts.Set(custom.ExtraOption, f.extras != nil)
	if _, err := custom.Attach(ctx, compiling, j.states); err != nil {
		return pillar.Result{}, err
	}
	compiling.Controller = asked
	compiled, err := pillar.Compile(ctx, compiling, request)
	j.secrets.add(compiled.Secrets)
	return compiled, err
}

// claims returns a host's grains less every key that is the roster's to give.
func (v *view) claims(grains *value.Dict) *value.Dict {
	grains = grains.Clone()
	for _, key := range v.ownGrains.Items() {
		grains.Delete(key)
	}
	return grains
}

// trustedGrains returns a host's claims under the grains that the roster gives it.
func (v *view) trustedGrains(host roster.Host, request wire.PillarRequest, readSlow func(name string) (any, error)) *value.Dict {
	grains := request.Grains.Dict().Clone()
	for _, name := range request.SlowGrains {
		grains.SetLazy(name, func() any {
			grain, err := readSlow(name)
			if err != nil {
				v.fleet.Log.Error(fmt.Sprintf("reading the grain '%s': %v", name, err), "host", host.ID)
			}
			return grain
		})
	}
	grains = v.claims(grains)
	grains.Update(value.DeepCopy(v.fleet.hostOptions(host).Dict("grains")))
	grains.Set("id", host.ID)
	return grains
}
