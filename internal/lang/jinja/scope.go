package jinja

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/source"
)

// scope holds the variables of a template, macro, block or pass through a loop.
type scope struct {
	parent *scope
	few    []variable
	many   map[string]any // replaces few, once a scan would be slow
}

type variable struct {
	name  string
	value any
}

const scanLimit = 8

func (s *scope) child() *scope { return &scope{parent: s} }

func (s *scope) own(name string) (any, bool) {
	for _, v := range s.few {
		if v.name == name {
			return v.value, true
		}
	}
	v, ok := s.many[name]
	return v, ok
}

func (s *scope) lookup(name string) (any, bool) {
	for ; s != nil; s = s.parent {
		if v, ok := s.own(name); ok {
			return v, true
		}
	}
	return nil, false
}

func (s *scope) set(name string, v any) {
	if s.many != nil {
		s.many[name] = v
		return
	}
	for i := range s.few {
		if s.few[i].name == name {
			s.few[i].value = v
			return
		}
	}
	if s.few == nil {
		s.few = make([]variable, 0, scanLimit/2)
	}
	if s.few = append(s.few, variable{name, v}); len(s.few) > scanLimit {
		many := map[string]any{}
		s.copyTo(many)
		s.few, s.many = nil, many
	}
}

func (s *scope) copyTo(vars map[string]any) {
	maps.Copy(vars, s.many)
	for _, v := range s.few {
		vars[v.name] = v.value
	}
}

// flatten returns a copy of every visible variable.
func (s *scope) flatten() map[string]any {
	if s == nil {
		return map[string]any{}
	}
	vars := s.parent.flatten()
	s.copyTo(vars)
	return vars
}

func (r *run) globalScope() *scope { return &scope{many: maps.Clone(r.Globals)} }

func (r *run) variable(name string, s *scope) any {
	if v, ok := s.lookup(name); ok {
		return v
	}
	if name == "self" {
		return self{r, r.unit}
	}
	if f, ok := globals[name]; ok {
		return f
	}
	return r.undefined(func() string {
		if advice, ok := pythonisms[name]; ok {
			return fmt.Sprintf("'%s' is undefined; in Jinja, use %s", name, advice)
		}
		known := slices.AppendSeq(slices.Sorted(maps.Keys(s.flatten())), maps.Keys(globals))
		return fmt.Sprintf("'%s' is undefined%s", name, source.DidYouMean(name, known))
	})
}

// pythonisms are names that people bring from other languages.
var pythonisms = map[string]string{
	"len": "the filter |length", "str": "the filter |string", "int": "the filter |int", "sorted": "the filter |sort",
	"enumerate": "loop.index0", "isinstance": "a test, such as `is string`", "null": "none", "nil": "none",
}

func (r *run) undefined(why func() string) *py.Undefined {
	return &py.Undefined{Lenient: r.AllowUndefined, Why: why}
}

// missing is undefined for a reason that is cheap to word.
func (r *run) missing(format string, args ...any) *py.Undefined {
	return r.undefined(func() string { return fmt.Sprintf(format, args...) })
}
