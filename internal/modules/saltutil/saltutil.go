// Package saltutil answers the calls with which trees keep a minion up to date. Each job starts afresh, so they have nothing to copy.
package saltutil

import (
	"context"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// kinds are what a minion syncs.
const kinds = "beacons clouds engines executors grains log_handlers matchers modules output " +
	"pillar proxymodules renderers returners sdb serializers states thorium tops utils wrapper"

// Module returns the saltutil module.
func Module() engine.Module {
	module := engine.Module{
		Name:      "saltutil",
		Functions: []engine.Function{engine.Pure("sync_all", syncAll), engine.Pure("clear_cache", refresh)},
		States:    []engine.StateFunction{engine.State[Sync]("sync_all")},
	}
	for _, kind := range append(strings.Fields(kinds), "outputters") {
		module.Functions = append(module.Functions, engine.Pure("sync_"+kind, syncOne))
		module.States = append(module.States, engine.State[Sync]("sync_"+kind))
	}
	for _, kind := range []string{"beacons", "grains", "matchers", "modules", "pillar"} {
		module.Functions = append(module.Functions, engine.Pure("refresh_"+kind, refresh))
	}
	return module
}

type anyArgs struct {
	// Accepted, and without effect.
	Positional []any `arg:"*"`
	// Accepted, and without effect.
	Named *value.Dict `arg:"**"`
}

type syncArgs struct {
	// Saltenv lists environments whose custom modules the rest of the job may use.
	Saltenv []string `arg:"saltenv,csv"`
	anyArgs
}

func (a syncArgs) include(ctx context.Context, job *engine.Job) error {
	if job.Loader == nil {
		return nil
	}
	for _, env := range a.Saltenv {
		if err := job.Loader.Include(ctx, env); err != nil {
			return err
		}
	}
	return nil
}

// syncAll reports that nothing of any kind needed syncing.
func syncAll(ctx context.Context, job *engine.Job, args syncArgs) (*value.Dict, error) {
	synced := value.NewDict()
	for kind := range strings.FieldsSeq(kinds) {
		synced.Set(kind, value.NewList())
	}
	return synced, args.include(ctx, job)
}

// syncOne reports that nothing needed syncing.
func syncOne(ctx context.Context, job *engine.Job, args syncArgs) ([]string, error) {
	return nil, args.include(ctx, job)
}

// refresh has the tree's own modules loaded anew. Each job collects its grains and compiles its pillar anyway.
func refresh(_ context.Context, job *engine.Job, _ anyArgs) (bool, error) {
	if job.Loader != nil {
		job.Loader.Refresh()
	}
	return true, nil
}

// Sync succeeds without changes: a host keeps nothing that could be out of date.
type Sync struct {
	// Accepted, and without effect.
	Options *value.Dict `arg:"**"`
}

// Check implements engine.Checker.
func (Sync) Check(context.Context, *engine.Job) (engine.Plan, error) {
	return engine.Satisfied("There is nothing to sync"), nil
}
