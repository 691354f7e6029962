package jinja

import (
	"maps"
	"slices"

	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/jinja/syntax"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// Dotted is an object that can find a.b at once, without knowing that there is an a.
type Dotted interface {
	Dotted(a, b string) (any, bool)
}

// ContextFunc is a function of the template's variables.
type ContextFunc struct {
	Run func(vars map[string]any) any
}

// TypeName implements value.Object.
func (*ContextFunc) TypeName() string { return "function" }

// Repr implements value.Object.
func (*ContextFunc) Repr() string { return "<function>" }

func (r *run) eval(expr syntax.Expr, s *scope) any {
	r.descend()
	v := r.evaluate(expr, s)
	r.depth--
	return v
}

// evalAt also makes the expression the place of any fault in using its value.
func (r *run) evalAt(expr syntax.Expr, s *scope) any {
	v := r.eval(expr, s)
	r.at = expr.Pos()
	return v
}

// optional evaluates an expression that may have been left out.
func (r *run) optional(expr syntax.Expr, s *scope) any {
	if expr == nil {
		return nil
	}
	return r.eval(expr, s)
}

func (r *run) truth(expr syntax.Expr, s *scope) bool { return py.Truth(r.evalAt(expr, s)) }

func (r *run) evaluate(expr syntax.Expr, s *scope) any {
	switch e := expr.(type) {
	case *syntax.Const:
		return e.Value
	case *syntax.Name:
		return r.variable(e.Name, s)
	case *syntax.List:
		return py.NewList(r.evalAll(nil, e.Items, s))
	case *syntax.Tuple:
		return value.Tuple(r.evalAll(nil, e.Items, s))
	case *syntax.Dict:
		dict := value.NewDict()
		for i, key := range e.Keys {
			dict.Set(py.Key(r.evalAt(key, s)), r.eval(e.Values[i], s))
		}
		return dict
	case *syntax.Attr:
		return r.evalAttr(e, s)
	case *syntax.Item:
		return r.evalItem(e, s)
	case *syntax.Call:
		return r.call(e, s)
	case *syntax.Apply:
		return r.apply(e, r.eval(e.Of, s), s)
	case *syntax.Unary:
		return r.unary(e, s)
	case *syntax.Binary:
		return r.binary(e, s)
	case *syntax.Concat:
		return r.concat(e, s)
	case *syntax.Compare:
		return r.compare(e, s)
	case *syntax.Cond:
		return r.cond(e, s)
	}
	r.at = expr.Pos()
	return py.Raise("a slice must be alone in its brackets")
}

func (r *run) evalAll(values []any, exprs []syntax.Expr, s *scope) []any {
	values = slices.Grow(values, len(exprs))
	for _, expr := range exprs {
		values = append(values, r.eval(expr, s))
	}
	return values
}

func (r *run) evalAttr(e *syntax.Attr, s *scope) any {
	inner, chained := e.Of.(*syntax.Attr)
	if !chained {
		return r.attr(r.evalAt(e.Of, s), e.Name)
	}
	of := r.evalAt(inner.Of, s)
	if dotted, ok := of.(Dotted); ok {
		if v, found := dotted.Dotted(inner.Name, e.Name); found {
			return v
		}
	}
	of = r.attr(of, inner.Name)
	r.at = inner.Pos()
	return r.attr(of, e.Name)
}

// attr is of.name, which prefers an attribute to an item.
func (r *run) attr(of any, name string) any {
	if v, ok := py.Attr(of, name); ok {
		return v
	}
	return r.item(of, name)
}

// item is of[key], which prefers an item to an attribute.
func (r *run) item(of, key any) any {
	if v, ok := py.Item(of, key); ok {
		return v
	}
	if name, ok := py.AsText(key); ok {
		if v, ok := py.Attr(of, name); ok {
			return v
		}
	}
	return r.undefined(func() string { return py.Lacks(of, key) })
}

func (r *run) evalItem(e *syntax.Item, s *scope) any {
	of := py.Defined(r.evalAt(e.Of, s))
	slice, ok := e.Key.(*syntax.Slice)
	if !ok {
		return r.item(of, r.evalAt(e.Key, s))
	}
	start, stop, step := r.optional(slice.Start, s), r.optional(slice.Stop, s), r.optional(slice.Step, s)
	r.at = slice.Pos()
	return r.made(py.Slice(of, start, stop, step))
}

func (r *run) call(e *syntax.Call, s *scope) any {
	callee := py.Defined(r.evalAt(e.Callee, s))
	args := r.arguments(nil, &e.Args, s)
	r.at = e.Pos()
	if f, ok := callee.(*ContextFunc); ok {
		return f.Run(r.unit.top.flatten())
	}
	return py.Call(callee, args)
}

func (r *run) arguments(first []any, e *syntax.Args, s *scope) value.Args {
	args := value.Args{Positional: r.evalAll(first, e.Positional, s)}
	if e.Star != nil {
		args.Positional = append(args.Positional, py.Collect(r.evalAt(e.Star, s))...)
	}
	if e.Named == nil && e.StarStar == nil {
		return args
	}
	args.Named = value.NewDict()
	for _, named := range e.Named {
		args.Named.Set(named.Name, r.eval(named.Value, s))
	}
	if e.StarStar != nil {
		for name, v := range py.Mapping(r.evalAt(e.StarStar, s)).All() {
			if _, ok := name.(string); !ok || args.Named.Has(name) {
				py.Raise("the argument %s is given twice, or its name is not a string", value.Repr(name))
			}
			args.Named.Set(name, v)
		}
	}
	return args
}

func (r *run) apply(e *syntax.Apply, of any, s *scope) any {
	args := r.arguments(append(make([]any, 0, 1+len(e.Positional)), of), &e.Args, s)
	r.at = e.Pos()
	return r.find(e.Kind, e.Name)(args)
}

// find returns a filter or test.
func (r *run) find(kind syntax.Kind, name string) Func {
	if f := r.Host.Extension(kind, name); f != nil {
		return f
	}
	b, ok := builtins[kind][name]
	if !ok {
		known := slices.AppendSeq(r.Host.Extensions(kind), maps.Keys(builtins[kind]))
		slices.Sort(known)
		py.Raise("there is no %s named '%s'%s", kind, name, source.DidYouMean(name, known))
	}
	return func(args value.Args) any { return b.run(r, b.Bind(name, args)) }
}

// checkNeeds refuses a template for an unknown filter or test that no condition guards, as Jinja does.
func (r *run) checkNeeds(file *syntax.File) {
	for _, need := range file.Needs {
		r.at = need.Pos()
		r.find(need.Kind, need.Name)
	}
}
