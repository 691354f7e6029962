// Package fleet runs jobs on many hosts, and answers what they ask meanwhile.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/files"
	"github.com/pinch/pinch/internal/control/gitfs"
	"github.com/pinch/pinch/internal/control/pillar"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/control/tops"
	"github.com/pinch/pinch/internal/control/transport"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules"
)

// Options are how a fleet deals with its operator.
type Options struct {
	Log *slog.Logger
	// Ask puts a question to the operator. It is nil when there is no terminal.
	Ask func(question string, secret bool) (string, error)
	// Stopping, once closed, lets each host finish the state that it is on, and starts nothing more.
	Stopping <-chan struct{}
}

// Fleet is a Salt folder and its hosts, for the length of one run: it reads each file of the tree once.
type Fleet struct {
	Options
	Config *config.Config

	maxProcs  int
	registry  *engine.Registry
	stages    map[string]render.Stage
	templates render.Cache
	tops      tops.Tops
	dialer    *transport.Dialer
	inventory *roster.Inventory
	// ownGrains are the keys that the roster sets for any host, and that no host may claim.
	ownGrains       *value.Set
	states, pillars *files.Tree
}

// Open prepares a run. Select or Local then gives its hosts.
func Open(ctx context.Context, c *config.Config, options Options) (*Fleet, error) {
	settings, err := config.Settings[struct {
		MaxProcs int `arg:"ssh_max_procs" default:"25"`
	}](c)
	if err != nil {
		return nil, err
	}
	if settings.MaxProcs < 1 {
		return nil, fmt.Errorf("--max-procs must be at least 1, not %d", settings.MaxProcs)
	}
	if err := checkRoots(c); err != nil {
		return nil, err
	}
	if c, err = gitfs.Apply(ctx, c, options.Log); err != nil {
		return nil, err
	}
	f := &Fleet{Options: options, Config: c, maxProcs: settings.MaxProcs, registry: modules.Registry(), pillars: files.New(c.PillarRoots)}
	f.stages = pillar.Stages(f.ownOptions())
	if f.tops, err = tops.New(c); err != nil {
		return nil, err
	}
	f.adopt(&roster.Inventory{})
	f.dialer, err = newDialer(c, options)
	return f, err
}

// Close ends the connections that hosts shared.
func (f *Fleet) Close() { _ = f.dialer.Close() }

// Select reads the roster, and returns the hosts that the target picks.
func (f *Fleet) Select(ctx context.Context, target roster.Target) ([]roster.Host, error) {
	renderer, err := f.ownJob(f.states, f.ownOptions(), value.NewDict()).WithPillar(value.NewDict()).Renderer(ctx)
	if err != nil {
		return nil, err
	}
	inventory, err := roster.Load(ctx, roster.Source{Config: f.Config, Renderer: renderer, Log: f.Log})
	if target.OneOff() && errors.Is(err, fs.ErrNotExist) {
		inventory, err = &roster.Inventory{}, nil
	}
	if err != nil {
		return nil, err
	}
	f.adopt(inventory)
	hosts, err := inventory.Match(target, f.Log)
	if err != nil && target.OneOff() {
		host, err := roster.OneOffHost(f.Config, target)
		return []roster.Host{host}, err
	}
	for _, host := range hosts {
		for _, warning := range transport.Unknown(host.Fields) {
			f.Log.Warn(warning, "host", host.ID)
		}
	}
	return hosts, err
}

// Local returns this machine as a host that has the whole configuration, as under salt-call.
func (f *Fleet) Local() (roster.Host, error) {
	id := f.Config.Options.Text("id")
	if id == "" {
		var err error
		if id, err = os.Hostname(); err != nil {
			return roster.Host{}, fmt.Errorf("this machine has no name (%w): give it one with --id", err)
		}
	}
	return roster.Host{ID: id, Fields: value.NewDict("type", "local", "minion_opts", f.Config.Options)}, nil
}

// Describe returns the fields that a host would be reached with, with secrets masked.
func (f *Fleet) Describe(ctx context.Context, host roster.Host) (*value.Dict, error) {
	return f.dialer.Resolve(ctx, host)
}

// adopt takes note of what an inventory makes private.
func (f *Fleet) adopt(inventory *roster.Inventory) {
	f.inventory = inventory
	f.ownGrains = value.NewSet(f.Config.HostOptions().Dict("grains").Keys()...)
	keys := map[string]bool{}
	for _, host := range inventory.Hosts {
		for _, key := range host.Grains().Keys() {
			f.ownGrains.Add(key)
		}
		keys[host.Fields.Text("priv")] = true
	}
	private := slices.Concat(privatePaths(f.Config), inventory.Files)
	for key := range keys {
		private = append(private, key)
	}
	f.states = files.New(f.Config.FileRoots, private...)
}

// privatePaths lists what no host is served, even from inside a root.
func privatePaths(c *config.Config) []string {
	paths := slices.Concat(c.PillarRoots.Dirs(), c.Files, c.Private, pillar.PrivatePaths(c), []string{c.Dir, c.PKIDir, c.CacheDir, c.Path("~/.ssh"), c.Path("~/.gnupg")})
	// These matter when the configuration folder is itself a root.
	for _, name := range []string{"master.d", "minion", "minion.d", "roster", "roster.d", "pki", "gpgkeys"} {
		paths = append(paths, filepath.Join(c.Dir, name))
	}
	for _, option := range []string{"gpg_keydir", "ssh_priv", "ssh_log_file", "roster_file"} {
		if path := c.Options.Text(option); path != "" {
			paths = append(paths, c.Path(path))
		}
	}
	return paths
}

func checkRoots(c *config.Config) error {
	for _, states := range c.FileRoots {
		for _, pillar := range c.PillarRoots {
			a, errA := os.Stat(states.Dir)
			b, errB := os.Stat(pillar.Dir)
			if errA == nil && errB == nil && os.SameFile(a, b) {
				return fmt.Errorf("%s is in both file_roots and pillar_roots, so every host could read every other's pillar: move the pillar to a folder of its own", states.Dir)
			}
		}
	}
	return nil
}
