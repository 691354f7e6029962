package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/pinch/pinch/internal/control/files"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/control/transport"
	"github.com/pinch/pinch/internal/lang/value"
)

// view is the roster and the trees at one moment: a run, or a step of an orchestration.
// Each file is read, and each peer asked, once in it.
type view struct {
	fleet     *Fleet
	inventory *roster.Inventory
	local     bool // as under salt-call
	// ownGrains are the keys that the roster sets for any host, and that no host may claim.
	ownGrains       *value.Set
	states, pillars *files.Tree
	visits          sync.Map // a host's ID to its func() peer
	published       sync.Map // a call on a host to its func() Result
}

// Selection is the hosts that a target picked.
type Selection struct {
	Hosts  []roster.Host
	target roster.Target
	view   *view
}

// Only returns a selection of some of the hosts.
func (s *Selection) Only(hosts []roster.Host) *Selection {
	return &Selection{Hosts: hosts, target: s.target, view: s.view}
}

func (f *Fleet) newView(inventory *roster.Inventory) *view {
	v := &view{fleet: f, inventory: inventory, ownGrains: value.NewSet(f.Config.HostOptions().Dict("grains").Keys()...)}
	keys := map[string]bool{}
	for _, host := range inventory.Hosts {
		for _, key := range host.Grains().Keys() {
			v.ownGrains.Add(key)
		}
		keys[host.Fields.Text("priv")] = true
	}
	v.states = files.New(f.Config.FileRoots, slices.Concat(privatePaths(f.Config), inventory.Files, slices.Collect(maps.Keys(keys)))...)
	v.pillars = files.New(f.Config.PillarRoots)
	return v
}

// loadView reads a kind of roster, by default the configured one.
func (f *Fleet) loadView(ctx context.Context, kind string, target roster.Target) (*view, error) {
	if f.Roster != nil && kind == "" {
		inventory, err := roster.Given(f.Config, f.Roster)
		if err != nil {
			return nil, err
		}
		return f.newView(inventory), nil
	}
	c := *f.Config
	if kind != "" && kind != cmp.Or(c.Options.Text("roster"), "flat") {
		c.Options = c.Options.Clone()
		c.Options.Set("roster", kind)
		c.Options.Delete("roster_file") // which is of the other kind
	}
	rendering := f.ownJob(files.New(c.FileRoots), f.ownOptions(), value.NewDict()).WithPillar(value.NewDict())
	defer rendering.End()
	renderer, err := rendering.Renderer(ctx)
	if err != nil {
		return nil, err
	}
	inventory, err := roster.Load(ctx, roster.Source{Config: &c, Renderer: renderer, Log: f.Log, Target: target})
	if err != nil {
		return nil, err
	}
	return f.newView(inventory), nil
}

// Select reads the roster, and returns the hosts that the target picks. It reaches none of them.
func (f *Fleet) Select(ctx context.Context, target roster.Target) (*Selection, error) {
	v, err := f.loadView(ctx, "", target)
	if target.OneOff() && errors.Is(err, fs.ErrNotExist) {
		v, err = f.newView(&roster.Inventory{}), nil
	}
	if err != nil {
		return nil, err
	}
	return v.pick(target)
}

// SelectLive is Select for a kind of roster, and asks the hosts for any grains or pillar that the target needs.
func (f *Fleet) SelectLive(ctx context.Context, target roster.Target, kind string, preview bool) (*Selection, error) {
	v, err := f.loadView(ctx, kind, target)
	if err != nil {
		return nil, err
	}
	if !v.needsFacts(target.Kind, target.Expr) {
		return v.pick(target)
	}
	var hosts []roster.Host
	for _, host := range v.inventory.Hosts {
		v.visit(ctx, host, preview) // all at once
	}
	for _, host := range v.inventory.Hosts {
		picked, err := v.matches(ctx, host, target.Kind, target.Expr, preview)
		if err != nil {
			// Leaving it out would pass for success on a host that may well be meant.
			return nil, fmt.Errorf("matching '%s' against %s: %w", target.Expr, host.ID, err)
		}
		if picked {
			hosts = append(hosts, host)
		}
	}
	if len(hosts) == 0 {
		return nil, fmt.Errorf("the target '%s' %w", target.Expr, roster.ErrNoMatch)
	}
	return &Selection{Hosts: hosts, target: target, view: v}, nil
}

func (v *view) pick(target roster.Target) (*Selection, error) {
	f := v.fleet
	hosts, err := v.inventory.Match(target, f.Log)
	if err != nil && target.OneOff() {
		hosts = make([]roster.Host, 1)
		hosts[0], err = roster.OneOffHost(f.Config, target)
	}
	if err != nil {
		return nil, err
	}
	for _, host := range hosts {
		for _, warning := range transport.Unknown(host.Fields) {
			f.Log.Warn(warning, "host", host.ID)
		}
	}
	return &Selection{Hosts: hosts, target: target, view: v}, nil
}

// Local selects this machine, as a host that has the whole configuration, as under salt-call.
func (f *Fleet) Local() (*Selection, error) {
	id, err := f.ownID()
	hosts := []roster.Host{{ID: id, Fields: value.NewDict("type", "local", "minion_opts", f.Config.Options)}}
	v := f.newView(&roster.Inventory{Hosts: hosts})
	v.local = true
	return &Selection{Hosts: hosts, target: roster.Target{Expr: id}, view: v}, err
}
