package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/files"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/custom"
)

// view is the roster and the trees at one moment: a run, or a step of an orchestration.
// Each file is read, and each peer asked, once in it.
type view struct {
	fleet     *Fleet
	inventory *roster.Inventory
	local     bool // as under salt-call
	adding    bool // the selected host goes into the roster once it has been reached
	// id and kind, which is the roster's, let another hub make the same view.
	id, kind string
	// ownGrains are the keys that the roster sets for any host, and that no host may claim.
	ownGrains       *value.Set
	states, pillars *files.Tree
	visits          sync.Map // a host's ID to its func() peer
	published       sync.Map // a call on a host to its func() Result
}

// Selection is the hosts that a target picked.
type Selection struct {
	Hosts []roster.Host
	// LeftOut are the IDs of the hosts that the target may mean, but whose grains are not cached.
	LeftOut []string
	target  roster.Target
	view    *view
}

// Only returns a selection of some of the hosts.
func (s *Selection) Only(hosts []roster.Host) *Selection {
	return &Selection{Hosts: hosts, target: s.target, view: s.view}
}

func (f *Fleet) newView(inventory *roster.Inventory) *view {
	v := &view{id: rand.Text(), fleet: f, inventory: inventory, ownGrains: inventory.OwnGrains(f.Config)}
	keys := map[string]bool{}
	for _, host := range inventory.Hosts {
		keys[host.Fields.Text("priv")], keys[host.Fields.Text("ssh_gateway_key")] = true, true
	}
	v.states = files.New(f.Config.FileRoots, slices.Concat(privatePaths(f.Config), inventory.Files, slices.Collect(maps.Keys(keys)))...)
	v.states.Ignored = f.Config.Ignored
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
	if f.Hub != nil && kind == "hub" {
		kind = ""
	}
	if kind != "" && kind != cmp.Or(c.Options.Text("roster"), "flat") {
		c.Options = c.Options.Clone()
		c.Options.Set("roster", kind)
		c.Options.Delete("roster_file") // which is of the other kind
	}
	from, end, err := f.rosterSource(ctx, &c, target)
	defer end()
	if err != nil {
		return nil, err
	}
	inventory, err := roster.Load(ctx, from)
	if f.Hub != nil && errors.Is(err, fs.ErrNotExist) && cmp.Or(c.Options.Text("roster"), "flat") == "flat" && c.Options.Text("roster_file") == "" {
		inventory, err = &roster.Inventory{}, nil // a hub may have only enrolled hosts
	}
	if err != nil {
		return nil, err
	}
	if f.Hub != nil {
		return f.newHubView(inventory, kind), nil
	}
	return f.newView(inventory), nil
}

// rosterSource returns what a roster is read with, and the function that ends its use.
func (f *Fleet) rosterSource(ctx context.Context, c *config.Config, target roster.Target) (roster.Source, func(), error) {
	rendering := f.ownJob(files.New(c.FileRoots), f.ownOptions(), value.NewDict()).WithPillar(value.NewDict())
	loader, err := custom.Attach(ctx, rendering, rendering.Files)
	if err != nil {
		return roster.Source{}, rendering.End, err
	}
	renderer, err := rendering.Renderer(ctx)
	return roster.Source{Config: c, Renderer: renderer, Python: loader, Log: f.Log, Target: target}, rendering.End, err
}

// Local selects this machine, as a host that has the whole configuration, as under salt-call.
func (f *Fleet) Local() (*Selection, error) {
	id, err := f.ownID()
	hosts := []roster.Host{{ID: id, Fields: value.NewDict("type", "local", "minion_opts", f.Config.Options)}}
	v := f.newView(&roster.Inventory{Hosts: hosts})
	v.local = true
	return &Selection{Hosts: hosts, target: roster.Target{Expr: id}, view: v}, err
}
