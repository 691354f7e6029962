package engine

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
)

// RunOptions say how to run some chunks.
type RunOptions struct {
	Test  bool   // change nothing, and report what would change
	Mock  bool   // call no state function
	Whole bool   // the chunks are the host's entire highstate
	Only  string // run just this ID and what it needs
	// Pillar is how the job's pillar was asked for, which reload_pillar repeats.
	Pillar PillarRequest
}

// run is the progress of one list of chunks. Parallel states touch only their own node.
type run struct {
	RunOptions
	job      *Job
	graph    *compile.Graph
	nodes    []*node // the graph's chunks, then the listeners
	byChunk  map[*compile.Chunk]*node
	groups   map[groupKey]*group
	batches  map[string][]int // by module, the chunks that no aggregate has taken
	started  []*node
	parallel sync.WaitGroup
	failhard bool // a state has ended the run
}

// node is one chunk's progress.
type node struct {
	*compile.Chunk
	started bool
	number  int
	done    chan struct{} // for a parallel state
	result  *result
	entry   atomic.Pointer[value.Dict]
	preview *result // for a prereq
	batched bool
	// Where on the stack the node is being run and previewed, counting from 1.
	runDepth, previewDepth int
}

// wait returns the result of a node that has started.
func (n *node) wait() *result {
	if n.done != nil {
		<-n.done
	}
	return n.result
}

// Run runs chunks in their order, each after its requisites, and then the listeners.
// It returns a *value.Dict of each state's entry by its key, with CodeStateFailed unless all went well.
func (j *Job) Run(ctx context.Context, chunks []*compile.Chunk, options RunOptions) Return {
	r := &run{
		RunOptions: options, job: j.WithOptions("test", options.Test), graph: compile.NewGraph(chunks, j.Opts),
		byChunk: make(map[*compile.Chunk]*node, len(chunks)), groups: map[groupKey]*group{},
	}
	for _, chunk := range chunks {
		n := &node{Chunk: chunk}
		r.nodes, r.byChunk[chunk] = append(r.nodes, n), n
	}
	for _, n := range r.nodes {
		r.disabled(ctx, n, n.Chunk)
	}
	for i, chunk := range chunks {
		if r.Only == "" || chunk.ID == r.Only {
			r.pull(ctx, i)
		}
	}
	r.parallel.Wait()
	if r.Only == "" {
		r.runListeners(ctx)
		r.parallel.Wait()
	}
	return r.report(ctx)
}

// disabled fails a node if the grain state_runs_disabled names its state's function.
func (r *run) disabled(ctx context.Context, n *node, state *compile.Chunk) bool {
	for _, pattern := range value.Strings(listed(r.job.Grains.Get("state_runs_disabled"))) {
		if pyre.Fnmatch(pattern, state.StateFunction()) {
			r.record(ctx, n, failure(fmt.Errorf("%s is disabled on this host; to allow it, run state.enable '%s'", state.StateFunction(), pattern)))
			return true
		}
	}
	return false
}

func (j *Job) stopped(ctx context.Context) bool {
	select {
	case <-j.Stopping:
		return true
	default:
		return ctx.Err() != nil
	}
}

func (r *run) halted(ctx context.Context) bool { return r.failhard || r.job.stopped(ctx) }

func (r *run) begin(n *node) {
	n.started, n.number = true, len(r.started)
	r.started = append(r.started, n)
	if observer := r.job.Observer; observer != nil {
		observer.StateStarted(n.Chunk, n.number+1, len(r.nodes))
	}
}

// record reports a state that is not called.
func (r *run) record(ctx context.Context, n *node, outcome *result) {
	r.begin(n)
	outcome.start = time.Now()
	n.finish(ctx, r.job, outcome)
	r.checkFailhard(n)
}

// execute calls a state, and with any watched states that changed, lets it react.
func (r *run) execute(ctx context.Context, n *node, c *call) {
	r.begin(n)
	start := time.Now()
	outcome := c.gate(ctx)
	complete := func() {
		outcome = c.complete(ctx, outcome)
		outcome.start, outcome.duration = start, time.Since(start)
		n.finish(ctx, c.job, outcome)
	}
	if outcome == nil && value.Truth(n.Args.Get("parallel")) {
		c.isolate()
		n.done = make(chan struct{})
		r.parallel.Go(func() {
			defer close(n.done)
			complete()
		})
		return
	}
	complete()
	r.checkFailhard(n)
	r.reload(ctx, n)
}

func (n *node) finish(ctx context.Context, job *Job, outcome *result) {
	entry := outcome.entry(n.Chunk, n.number)
	n.result = outcome
	n.entry.Store(entry)
	if job.Observer != nil {
		job.Observer.StateFinished(n.Key(), entry)
	}
	fireEvent(ctx, job, n.Chunk, entry)
}

func (r *run) checkFailhard(n *node) {
	failhard, own := n.Args.Lookup("failhard")
	if !own {
		failhard = r.job.Opts.Get("failhard")
	}
	if n.result.status == failed && value.Truth(failhard) && !r.Test {
		r.failhard = true
	}
}

func (r *run) entryOf(chunk *compile.Chunk) *value.Dict {
	if n := r.byChunk[chunk]; n != nil {
		return n.entry.Load()
	}
	return nil
}

// report counts a run of no states as failed, as Salt does.
func (r *run) report(ctx context.Context) Return {
	entries, good := value.NewDict(), len(r.started) > 0 && !r.job.stopped(ctx)
	if left := len(r.nodes) - len(r.started); left > 0 && r.Only == "" && r.job.stopped(ctx) {
		r.job.Log.Warn(fmt.Sprintf("the run was stopped, with %d of its %d states not run", left, len(r.nodes)))
	}
	rescued := r.rescued()
	for _, n := range r.started {
		entries.Set(n.Key(), n.entry.Load())
		good = good && (n.result.status != failed || rescued[n])
	}
	if !good {
		return Return{entries, CodeStateFailed}
	}
	return Return{Value: entries}
}

// rescued finds the states whose failure is forgiven: their handlers with `onfail_stop: False` all succeeded.
func (r *run) rescued() map[*node]bool {
	rescued := map[*node]bool{}
	for i, requisites := range r.graph.Requisites {
		handler := r.nodes[i]
		if !handler.started || handler.Args.Get("onfail_stop") != false {
			continue
		}
		for _, requisite := range requisites {
			if requisite.Kind != compile.OnFail {
				continue
			}
			for _, target := range requisite.Indexes {
				before, seen := rescued[r.nodes[target]]
				rescued[r.nodes[target]] = (before || !seen) && handler.result.status == succeeded
			}
		}
	}
	return rescued
}
