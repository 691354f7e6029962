package engine

import (
	"context"
	"slices"

	"github.com/pinch/pinch/internal/lang/compile"
)

// listening collects the states that react at the end of a run.
type listening struct {
	*run
	woken   map[*compile.Targets]bool
	byKey   map[string]bool
	waiting []listener
}

// listener is a reaction, or with a fault, the report of a listen that names nothing.
type listener struct {
	*node
	state   *compile.Chunk
	changed []*compile.Chunk
	fault   error
}

// runListeners gives each state whose `listen` saw a change one more turn. As in Salt, failhard does not prevent this.
func (r *run) runListeners(ctx context.Context) {
	l := listening{run: r, woken: map[*compile.Targets]bool{}, byKey: map[string]bool{}}
	changes := map[*compile.Targets][]*compile.Chunk{}
	changed := func(targets *compile.Targets) []*compile.Chunk {
		if _, known := changes[targets]; !known {
			changes[targets] = r.changedAmong(targets)
		}
		return changes[targets]
	}
	for _, chunk := range r.graph.Chunks {
		if !chunk.Args.Has("listen") && !chunk.Args.Has("listen_in") {
			continue
		}
		self := r.graph.Resolve(compile.Ref{Module: chunk.Module, Name: chunk.ID})
		for _, targets := range r.graph.Named(chunk, "listen") {
			if l.exists(chunk, "listen", targets) {
				l.wake(self, changed(targets))
			}
		}
		for _, targets := range r.graph.Named(chunk, "listen_in") {
			if len(changed(self)) > 0 && l.exists(chunk, "listen_in", targets) {
				l.wake(targets, changed(self))
			}
		}
	}
	r.failhard = false
	l.runAll(ctx)
}

// changedAmong counts the changes of failed states too.
func (r *run) changedAmong(targets *compile.Targets) (changed []*compile.Chunk) {
	for _, index := range targets.Indexes {
		if n := r.nodes[index]; n.started && n.result.changed() {
			changed = append(changed, n.Chunk)
		}
	}
	return changed
}

// exists reports targets that are missing, except a bare name, which Salt lets pass.
func (l *listening) exists(chunk *compile.Chunk, arg string, targets *compile.Targets) bool {
	if ref := targets.Ref; len(targets.Indexes) == 0 && !ref.Bare() {
		const pseudo = "Listen_Error"
		report := &compile.Chunk{Module: pseudo, Function: pseudo, ID: "listen_" + ref.Name, Name: "listen_" + ref.Module, SLS: chunk.SLS}
		l.add(listener{node: &node{Chunk: report}, fault: l.graph.NotFound(chunk, arg, ref)})
	}
	return len(targets.Indexes) > 0
}

func (l *listening) wake(targets *compile.Targets, changed []*compile.Chunk) {
	if len(changed) == 0 || l.woken[targets] {
		return
	}
	l.woken[targets] = true
	for _, index := range targets.Indexes {
		state := l.graph.Chunks[index]
		renamed := *state
		renamed.ID, renamed.Function = "listener_"+state.ID, "mod_watch"
		l.add(listener{node: &node{Chunk: &renamed}, state: state, changed: changed})
	}
}

func (l *listening) add(next listener) {
	if !l.byKey[next.Key()] {
		l.byKey[next.Key()] = true
		l.waiting, l.nodes = append(l.waiting, next), append(l.nodes, next.node)
	}
}

func (l *listening) runAll(ctx context.Context) {
	reactions := slices.DeleteFunc(slices.Clone(l.waiting), func(next listener) bool { return next.fault != nil })
	for _, next := range reactions {
		if l.halted(ctx) {
			break
		}
		c := l.newCall(ctx, next.state, l.Test)
		c.listener, c.job.Step.Changed = true, next.changed
		if l.disabled(ctx, next.node, next.state) {
			continue
		}
		l.execute(ctx, next.node, c)
	}
	for _, next := range l.waiting {
		if next.fault != nil {
			l.record(ctx, next.node, failure(next.fault))
		}
	}
}
