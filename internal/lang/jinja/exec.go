package jinja

import (
	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/jinja/syntax"
)

// flow says how a statement ended.
type flow int

const (
	onward flow = iota
	breaking
	continuing
)

func (r *run) body(body syntax.Body, s *scope) (ended flow) {
	r.descend()
	for _, node := range body {
		r.at = node.Pos()
		if ended = r.exec(node, s); ended != onward {
			break
		}
	}
	r.depth--
	return ended
}

func (r *run) exec(node syntax.Node, s *scope) flow {
	switch n := node.(type) {
	case *syntax.Text:
		r.out.write(n.Text, r.site, true)
	case *syntax.Print:
		r.print(n, r.eval(n.Value, s))
	case *syntax.Do:
		r.eval(n.Value, s)
	case *syntax.Set:
		r.assign(n.Target, r.eval(n.Value, s), s)
	case *syntax.If:
		return r.branch(n, s)
	case *syntax.For:
		return r.loop(n, r.evalAt(n.Items, s), s, 0)
	case *syntax.Break:
		return breaking
	case *syntax.Continue:
		return continuing
	case *syntax.Capture:
		return r.captureTag(n, s)
	case *syntax.With:
		return r.with(n, s)
	case *syntax.Autoescape:
		return r.escaping(n, s)
	case *syntax.Profile:
		return r.body(n.Body, s)
	case *syntax.Macro:
		r.define(n.Name, r.macro(n, s), s)
	case *syntax.CallBlock:
		callee, args := r.evalAt(n.Call.Callee, s), r.arguments(nil, &n.Call.Args, s)
		r.write(n, py.Str(py.Call(callee, args.With("caller", r.macro(n.Caller, s)))))
	case *syntax.Block:
		r.block(n, s)
	case *syntax.Extends:
		r.extend(n, s)
	case *syntax.Include:
		r.include(n, s)
	case *syntax.Import:
		r.importTag(n, s)
	case *syntax.Load:
		out := r.capture(&Output{mapped: true}, func() { r.body(n.Body, s.child()) })
		r.at = n.Pos()
		r.assign(n.Target, r.decode(n.Format, out), s)
	}
	return onward
}

func (r *run) print(n *syntax.Print, v any) {
	if r.at = n.Value.Pos(); r.autoescape {
		v = py.Escape(v)
	}
	r.write(n, py.Str(v))
}

func (r *run) write(from syntax.Node, text string) {
	r.out.write(text, site{r.file, from.Pos()}, false)
}

// capture diverts what f prints into out.
func (r *run) capture(out *Output, f func()) *Output {
	outer := r.out
	r.out = out
	f()
	r.out = outer
	return out
}

// captured returns what f prints, as Markup if escaping is on.
func (r *run) captured(f func()) any {
	return r.made(r.markup(r.capture(&Output{}, f).String()))
}

// markup marks text as safe, if escaping is on.
func (r *run) markup(text string) any {
	if r.autoescape {
		return py.Markup(text)
	}
	return text
}

func (r *run) branch(n *syntax.If, s *scope) flow {
	for _, branch := range n.Branches {
		if branch.Test == nil || r.truth(branch.Test, s) {
			return r.body(branch.Body, s)
		}
	}
	return onward
}

func (r *run) captureTag(n *syntax.Capture, s *scope) (ended flow) {
	inner := s.child()
	text := r.captured(func() { ended = r.body(n.Body, inner) })
	if ended != onward {
		return ended
	}
	if text = r.pipe(n.Filter, text, inner); n.Target != nil {
		r.assign(n.Target, text, s)
	} else {
		r.write(n, py.Str(text))
	}
	return onward
}

// pipe passes a block's text through the filters of its tag.
func (r *run) pipe(filters syntax.Expr, text any, s *scope) any {
	last, ok := filters.(*syntax.Apply)
	if !ok {
		return text
	}
	r.descend()
	text = r.apply(last, r.pipe(last.Of, text, s), s)
	r.depth--
	return text
}

func (r *run) with(n *syntax.With, s *scope) flow {
	inner := s.child()
	for _, set := range n.Sets {
		r.assign(set.Target, r.eval(set.Value, s), inner)
	}
	return r.body(n.Body, inner)
}

func (r *run) escaping(n *syntax.Autoescape, s *scope) flow {
	outer := r.autoescape
	r.autoescape = r.truth(n.On, s)
	ended := r.body(n.Body, s.child())
	r.autoescape = outer
	return ended
}

func (r *run) assign(target syntax.Expr, v any, s *scope) {
	switch t := target.(type) {
	case *syntax.Name:
		r.define(t.Name, v, s)
	case *syntax.Attr:
		ns, ok := r.evalAt(t.Of, s).(*namespace)
		if !ok {
			py.Raise("only a namespace() can have '%s' assigned; for a dict, use `do mapping.update({key: value})`", t.Name)
		}
		ns.attrs.Set(t.Name, v)
	case *syntax.Tuple:
		r.at = t.Pos()
		items := py.Collect(v)
		if len(items) != len(t.Items) {
			py.Raise("cannot unpack %d values into %d names", len(items), len(t.Items))
		}
		for i, item := range items {
			r.assign(t.Items[i], item, s)
		}
	}
}

// define sets a variable, which others may import if it is at the top level.
func (r *run) define(name string, v any, s *scope) {
	if s.set(name, v); s == r.unit.top {
		delete(r.unit.imported, name)
	}
}
