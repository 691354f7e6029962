package pinch

import (
	"context"
	"iter"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/lang/value"
)

// onHub is a selection that a hub made, with the option roster: hub.
type onHub struct {
	hub    hubclient.Hub
	target roster.Target
	hosts  []string
}

func selectOnHub(ctx context.Context, f *fleet.Fleet, target roster.Target) (*Selection, error) {
	target.Refresh, target.Delimiter = value.Truth(f.Config.Options.Get("refresh_cache")), f.Config.Options.Text("delimiter")
	hub, err := hubclient.Open(f.Config)
	if err != nil {
		return nil, err
	}
	hosts, err := hub.Select(ctx, target)
	if err != nil {
		return nil, err
	}
	return &Selection{fleet: f, onHub: &onHub{hub, target, hosts}}, nil
}

// results runs a call here, or on the hub that made the selection.
func (s *Selection) results(ctx context.Context, call fleet.Call) (iter.Seq[fleet.Result], error) {
	if s.onHub == nil {
		return s.fleet.Run(ctx, s.picked, call), nil
	}
	request, err := hubclient.NewRequest(ctx, s.fleet, call)
	request.Target, request.Only = s.onHub.target, s.onHub.hosts
	return hubclient.Results(ctx, s.onHub.hub, s.fleet, request, call.Progress), err
}
