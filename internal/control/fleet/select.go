package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/control/transport"
	"github.com/pinch/pinch/internal/lang/value"
)

// learner finds out what a target needs to know of some hosts, beyond the roster.
type learner = func(context.Context, []roster.Host) ([]roster.Facts, error)

// Select reads the roster, and returns the hosts that the target picks. It reaches hosts only for --refresh.
func (f *Fleet) Select(ctx context.Context, target roster.Target) (*Selection, error) {
	options := f.Config.Options
	adding := value.Truth(options.Get("ssh_update_roster")) && target.IsAddress()
	if kind := cmp.Or(options.Text("roster"), "flat"); adding && kind != "flat" {
		return nil, fmt.Errorf("--update-roster adds to the flat roster, and this one is %s", kind)
	}
	direct := target.OneOff() || adding
	v, err := f.loadView(ctx, "", target)
	if direct && errors.Is(err, fs.ErrNotExist) {
		v, err = f.newView(&roster.Inventory{}), nil
	}
	if err != nil {
		return nil, err
	}
	learn := v.remembered
	if f.Hub != nil {
		learn = v.current
	}
	if value.Truth(options.Get("refresh_cache")) || target.Refresh {
		learn = v.refreshed
	}
	picked, err := v.pick(ctx, target, learn)
	if direct && errors.Is(err, roster.ErrNoMatch) {
		host, err := v.inventory.OneOffHost(f.Config, target)
		if err != nil {
			return nil, err
		}
		v.adding = adding
		return v.selection(target, []roster.Host{host}), nil
	}
	return picked, err
}

// SelectLive is Select for a kind of roster, and asks the hosts for any grains or pillar that the target needs.
func (f *Fleet) SelectLive(ctx context.Context, target roster.Target, kind string, preview bool) (*Selection, error) {
	v, err := f.loadView(ctx, kind, target)
	if err != nil {
		return nil, err
	}
	return v.pick(ctx, target, func(ctx context.Context, hosts []roster.Host) ([]roster.Facts, error) {
		for _, host := range hosts {
			v.visit(ctx, host, preview) // all at once
		}
		facts := make([]roster.Facts, len(hosts))
		for i, host := range hosts {
			p := v.visit(ctx, host, preview)()
			if p.err != nil {
				// Leaving it out would pass for success on a host that may well be meant.
				return nil, fmt.Errorf("asking %s: %w", host.ID, p.err)
			}
			facts[i] = roster.Facts{Grains: p.grains, Pillar: p.pillar}
		}
		return facts, nil
	})
}

func (v *view) pick(ctx context.Context, target roster.Target, learn learner) (*Selection, error) {
	hosts, leftOut, err := roster.Picker{Config: v.fleet.Config, Log: v.fleet.Log, Learn: learn}.Pick(ctx, v.inventory, target)
	if err != nil {
		return nil, err
	}
	picked := v.selection(target, hosts)
	picked.LeftOut = leftOut
	return picked, nil
}

func (v *view) selection(target roster.Target, hosts []roster.Host) *Selection {
	for _, host := range hosts {
		for _, warning := range transport.Unknown(host.Fields) {
			v.fleet.Log.Warn(warning, "host", host.ID)
		}
	}
	return &Selection{Hosts: hosts, target: target, view: v}
}

// remembered returns the grains that hosts claimed in earlier runs.
func (v *view) remembered(_ context.Context, hosts []roster.Host) ([]roster.Facts, error) {
	facts := make([]roster.Facts, len(hosts))
	for i, host := range hosts {
		known, err := v.fleet.seen.Load(host.ID)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if known.IsAt(host.Fields) {
			facts[i] = roster.Facts{Grains: known.Grains, Unread: known.Unread}
		}
	}
	return facts, nil
}

// refreshed asks hosts for all their grains, which also caches them. It bootstraps none, since none is picked yet.
func (v *view) refreshed(ctx context.Context, hosts []roster.Host) ([]roster.Facts, error) {
	results := map[string]Result{}
	for result := range v.fleet.Run(ctx, &Selection{Hosts: hosts, view: v}, Call{Function: "grains.items", Unrecorded: true, preview: true}) {
		results[result.Host] = result
	}
	facts := make([]roster.Facts, len(hosts))
	for i, host := range hosts {
		result := results[host.ID]
		if facts[i].Grains, _ = result.Value.(*value.Dict); result.Failed() {
			return nil, fmt.Errorf("asking %s for its grains: %s; those of the hosts that answered are cached, for a run without --refresh", host.ID, result.Why())
		}
	}
	return facts, nil
}

func (f *Fleet) addToRoster(ctx context.Context, host roster.Host) error {
	from, end, err := f.rosterSource(ctx, f.Config, roster.Target{})
	defer end()
	if err != nil {
		return err
	}
	return roster.Add(ctx, from, host)
}
