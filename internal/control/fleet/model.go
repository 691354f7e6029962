package fleet

import (
	"context"
	"errors"
	"io/fs"

	"github.com/pinch/pinch/internal/agent"
	"github.com/pinch/pinch/internal/agent/grains"
	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/pillar"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/custom"
	"github.com/pinch/pinch/internal/wire"
)

// Model is a host as the controller knows it without reaching it.
type Model struct {
	Config *config.Config
	// Job has the host's options, files and known grains, and no Controller. Its functions would act on this machine.
	Job *engine.Job
	// Seen reports whether the grains include the host's own report.
	Seen bool

	job *job
}

// CustomCode outlines the modules that the hosts are served, without running any.
func (s *Selection) CustomCode(ctx context.Context) (_ custom.Outline, err error) {
	var extras *value.Dict
	if read := s.view.fleet.extras; read != nil {
		if extras, err = read(); err != nil {
			return custom.Outline{}, err
		}
	}
	return custom.ReadOutline(ctx, s.view.states, extras)
}

// Model lays given grains over those that a host last reported, and the roster's over both.
func (s *Selection) Model(ctx context.Context, host roster.Host, given *value.Dict) (*Model, error) {
	f := s.view.fleet
	cached, err := f.seen.Load(host.ID)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	opts := agent.WithDefaults(value.DeepCopy(f.hostOptions(host)))
	known := grains.Identity(opts)
	for _, layer := range []*value.Dict{cached.Grains, given, opts.Dict("grains")} {
		known.Update(layer)
	}
	known.Set("id", host.ID)
	return &Model{
		Config: f.Config, Seen: err == nil || given.Has("saltversion"), job: s.view.newJob(ctx, host, Call{}),
		Job: engine.NewJob(engine.Job{Registry: f.registry(), Files: s.view.states, Opts: opts, Grains: known, Templates: &f.templates}),
	}, nil
}

// Pillar compiles the host's pillar from the job's grains. Where it would ask other hosts, it calls ask.
func (m *Model) Pillar(ctx context.Context, ask func(context.Context, string, value.Args) (any, error)) (pillar.Result, error) {
	trusted := m.job.trustedGrains(m.job.host, wire.PillarRequest{Grains: wire.Value{Any: m.Job.Grains}}, nil)
	return m.job.renderPillar(ctx, trusted, engine.PillarRequest{}, services{ask})
}

// Claimable reports whether a grain is the host's own word when pillar is matched.
func (m *Model) Claimable(grain string) bool {
	return grain != "id" && !value.Contains(m.job.ownGrains.Items(), grain)
}

// Mask hides the secrets of the pillar in some text.
func (m *Model) Mask(text string) string { return m.job.secrets.text(text) }
