// Package lint finds the faults in hosts' highstates without reaching the hosts.
//
// Where a file needs something that only the live host knows, that is a finding of its own. The file is then
// rendered again with None in its place, and is doubtful: only what it spells out is still held against it.
package lint

import (
	"context"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/match"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/custom"
)

// Options say what to check.
type Options struct {
	// Grains are laid over the cached ones.
	Grains Grains
	// SLS, if it names any files, replaces the top file.
	SLS []string
}

// Check lints each of the hosts. An error is a fault in the configuration, not in the trees.
func Check(ctx context.Context, picked *fleet.Selection, options Options) (*Report, error) {
	own, err := picked.CustomCode(ctx)
	if err != nil {
		return nil, err
	}
	outcomes := make([]outcome, len(picked.Hosts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, host := range picked.Hosts {
		group.Go(func() error {
			model, err := picked.Model(ctx, host, options.Grains.of(host.ID))
			if err == nil {
				c := newChecker(model, own)
				err = c.run(ctx, options.SLS)
				outcomes[i] = c.outcome
			}
			if err != nil {
				return fmt.Errorf("the host '%s': %w", host.ID, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	report := &Report{}
	for i, host := range picked.Hosts {
		report.add(host.ID, outcomes[i])
	}
	report.sort()
	return report, nil
}

// checker lints one host.
type checker struct {
	*fleet.Model
	job     *engine.Job // can call pure functions alone
	custom  custom.Outline
	offline *offline
	// sources holds the SLS files that were read.
	sources map[string]*sls
	unseen  []*sls // those whose states on the live host may be others
	// openEnded is set when the host may have more SLS files than were found, and vaguePillar likewise for pillar.
	openEnded, vaguePillar bool
	accumulated            map[string]*value.Dict
	outcome
}

// outcome is all that is kept of a host.
type outcome struct {
	states   int
	findings []Finding
}

func newChecker(model *fleet.Model, own custom.Outline) *checker {
	c := &checker{Model: model, custom: own, offline: newOffline(model.Job.Grains), sources: map[string]*sls{}}
	c.job = c.offline.confine(model.Job)
	return c
}

func (c *checker) run(ctx context.Context, only []string) error {
	defer c.job.End()
	pillar, err := c.checkPillar(ctx)
	if err != nil {
		return err
	}
	c.job = c.job.WithPillar(pillar)
	c.job.Controller = c.offline.controller(pillar)
	compiler := &compile.Compiler{Library: compile.NewLibrary(c.job.Files), Renderer: c, Opts: c.job.Opts}
	matches := compile.Matches{{Env: c.job.Env(), Names: only}}
	if len(only) == 0 {
		matches = c.matchTop(ctx, compiler, pillar)
	}
	high, err := compiler.Render(ctx, matches)
	c.findUnseen(ctx, compiler.Library)
	c.reportCompiled(kindStructure, err)
	chunks, faults := high.Survey(c.job.Opts)
	c.reportCompiled(kindStructure, faults)
	c.reportCompiled(kindCycle, compile.NewGraph(chunks, c.job.Opts).Faults())
	c.accumulated = accumulated(chunks)
	for _, chunk := range chunks {
		c.checkState(ctx, chunk)
	}
	c.states = len(chunks)
	return context.Cause(ctx)
}

func (c *checker) matchTop(ctx context.Context, compiler *compile.Compiler, pillar *value.Dict) compile.Matches {
	top := source.Pos{File: c.job.Opts.Text("state_top")}
	host := match.Host{ID: c.job.ID(), Grains: c.job.Grains, Pillar: pillar, Nodegroups: c.job.Opts.Dict("nodegroups")}
	c.offline.guess()
	matches, err := compiler.Matches(ctx, host, func(err error) { c.report(Warning, kindStructure, err) })
	needs := c.offline.needs
	if value.Truth(c.job.Opts.Get("master_tops")) {
		needs = append(needs, need("master_tops, which lint does not run"))
	}
	for _, needed := range needs {
		c.report(Unknown, kindLive, source.Errorf(top, "which SLS files the host gets depends on %s", needed))
	}
	c.openEnded = len(needs) > 0 || len(c.sources) > 0
	c.reportCompiled(kindStructure, err)
	if err == nil && len(matches) == 0 && !c.openEnded {
		c.report(Warning, kindStructure, source.Errorf(top, "no top file gives the host any states, so a highstate would fail"))
	}
	return matches
}
