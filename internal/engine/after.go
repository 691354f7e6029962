package engine

import (
	"context"
	"fmt"

	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/value"
)

// reload refreshes what a state asks for, for the states after it. A failure leaves the old data in place.
func (r *run) reload(ctx context.Context, n *node) {
	asks := func(arg string) bool { return value.Truth(n.Args.Get(arg)) }
	if asks("reload_grains") && r.job.CollectGrains != nil {
		if grains, err := r.job.CollectGrains(ctx); err != nil {
			r.job.Log.Error("reload_grains: " + err.Error())
		} else {
			*r.job.Grains = *grains // in place, so that the next pillar sees them too
		}
	}
	if asks("reload_pillar") {
		if pillar, err := r.job.Controller.Pillar(ctx, r.Pillar); err != nil {
			r.job.Log.Error("reload_pillar: " + err.Error())
		} else if pillar.Has("_errors") {
			r.job.Log.Error("reload_pillar: " + lines(value.Strings(listed(pillar.Get("_errors")))...))
		} else {
			r.job = r.job.WithPillar(pillar)
		}
	}
	// Built-in modules look at the host afresh, so only custom ones have anything to reload.
	const refresh = "saltutil.refresh_modules"
	installs := n.Module == "pkg" || n.Module == "pip" // perhaps a library that a module was waiting for
	if (asks("force_reload_modules") || (asks("reload_modules") || installs) && n.result.changed()) && r.job.Has(ctx, refresh) {
		notify(ctx, r.job, refresh, value.Args{})
	}
}

// fireEvent sends a state's result as an event, if it has fire_event.
func fireEvent(ctx context.Context, job *Job, chunk *compile.Chunk, entry *value.Dict) {
	setting := chunk.Args.Get("fire_event")
	if !value.Truth(setting) {
		return
	}
	suffix, named := setting.(string)
	if !named {
		suffix = entry.Text("name")
	}
	tag := fmt.Sprintf("salt/state_result/%s/%s/%s", job.Opts.Text("jid"), job.ID(), suffix)
	notify(ctx, job, "event.send", value.NewArgs(tag, value.NewDict("ret", value.DeepCopy(entry))))
}

// notify calls a function whose failure is not the state's.
func notify(ctx context.Context, job *Job, function string, args value.Args) {
	if _, err := job.Call(ctx, function, args); err != nil {
		job.Log.Warn(err.Error())
	}
}
