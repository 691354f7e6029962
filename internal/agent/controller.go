package agent

import (
	"context"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/wire"
)

// controller is a job's engine.Controller, across the tunnel.
type controller struct {
	peer wire.Peer
	job  *engine.Job
	// asking holds a place for each open question.
	asking chan struct{}
}

// maxQuestions leaves the controller room to serve this host while it waits on it for an answer.
const maxQuestions = 3

// splitGrains returns the grains that are quick to read, and the names of the others.
func splitGrains(grains *value.Dict) (quick *value.Dict, slow []string) {
	quick = grains.Clone()
	for _, name := range quick.Names() {
		if quick.IsLazy(name) {
			slow = append(slow, name)
			quick.Delete(name)
		}
	}
	return quick, slow
}

func (c controller) Pillar(ctx context.Context, request engine.PillarRequest) (*value.Dict, error) {
	quick, slow := splitGrains(c.job.Grains)
	pillar, err := wire.CompilePillar.Call(ctx, c.peer, wire.PillarRequest{
		Env: request.Env, PillarEnv: request.PillarEnv, Encoding: request.Encoding,
		Override: wire.Value{Any: request.Override}, Grains: wire.Value{Any: quick}, SlowGrains: slow,
	})
	for _, v := range pillar.Dict().All() {
		markOrdered(v)
	}
	return pillar.Dict(), err
}

// markOrdered restores what the tunnel drops: the mappings of pillar files are Ordered.
func markOrdered(v any) {
	items, _ := value.Items(v)
	for _, item := range items {
		markOrdered(item)
	}
	if dict, ok := v.(*value.Dict); ok {
		dict.Ordered = true
		for _, item := range dict.All() {
			markOrdered(item)
		}
	}
}

func (c controller) Ask(ctx context.Context, service string, args value.Args) (any, error) {
	c.asking <- struct{}{}
	defer func() { <-c.asking }()
	answer, err := wire.AskService.Call(ctx, c.peer, wire.Question{Service: service, Args: wire.PackArgs(args)})
	return answer.Any, err
}
