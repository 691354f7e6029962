package engine

import (
	"slices"

	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/value"
)

// batch returns the states whose work a node may do along with its own, and whether aggregation is on for it.
func (r *run) batch(n *node) (others []*compile.Chunk, on bool) {
	setting, own := n.Args.Lookup("aggregate")
	if !own {
		setting = r.job.Opts.Get("state_aggregate")
	}
	if modules, _ := value.Items(setting); setting != true && !value.Contains(modules, n.Module) {
		return nil, false
	}
	if n.batched || r.Only != "" || r.job.Opts.Dict("global_state_conditions").Len() > 0 {
		return nil, false
	}
	if r.batches == nil {
		r.batches = r.batchable()
	}
	r.batches[n.Module] = slices.DeleteFunc(r.batches[n.Module], func(i int) bool {
		other := r.nodes[i]
		if !other.started && r.ready(i) {
			others = append(others, other.Chunk)
			other.batched = other.Function == n.Function
		}
		return other.started || other.batched
	})
	return others, true
}

// batchable lists by module the chunks whose work another may do. It leaves out those whose changes
// some state reacts to, since they would have none left to report in their own turn.
func (r *run) batchable() map[string][]int {
	observed, seen := map[int]bool{}, map[*compile.Targets]bool{}
	for _, chunk := range r.graph.Chunks {
		for _, kind := range []compile.Kind{compile.Watch, compile.WatchAny, compile.OnChanges, compile.OnChangesAny, compile.Prereq, compile.Listen} {
			for _, targets := range r.graph.Named(chunk, string(kind)) {
				for i := 0; !seen[targets] && i < len(targets.Indexes); i++ {
					observed[targets.Indexes[i]] = true
				}
				seen[targets] = true
			}
		}
	}
	batches := map[string][]int{}
	for i, chunk := range r.graph.Chunks {
		if !observed[i] && unconditional(chunk) {
			batches[chunk.Module] = append(batches[chunk.Module], i)
		}
	}
	return batches
}

// unconditional reports whether a chunk's arguments are final, and nothing but its requisites decides whether and how it runs.
func unconditional(chunk *compile.Chunk) bool {
	special := []string{"unless", "onlyif", "creates", "runas", "umask", "listen_in"}
	if chunk.Args.Get("aggregate") == false || slices.ContainsFunc(special, func(name string) bool { return chunk.Args.Has(name) }) {
		return false
	}
	slotted := false
	_ = replaceSlots(value.DeepCopy(chunk.Args), func(string) (any, error) { // which never fails
		slotted = true
		return nil, nil
	})
	return !slotted
}

// ready reports whether all of a chunk's requisites have finished, and let it run.
func (r *run) ready(index int) bool {
	for _, requisite := range r.graph.Requisites[index] {
		unfinished := func(i int) bool { return r.nodes[i].entry.Load() == nil }
		if len(requisite.Indexes) == 0 || r.group(requisite).tally == nil && slices.ContainsFunc(requisite.Indexes, unfinished) {
			return false
		}
	}
	v := r.judge(index, false)
	return len(v.failed) == 0 && v.skip == nil
}
