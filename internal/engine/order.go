package engine

import (
	"context"
	"errors"

	"github.com/pinch/pinch/internal/lang/compile"
)

// frame is a chunk that waits for its requisites, to be run or, for a prereq, previewed.
type frame struct {
	index   int
	preview bool
	// requisite and target say how far it has come through its requisites.
	requisite, target int
	waited            bool // some requisite was not there yet
	nearestPreview    int  // the depth of the topmost preview up to here, or 0
}

// stack holds the chunks in waiting. It is not Go's own, so a chain of requisites may have any length.
type stack struct {
	*run
	frames []frame
}

func (n *node) depth(preview bool) *int {
	if preview {
		return &n.previewDepth
	}
	return &n.runDepth
}

// settled reports whether the node has started, or else has the preview that is wanted.
func (n *node) settled(preview bool) bool { return n.started || preview && n.preview != nil }

// pull runs a chunk, and first whatever it needs that has not run yet.
func (r *run) pull(ctx context.Context, index int) {
	if r.nodes[index].started || r.halted(ctx) {
		return
	}
	s := stack{run: r}
	s.push(ctx, index, false)
	for len(s.frames) > 0 && !r.halted(ctx) {
		top := &s.frames[len(s.frames)-1]
		if r.nodes[top.index].settled(top.preview) {
			s.truncate(len(s.frames) - 1)
		} else if next, kind, ok := r.nextNeed(top); ok {
			s.need(ctx, next, kind)
		} else {
			r.settle(ctx, top)
		}
	}
}

func (s *stack) push(ctx context.Context, index int, preview bool) {
	f := frame{index: index, preview: preview}
	if preview {
		f.nearestPreview = len(s.frames) + 1
	} else if len(s.frames) > 0 {
		f.nearestPreview = s.frames[len(s.frames)-1].nearestPreview
	}
	s.frames = append(s.frames, f)
	n := s.nodes[index]
	*n.depth(preview) = len(s.frames)

	if missing := s.graph.Missing(index); len(missing) > 0 && preview {
		n.preview = failure(missing)
	} else if len(missing) > 0 {
		s.record(ctx, n, failure(missing))
	}
}

func (s *stack) truncate(depth int) {
	for _, f := range s.frames[depth:] {
		*s.nodes[f.index].depth(f.preview) = 0
	}
	s.frames = s.frames[:depth]
}

// need starts on a target of the topmost frame.
func (s *stack) need(ctx context.Context, index int, kind compile.Kind) {
	top, preview := s.frames[len(s.frames)-1], kind == compile.Prereq
	switch depth := *s.nodes[index].depth(preview); {
	case depth == 0:
		s.push(ctx, index, preview)
	case depth <= top.nearestPreview:
		// The target waits for a preview, which must therefore do without what led here.
		s.truncate(top.nearestPreview)
	default:
		cycle := s.frames[depth-1:]
		err := compile.Cycle(kind, len(cycle), func(i int) *compile.Chunk { return s.nodes[cycle[i].index].Chunk })
		s.record(ctx, s.nodes[top.index], failure(err))
	}
}

// nextNeed returns the frame's next target that is not settled.
func (r *run) nextNeed(f *frame) (index int, kind compile.Kind, ok bool) {
	for requisites := r.graph.Requisites[f.index]; f.requisite < len(requisites); f.requisite, f.target = f.requisite+1, 0 {
		requisite := requisites[f.requisite]
		if f.preview && requisite.Kind == compile.Prerequired {
			continue
		}
		g := r.group(requisite)
		for f.target = max(f.target, g.settled); f.target < len(requisite.Indexes); {
			index = requisite.Indexes[f.target]
			f.target++
			if !r.nodes[index].settled(requisite.Kind == compile.Prereq) {
				f.waited = true
				return index, requisite.Kind, true
			}
			if g.settled == f.target-1 {
				g.settled++
			}
		}
	}
	return 0, "", false
}

// settle runs, previews or skips a chunk whose requisites have had their turn.
func (r *run) settle(ctx context.Context, f *frame) {
	n := r.nodes[f.index]
	v := r.judge(f.index, f.preview)
	if r.halted(ctx) { // since judging waits for parallel states
		return
	}
	switch {
	case len(v.failed) > 0:
		r.record(ctx, n, n.blockedBy(v.failed))
	case f.preview && (v.skip == nil || f.waited):
		// Salt heeds neither onchanges nor onfail in a preview that had to wait, and watch only in such a one.
		r.previewFor(ctx, n, f.waited && len(v.changed) > 0)
	case v.skip != nil:
		r.record(ctx, n, v.skip)
	default:
		c := r.newCall(ctx, n.Chunk, r.Test)
		c.job.Step.Changed = v.changed
		c.batch = func() ([]*compile.Chunk, bool) { return r.batch(n) }
		r.execute(ctx, n, c)
	}
}

func (r *run) previewFor(ctx context.Context, n *node, watched bool) {
	c := r.newCall(ctx, n.Chunk, true)
	c.job = c.job.WithOptions("test", true)
	n.preview = c.complete(ctx, c.gate(ctx))
	if watched && c.watcher() && !n.preview.changed() {
		n.preview.status = pending
	}
}

// blockedBy returns the result of a state whose requisites failed.
func (n *node) blockedBy(culprits []*node) *result {
	blocked := failure(errors.New("One or more requisite failed: " + nameAll(culprits))) // scripts look for these words
	if n.preview != nil {
		blocked.status, blocked.withheld = n.preview.status, true
	}
	return blocked
}
