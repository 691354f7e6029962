// Package fleet runs jobs on many hosts, and answers what they ask meanwhile.
package fleet

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/pinch/pinch/internal/control/jobs"
	"github.com/pinch/pinch/internal/control/seen"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/extras"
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
	// Show, if set, shows a recorded log line whatever its level.
	Show func(slog.Level, string)
	// Ask puts a question to the operator. It is nil when there is no terminal.
	Ask func(question string, secret bool) (string, error)
	// Stopping, once closed, lets each host finish the state that it is on, and starts nothing more.
	Stopping <-chan struct{}
	// Roster, if set, maps IDs to fields, and stands in for the configured roster.
	Roster *value.Dict
	// Hub is set for a fleet that runs within one.
	Hub Hub
}

// Fleet is a Salt folder and its hosts, for the length of one run.
type Fleet struct {
	Options
	Config *config.Config
	Jobs   jobs.Store

	maxProcs  int
	registry  func() *engine.Registry
	stages    map[string]render.Stage
	templates render.Cache
	tops      tops.Tops
	extras    func() (*value.Dict, error) // nil unless some are named
	dialer    *transport.Dialer
	seen      seen.Store
	pool      pool
	bulletin  bulletin
	// visiting bounds the peers that are being asked, apart from the hosts that ask.
	visiting chan struct{}
	// operatorView answers the controller's own mine.get, until a step or a call may have changed the hosts.
	operatorView atomic.Pointer[view]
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
	f := &Fleet{Options: options, Config: c, maxProcs: settings.MaxProcs}
	f.registry = sync.OnceValue(func() *engine.Registry { return modules.Registry().With(pillarRunner()) })
	f.pool.leases = map[string]*lease{}
	f.seen, f.visiting = seen.Open(c.CacheDir), make(chan struct{}, max(f.maxProcs, 25))
	f.stages = pillar.Stages(f.ownOptions())
	if f.tops, err = tops.New(c); err != nil {
		return nil, err
	}
	if names, err := extras.Names(c); err != nil {
		return nil, err
	} else if len(names) > 0 {
		f.extras = sync.OnceValues(func() (*value.Dict, error) { return extras.Read(context.WithoutCancel(ctx), c, names, f.Log) })
	}
	if f.Jobs, err = jobs.NewStore(c); err != nil {
		return nil, err
	}
	f.dialer, err = newDialer(c, options)
	return f, err
}

// Close ends every connection.
func (f *Fleet) Close() {
	f.pool.close()
	_ = f.dialer.Close() // every result is in by now
}

// Describe returns the fields that a host would be reached with, with secrets masked.
func (f *Fleet) Describe(ctx context.Context, host roster.Host) (*value.Dict, error) {
	return f.dialer.Resolve(ctx, host)
}
