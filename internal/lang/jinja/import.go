package jinja

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/jinja/syntax"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// loaded is a template that has been named. Without context it runs once, however often it is imported.
type loaded struct {
	file   *syntax.File
	module *module
}

// load returns the first template that exists, of a name or a list of them; else nil, if that is allowed.
func (r *run) load(names any, ignoreMissing bool) *loaded {
	choices := []any{py.Defined(names)}
	if _, single := py.AsText(names); !single {
		choices = slices.DeleteFunc(py.Collect(names), py.IsUndefined)
	}
	var absent []error
	for i := range choices {
		name := py.Params(choices).Text(i)
		if known, ok := r.loaded[name]; ok {
			return known
		}
		file, err := r.Host.Load(name, r.file)
		if errors.Is(err, fs.ErrNotExist) {
			absent = append(absent, err)
			continue
		}
		checkPlaced(err)
		return r.remember(name, file)
	}
	if !ignoreMissing {
		if absent == nil {
			py.Raise("the list of templates is empty")
		}
		// Not wrapped: a missing import must not pass for a missing SLS file.
		py.Raise("%s", errors.Join(absent...).Error())
	}
	return nil
}

func (r *run) remember(name string, file *syntax.File) *loaded {
	r.enter(frame{site: site{file: file}})
	r.checkNeeds(file)
	r.leave()
	if r.loaded == nil {
		r.loaded = map[string]*loaded{}
	}
	r.loaded[name] = &loaded{file: file}
	return r.loaded[name]
}

func (r *run) nested(file *syntax.File, outer *scope) *unit {
	r.enter(frame{})
	u := r.template(file, outer)
	r.leave()
	return u
}

func (r *run) include(n *syntax.Include, s *scope) {
	switch t := r.load(r.evalAt(n.Template, s), n.IgnoreMissing); {
	case t == nil:
	case n.WithContext:
		r.nested(t.file, s)
	default:
		r.write(n, r.sharedModule(t).String())
	}
}

func (r *run) importTag(n *syntax.Import, s *scope) {
	var m *module
	if t := r.load(r.evalAt(n.Template, s), false); n.WithContext {
		m = r.newModule(t.file, &scope{many: s.flatten()})
	} else {
		m = r.sharedModule(t)
	}
	if n.Format != "" {
		r.define(n.Target, r.decode(n.Format, m.out), s)
	} else if n.Target != "" {
		r.defineImported(n.Target, m, s)
	}
	for _, imported := range n.Names {
		r.defineImported(imported.Alias, r.attr(m, imported.Name), s)
	}
}

func (r *run) defineImported(name string, v any, s *scope) {
	if s.set(name, v); s == r.unit.top {
		if r.unit.imported == nil {
			r.unit.imported = map[string]bool{}
		}
		r.unit.imported[name] = true
	}
}

func (r *run) decode(format string, text *Output) any {
	if format == "text" {
		return text.String()
	}
	v, err := r.Host.Decode(format, text)
	checkPlaced(err)
	return v
}

// module is an imported template: its top-level names, and as text, what it printed.
type module struct {
	name string
	unit *unit
	out  *Output
}

func (r *run) newModule(file *syntax.File, outer *scope) *module {
	m := &module{name: file.Name}
	m.out = r.capture(&Output{mapped: true}, func() { m.unit = r.nested(file, outer) })
	r.made(m.String())
	return m
}

func (r *run) sharedModule(t *loaded) *module {
	if t.module == nil {
		t.module = r.newModule(t.file, r.globalScope())
	}
	return t.module
}

func (*module) TypeName() string { return "TemplateModule" }

func (m *module) Repr() string { return "<TemplateModule " + value.Repr(m.name) + ">" }

func (m *module) String() string { return m.out.String() }

func (m *module) Attr(name string) (any, bool) {
	v, ok := m.unit.top.own(name)
	return v, ok && !m.unit.imported[name] && !strings.HasPrefix(name, "_")
}

func (m *module) Lacks(name string) string {
	vars := map[string]any{}
	m.unit.top.copyTo(vars)
	if m.unit.imported[name] {
		return fmt.Sprintf("%s only imports '%s'; to pass it on, add `set %[2]s = %[2]s` there", m.name, name)
	}
	return fmt.Sprintf("%s does not export '%s'%s", m.name, name, source.DidYouMean(name, slices.Sorted(maps.Keys(vars))))
}
