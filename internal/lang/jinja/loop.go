package jinja

import (
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/jinja/syntax"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// loop is the variable `loop`. It reads ahead only when asked to, since its condition may depend on its body.
type loop struct {
	r                 *run
	node              *syntax.For
	frame             frame
	outer             *scope
	next              py.Next
	ahead             []any
	index0, depth0    int
	previous, current any
	lastSeen          value.Tuple // by changed()
}

func (r *run) loop(n *syntax.For, items any, s *scope, depth0 int) flow {
	l := &loop{r: r, node: n, frame: r.frame, outer: s, next: py.Iter(items), index0: -1, depth0: depth0}
	completed := false
	for l.advance() {
		inner := s.child()
		inner.set("loop", l)
		r.assign(n.Target, l.current, inner)
		ended := r.body(n.Body, inner)
		if ended == breaking {
			break
		}
		// Jinja runs the else block unless some pass reached the end of the body.
		completed = completed || ended == onward
	}
	if completed || n.Else == nil {
		return onward
	}
	return r.body(n.Else, s.child())
}

func (l *loop) advance() bool {
	if len(l.ahead) == 0 {
		item, ok := l.fetch()
		if !ok {
			return false
		}
		l.previous, l.current = l.current, item
	} else {
		l.previous, l.current, l.ahead = l.current, l.ahead[0], l.ahead[1:]
	}
	l.index0++
	return true
}

// fetch returns the next item that meets the loop's condition.
func (l *loop) fetch() (item any, ok bool) {
	r, outside := l.r, l.r.frame
	for r.frame = l.frame; ; r.at = l.frame.at {
		r.step()
		if item, ok = l.next(); !ok || l.node.Filter == nil {
			break
		}
		inner := l.outer.child()
		if r.assign(l.node.Target, item, inner); r.truth(l.node.Filter, inner) {
			break
		}
	}
	r.frame = outside
	return item, ok
}

// readAhead buffers up to n more items, and returns how many there are.
func (l *loop) readAhead(n int) int {
	for len(l.ahead) < n {
		item, ok := l.fetch()
		if !ok {
			break
		}
		l.ahead = append(l.ahead, item)
	}
	return len(l.ahead)
}

func (l *loop) Len() int { return l.index0 + 1 + l.readAhead(maxSteps) }

func (*loop) TypeName() string { return "LoopContext" }

func (l *loop) Repr() string {
	return fmt.Sprintf("<LoopContext %d/%d>", l.index0+1, l.index0+1+len(l.ahead))
}

func (l *loop) Attr(name string) (any, bool) {
	v := l.attr(name)
	return value.Of(v), v != nil || name == "previtem" || name == "nextitem"
}

func (l *loop) attr(name string) any {
	switch name {
	case "index":
		return l.index0 + 1
	case "index0":
		return l.index0
	case "revindex":
		return l.Len() - l.index0
	case "revindex0":
		return l.Len() - l.index0 - 1
	case "first":
		return l.index0 == 0
	case "last":
		return l.readAhead(1) == 0
	case "length":
		return l.Len()
	case "depth":
		return l.depth0 + 1
	case "depth0":
		return l.depth0
	case "previtem":
		if l.index0 == 0 {
			return l.r.missing("there is no previous item")
		}
		return l.previous
	case "nextitem":
		if l.readAhead(1) == 0 {
			return l.r.missing("there is no next item")
		}
		return l.ahead[0]
	case "cycle":
		return &py.Func{Name: name, Run: l.cycle}
	case "changed":
		return &py.Func{Name: name, Run: l.changed}
	}
	return nil
}

func (*loop) Lacks(name string) string {
	known := strings.Fields("index index0 revindex revindex0 first last length depth depth0 previtem nextitem cycle changed")
	return fmt.Sprintf("'loop' has no attribute '%s'%s", name, source.DidYouMean(name, known))
}

func (l *loop) cycle(args value.Args) any {
	if len(args.Positional) == 0 {
		py.Raise("cycle() needs something to cycle through")
	}
	return args.Positional[l.index0%len(args.Positional)]
}

func (l *loop) changed(args value.Args) any {
	changed := l.lastSeen == nil || !py.Equal(l.lastSeen, value.Tuple(args.Positional))
	l.lastSeen = append(value.Tuple{}, args.Positional...)
	return changed
}

// Call runs a recursive loop over other items.
func (l *loop) Call(args value.Args) any {
	if !l.node.Recursive || len(args.Positional) != 1 {
		py.Raise("loop() takes one argument, and needs the word 'recursive' in its 'for' tag")
	}
	return l.r.captured(func() {
		l.r.enter(l.frame)
		l.r.loop(l.node, args.Positional[0], l.outer, l.depth0+1)
		l.r.leave()
	})
}
