package jinja

import (
	"slices"

	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/jinja/syntax"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// macro is a macro, or the body of a call block, with the variables around its definition.
type macro struct {
	*syntax.Macro
	r     *run
	frame frame
	outer *scope
}

func (r *run) macro(n *syntax.Macro, s *scope) *macro { return &macro{n, r, r.frame, s} }

func (*macro) TypeName() string { return "Macro" }

func (m *macro) Repr() string { return "<Macro '" + m.Name + "'>" }

func (m *macro) Attr(name string) (any, bool) {
	switch name {
	case "name":
		return m.Name, true
	case "arguments":
		return value.Tuple(value.ListOf(m.parameters()).Items), true
	case "catch_varargs":
		return m.Varargs, true
	case "catch_kwargs":
		return m.Kwargs, true
	}
	return m.Caller, name == "caller"
}

func (m *macro) parameters() []string {
	names := make([]string, len(m.Params))
	for i, param := range m.Params {
		names[i] = param.Name
	}
	return names
}

func (m *macro) Call(args value.Args) any {
	r, s := m.r, m.bind(args)
	return r.captured(func() {
		r.enter(m.frame)
		for _, param := range m.Params[min(len(args.Positional), len(m.Params)):] {
			if args.Named.Has(param.Name) {
				continue
			} else if param.Value != nil {
				s.set(param.Name, r.eval(param.Value, s))
			} else {
				s.set(param.Name, r.missing("the macro '%s' was called without '%s'", m.Name, param.Name))
			}
		}
		r.body(m.Body, s)
		r.leave()
	})
}

// bind returns a scope with the arguments that were given.
func (m *macro) bind(args value.Args) *scope {
	s, given := m.outer.child(), min(len(args.Positional), len(m.Params))
	for i, arg := range args.Positional[:given] {
		s.set(m.Params[i].Name, arg)
	}
	if m.Varargs {
		s.set("varargs", value.Tuple(slices.Clone(args.Positional[given:])))
	} else if given < len(args.Positional) {
		py.Raise("the macro '%s' takes at most %d arguments (%d given)", m.Name, given, len(args.Positional))
	}
	if m.Caller {
		s.set("caller", m.r.missing("the macro '%s' was not called from a 'call' block", m.Name))
	}
	var kwargs *value.Dict
	if m.Kwargs {
		kwargs = value.NewDict()
		s.set("kwargs", kwargs)
	}
	for key, arg := range args.Named.All() {
		switch name := value.Str(key); {
		case syntax.Binds(m.Params[given:], name), name == "caller" && m.Caller:
			s.set(name, arg)
		case m.Kwargs:
			kwargs.Set(name, arg)
		case name == "caller":
			py.Raise("the macro '%s' is in a 'call' block, but never uses caller()", m.Name)
		case syntax.Binds(m.Params, name):
			py.Raise("the macro '%s' got two values for '%s'", m.Name, name)
		default:
			py.Raise("the macro '%s' has no parameter '%s'%s", m.Name, name, source.DidYouMean(name, m.parameters()))
		}
	}
	return s
}
