package engine

import (
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/compile"
)

// mostCulprits bounds how many failed requisites a comment names.
const mostCulprits = 20

type groupKey struct {
	*compile.Targets
	previews bool
}

// group is the progress of the targets of a Ref. All who name it share this,
// so a thousand states that require a thousand others cost no more than two thousand.
type group struct {
	settled int    // how many targets, from the first on, are known to be settled
	tally   *tally // once all are
}

func (r *run) group(requisite compile.Requisite) *group {
	key := groupKey{requisite.Targets, requisite.Kind == compile.Prereq}
	if r.groups[key] == nil {
		r.groups[key] = &group{}
	}
	return r.groups[key]
}

// tally sums up how some targets went. A failed one counts under failed alone.
type tally struct {
	failed             []*node
	changed            []*compile.Chunk
	unchanged          bool
	succeeded, pending bool
	ran                bool
}

func (t *tally) count(n *node, outcome *result) {
	if outcome.failed() {
		t.blame(n)
		return
	}
	if outcome.changed() {
		t.changed = append(t.changed, n.Chunk)
	}
	t.unchanged = t.unchanged || !outcome.changed()
	t.succeeded = t.succeeded || outcome.status == succeeded
	t.pending = t.pending || outcome.status == pending
	t.ran = t.ran || !outcome.skipped
}

func (t *tally) blame(culprits ...*node) {
	for _, n := range culprits {
		if len(t.failed) <= mostCulprits && !slices.Contains(t.failed, n) {
			t.failed = append(t.failed, n)
		}
	}
}

func (t *tally) add(other *tally) {
	t.blame(other.failed...)
	if t.changed == nil {
		t.changed = slices.Clip(other.changed)
	} else {
		t.changed = append(t.changed, other.changed...)
	}
	t.unchanged = t.unchanged || other.unchanged
	t.succeeded = t.succeeded || other.succeeded
	t.pending = t.pending || other.pending
	t.ran = t.ran || other.ran
}

// tally waits for any parallel states among a requisite's targets.
func (r *run) tally(requisite compile.Requisite) *tally {
	g := r.group(requisite)
	if g.tally != nil {
		return g.tally
	}
	t, whole := &tally{}, true
	for _, index := range requisite.Indexes {
		switch n := r.nodes[index]; {
		case requisite.Kind == compile.Prereq && n.preview != nil:
			t.count(n, n.preview)
		case n.started:
			t.count(n, n.wait())
		default:
			whole = false
		}
	}
	if whole {
		g.tally = t
	}
	return t
}

// verdict is what its requisites mean for a state.
type verdict struct {
	failed  []*node          // the requisites that keep it from running
	skip    *result          // else, why it need not run
	changed []*compile.Chunk // else, the watched states that changed
}

func (r *run) judge(index int, preview bool) verdict {
	var all evidence
	for requisites := r.graph.Requisites[index]; len(requisites) > 0; {
		kind, sum := requisites[0].Kind, tally{}
		for ; len(requisites) > 0 && requisites[0].Kind == kind; requisites = requisites[1:] {
			if !preview || kind != compile.Prerequired {
				sum.add(r.tally(requisites[0]))
			}
		}
		all.weigh(kind, &sum)
	}
	return all.verdict()
}

// evidence gathers what each kind of requisite has to say.
type evidence struct {
	blocking, watched          tally
	prereqIdle, prereqPending  bool
	nothingFailed              bool
	someUnchanged, someChanged bool
}

func (e *evidence) weigh(kind compile.Kind, t *tally) {
	excused := false
	switch kind {
	case compile.RequireAny:
		excused = t.ran
	case compile.Watch, compile.WatchAny:
		excused = kind == compile.WatchAny && t.ran
		e.watched.add(t)
	case compile.OnChanges, compile.OnChangesAny:
		excused = kind == compile.OnChangesAny && len(t.changed) > 0
		e.someUnchanged = e.someUnchanged || t.unchanged
		e.someChanged = e.someChanged || len(t.changed) > 0
	case compile.OnFail, compile.OnFailAny, compile.OnFailAll:
		excused = true
		// A pending target may yet fail, so a preview shows its handler.
		triggered := kind != compile.OnFailAll && (len(t.failed) > 0 || t.pending)
		e.nothingFailed = e.nothingFailed || t.succeeded && !triggered
	case compile.Prereq:
		e.prereqIdle, e.prereqPending = t.succeeded, t.pending
	}
	if !excused {
		e.blocking.blame(t.failed...)
	}
}

// verdict ranks the evidence as Salt does.
func (e *evidence) verdict() verdict {
	skip := func(reason string) verdict {
		return verdict{skip: &result{Outcome: Outcome{Comment: "Not run, because " + reason}, skipped: true}}
	}
	switch {
	case len(e.blocking.failed) > 0:
		return verdict{failed: e.blocking.failed}
	case e.prereqIdle && e.prereqPending:
		return verdict{}
	case e.prereqIdle:
		return verdict{skip: success("Not run, because no state under prereq would change")}
	case e.nothingFailed && (!e.someChanged || len(e.watched.changed) == 0):
		return skip("the states under onfail did not fail")
	case e.someUnchanged && !e.someChanged:
		return skip("no state under onchanges changed")
	}
	return verdict{changed: e.watched.changed}
}

func nameAll(culprits []*node) string {
	var names []string
	for _, n := range culprits[:min(len(culprits), mostCulprits)] {
		if name := strings.TrimPrefix(n.SLS+"."+n.ID, "."); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(culprits) > mostCulprits {
		names = append(names, "and more")
	}
	return strings.Join(names, ", ")
}
