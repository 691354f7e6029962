package compile

import (
	"slices"

	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// High is Salt's high data: the declarations of some SLS files, as they were written.
type High struct {
	declarations []*declaration
	byID         map[string]*declaration
	extensions   []*declaration
	excludes     []any
}

// origin is an SLS file.
type origin struct {
	sls, env string
	includer *origin // the file that first included it
}

// declaration is an ID, with one state for each module.
type declaration struct {
	id     string
	states []*state
	origin *origin
	pos    source.Pos
}

type state struct {
	module  string
	entries []entry
	pos     source.Pos
}

// entry is an item of a state's list: the function's name, or a mapping, which most often has one key.
type entry struct {
	function string
	fields   []field
}

type field struct {
	name  string
	value any
	pos   source.Pos
}

func argument(name string, v any, pos source.Pos) entry {
	return entry{fields: []field{{name, v, pos}}}
}

// key returns the first key, by which Salt knows an entry, or "" for a function.
func (e entry) key() string {
	if len(e.fields) == 0 {
		return ""
	}
	return e.fields[0].name
}

func (s *state) has(key string) bool {
	return slices.ContainsFunc(s.entries, func(e entry) bool { return e.key() == key })
}

func (s *state) functions() []string {
	var names []string
	for _, e := range s.entries {
		if e.fields == nil {
			names = append(names, e.function)
		}
	}
	return names
}

func (d *declaration) state(module string) *state {
	if d == nil {
		return nil
	}
	if i := slices.IndexFunc(d.states, func(s *state) bool { return s.module == module }); i >= 0 {
		return d.states[i]
	}
	return nil
}

func newHigh() *High { return &High{byID: map[string]*declaration{}} }

func (h *High) add(d *declaration) {
	h.declarations = append(h.declarations, d)
	h.byID[d.id] = d
}

// Empty reports whether nothing at all was declared.
func (h *High) Empty() bool { return len(h.declarations)+len(h.extensions)+len(h.excludes) == 0 }

// Exclude leaves out more states. An item is an SLS name or glob, {sls: NAME} or {id: ID}.
func (h *High) Exclude(items ...any) { h.excludes = append(h.excludes, items...) }

// Dict returns the data as state.show_sls shows it.
func (h *High) Dict() *value.Dict {
	dict := value.NewDict()
	for _, d := range h.declarations {
		dict.Set(d.id, d.dict())
	}
	if len(h.extensions) > 0 {
		extensions := value.NewList()
		for _, d := range h.extensions {
			extensions.Append(value.NewDict(d.id, d.dict()))
		}
		dict.Set("__extend__", extensions)
	}
	if len(h.excludes) > 0 {
		dict.Set("__exclude__", h.excludes)
	}
	return dict
}

func (d *declaration) dict() *value.Dict {
	body := value.NewDict()
	for _, s := range d.states {
		items := value.NewList()
		for _, e := range s.entries {
			items.Append(e.value())
		}
		body.Set(s.module, items)
	}
	d.origin.describe(body)
	return body
}

func (e entry) value() any {
	if e.fields == nil {
		return e.function
	}
	dict := value.NewDict()
	for _, f := range e.fields {
		dict.Set(f.name, f.value)
	}
	return dict
}

// describe adds Salt's bookkeeping keys.
func (o *origin) describe(dict *value.Dict) {
	if o == nil {
		return
	}
	dict.Set("__sls__", o.sls)
	dict.Set("__env__", o.env)
	var includers []string
	for includer := o.includer; includer != nil; includer = includer.includer {
		includers = append(includers, includer.sls)
	}
	if includers != nil {
		dict.Set("__sls_included_from__", includers)
	}
}
