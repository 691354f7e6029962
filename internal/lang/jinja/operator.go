package jinja

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/jinja/syntax"
	"github.com/pinch/pinch/internal/lang/value"
)

func (r *run) unary(e *syntax.Unary, s *scope) any {
	switch v := r.evalAt(e.Of, s); e.Op {
	case "not":
		return !py.Truth(v)
	case "-":
		return py.Negate(v)
	default:
		return py.Positive(v)
	}
}

func (r *run) binary(e *syntax.Binary, s *scope) any {
	left := r.evalAt(e.Left, s)
	if e.Op == "and" || e.Op == "or" {
		if py.Truth(left) == (e.Op == "or") {
			return left
		}
		return r.eval(e.Right, s)
	}
	right := r.eval(e.Right, s)
	r.at = e.Pos()
	result := r.made(py.Arithmetic(e.Op, left, right))
	// Jinja works [[]] * 2 out as it compiles, so that the copies share nothing (jinja/list-methods).
	if list, ok := result.(*value.List); ok && e.Op == "*" && !isComputed(e.Left) && !isComputed(e.Right) {
		for i, item := range list.Items {
			list.Items[i] = value.DeepCopy(item)
		}
	}
	return result
}

// isComputed reports whether an expression is anything but literals.
func isComputed(expr syntax.Expr) bool {
	switch e := expr.(type) {
	case *syntax.Const:
		return false
	case *syntax.List:
		return slices.ContainsFunc(e.Items, isComputed)
	case *syntax.Dict:
		return slices.ContainsFunc(e.Keys, isComputed) || slices.ContainsFunc(e.Values, isComputed)
	}
	return true
}

func (r *run) concat(e *syntax.Concat, s *scope) any {
	if r.autoescape {
		return r.made(r.join(r.evalAll(nil, e.Parts, s), ""))
	}
	var text strings.Builder
	for _, part := range e.Parts {
		py.Write(&text, py.Str(r.evalAt(part, s)))
	}
	return r.made(text.String())
}

// join joins items as text. With escaping on, any Markup among them has the others escaped.
func (r *run) join(items []any, sep any) any {
	if !r.autoescape || !py.IsMarkup(sep) && !slices.ContainsFunc(items, py.IsMarkup) {
		return py.Join(items, py.Str(sep))
	}
	for i, item := range items {
		items[i] = py.Escape(item)
	}
	return py.Markup(py.Join(items, string(py.Escape(sep))))
}

func (r *run) compare(e *syntax.Compare, s *scope) bool {
	left := r.eval(e.First, s)
	for _, link := range e.Rest {
		right := r.eval(link.Right, s)
		if r.at = link.Pos(); !py.Compare(link.Op, left, right) {
			return false
		}
		left = right
	}
	return true
}

func (r *run) cond(e *syntax.Cond, s *scope) any {
	if r.truth(e.Test, s) {
		return r.eval(e.Then, s)
	}
	if e.Else != nil {
		return r.eval(e.Else, s)
	}
	file := r.file
	return &py.Undefined{Lenient: true, Why: func() string {
		return fmt.Sprintf("the inline 'if' at %s was false, and has no 'else'", file.Position(e.Pos()))
	}}
}
