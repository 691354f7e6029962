package compile

import (
	"slices"

	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// finder looks declarations up as extend and the _in requisites do: exactly, with no globs.
type finder struct {
	*High
	byValue  map[Ref][]*declaration // by a module, and the text of any argument
	byName   map[string]Ref         // the first state with each name argument
	bySLS    map[string][]*declaration
	excluded map[string]bool // SLS names
	hints    hinter
}

func newFinder(h *High) *finder {
	f := &finder{
		High: h, byValue: map[Ref][]*declaration{}, byName: map[string]Ref{},
		bySLS: map[string][]*declaration{}, excluded: map[string]bool{},
	}
	for _, d := range h.declarations {
		f.bySLS[d.origin.sls] = append(f.bySLS[d.origin.sls], d)
		for _, s := range d.states {
			f.index(d, s)
		}
	}
	names, _ := h.exclusions()
	for _, name := range names {
		f.excluded[name] = true
	}
	return f
}

func (f *finder) index(d *declaration, s *state) {
	for _, e := range s.entries {
		for _, arg := range e.fields {
			text, ok := arg.value.(string)
			if !ok {
				continue
			}
			if _, taken := f.byName[text]; arg.name == "name" && !taken {
				f.byName[text] = Ref{s.module, d.id}
			}
			ref := Ref{s.module, text}
			if found := f.byValue[ref]; len(found) == 0 || found[len(found)-1] != d {
				f.byValue[ref] = append(found, d)
			}
		}
	}
}

// find returns the state with this ID, or else those of the module that have the name as any argument's value.
func (f *finder) find(ref Ref) []*declaration {
	if d := f.byID[ref.Name]; d.state(ref.Module) != nil {
		return []*declaration{d}
	}
	return f.byValue[ref]
}

// target returns the declaration that an extension is for, or else says why there is none.
func (f *finder) target(extension *declaration, verb string, faults *Errors) *declaration {
	ref := Ref{extension.states[0].module, extension.id}
	found := f.find(ref)
	switch other := f.byID[ref.Name]; {
	case len(found) == 1:
		return found[0]
	case len(found) > 1:
		faults.add(extension.pos, "cannot %s '%s': both '%s' and '%s' fit; name the state by its ID", verb, ref, found[0].id, found[1].id)
	case other != nil && len(other.states) > 0:
		faults.add(extension.pos, "cannot %s '%s': that ID has no such state; did you mean '%s'?", verb, ref, Ref{other.states[0].module, other.id})
	default:
		hint := f.hints.didYouMean(ref.Name, f.ids)
		if hint == "" {
			hint = "; is an include missing?"
		}
		*faults = append(*faults, Undeclared{ref, source.Errorf(extension.pos, "cannot %s '%s': no state in this run has that ID or name%s", verb, ref, hint)})
	}
	return nil
}

func (h *High) ids() []string {
	ids := make([]string, len(h.declarations))
	for i, d := range h.declarations {
		ids[i] = d.id
	}
	return ids
}

// applyExtensions merges each `extend` into its target.
func (h *High) applyExtensions() error {
	if len(h.extensions) == 0 {
		return nil
	}
	var faults Errors
	f, m := newFinder(h), merger{}
	for _, extension := range h.extensions {
		d := h.byID[extension.id]
		if d == nil {
			d = f.target(extension, "extend", &faults)
		}
		if d != nil && !f.excluded[extension.origin.sls] {
			m.extend(d, extension)
		}
	}
	h.extensions = nil
	return faults.orNil()
}

// merger holds the lists that it made. It may append to those alone, since YAML's anchors share the others.
type merger map[*value.List]bool

func (m merger) extend(d, extension *declaration) {
	for _, more := range extension.states {
		s := d.state(more.module)
		if s == nil {
			d.states = append(d.states, more)
			continue
		}
		for _, e := range more.entries {
			m.merge(s, e)
		}
	}
}

// merge appends to a list of requisites, and replaces the function or any other argument.
func (m merger) merge(s *state, e entry) {
	merged := false
	for i, old := range s.entries {
		switch key := e.key(); {
		case key == old.key() && IsRequisite(key):
			s.entries[i], merged = m.concat(old, e), true
		case key == old.key(), key == "name" && old.key() == "names":
			s.entries[i], merged = e, true
		}
	}
	if !merged {
		s.entries = append(s.entries, e)
	}
}

func (m merger) concat(old, more entry) entry {
	list, _ := old.fields[0].value.(*value.List)
	if !m[list] {
		list = value.ListOf(listed(old.fields[0].value))
		m[list] = true
		old.fields = slices.Clone(old.fields)
		old.fields[0].value = list
	}
	list.Append(listed(more.fields[0].value)...)
	return old
}
