package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/jinja"
	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// saltObject is the variable `salt`: a mapping of functions, whose modules are also attributes.
type saltObject struct{ t *template }

func (*saltObject) TypeName() string { return "salt" }

func (*saltObject) Repr() string { return "<salt>" }

func (s *saltObject) Item(key any) (any, bool) {
	name, ok := key.(string)
	if !ok || !s.t.has(name) {
		return nil, false
	}
	return &py.Func{Name: name, Run: s.t.function(name)}, true
}

func (s *saltObject) Dotted(module, function string) (any, bool) {
	return s.Item(module + "." + function)
}

func (s *saltObject) Attr(name string) (any, bool) {
	switch name {
	case "get":
		return py.NewFunc(name, "key default=None", func(p py.Params) any {
			if f, ok := s.Item(p[0]); ok {
				return f
			}
			return p[1]
		}), true
	case "keys":
		return py.NewFunc(name, "", func(py.Params) any { return value.ListOf(s.t.functionNames()) }), true
	}
	inModule := func(function string) bool { return strings.HasPrefix(function, name+".") }
	return saltModule{s, name}, slices.ContainsFunc(s.t.functionNames(), inModule)
}

func (s *saltObject) Iter() py.Next { return py.Iter(value.ListOf(s.t.functionNames())) }

func (s *saltObject) Len() int { return len(s.t.functionNames()) }

func (s *saltObject) Lacks(name string) string {
	known, kind := slices.Clone(s.t.functionNames()), "function"
	if !strings.Contains(name, ".") {
		kind = "module"
		for i, function := range known {
			known[i], _, _ = strings.Cut(function, ".")
		}
	}
	return fmt.Sprintf("the %s '%s' is not available%s", kind, name, source.DidYouMean(name, known))
}

// saltModule is salt.cmd and its like.
type saltModule struct {
	salt *saltObject
	name string
}

func (saltModule) TypeName() string { return "module" }

func (m saltModule) Repr() string { return "<module " + m.name + ">" }

func (m saltModule) Attr(name string) (any, bool) { return m.salt.Dotted(m.name, name) }

func (m saltModule) Lacks(name string) string { return m.salt.Lacks(m.name + "." + name) }

func (t *template) has(function string) bool { return t.Salt != nil && t.Salt.Has(t.ctx, function) }

func (t *template) functionNames() []string {
	if t.Salt == nil {
		return nil
	}
	return t.Salt.Names()
}

// function returns a Salt function as templates call it.
func (t *template) function(name string) jinja.Func {
	return func(args value.Args) any {
		if t.Salt == nil {
			py.Raise("the function '%s' is not available here", name)
		}
		result, err := t.Salt.Call(t.ctx, name, plainArgs(args, strings.HasSuffix(name, ".get")))
		py.Check(err)
		return value.Of(result)
	}
}
