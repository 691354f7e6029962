package compile

import (
	"strings"

	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// reverser turns the requisites that act on another state (the _in forms, prereq and use) into extensions of it.
type reverser struct {
	*finder
	additions *High
	merger    merger
	faults    Errors
}

// giver is a state, and its argument that names others.
type giver struct {
	*declaration
	own *state
	arg field
}

func (g giver) ref() Ref { return Ref{g.own.module, g.id} }

func (h *High) reverseRequisites(disabled map[string]bool) error {
	r := reverser{additions: newHigh(), merger: merger{}}
	for _, d := range h.declarations {
		for _, s := range d.states {
			for _, e := range s.entries {
				if !actsOnTarget(e.key()) || disabled[e.key()] {
					continue
				}
				if r.finder == nil {
					r.finder = newFinder(h)
				}
				r.give(giver{d, s, e.fields[0]})
			}
		}
	}
	for _, addition := range r.additions.declarations {
		if d := r.target(addition, "add a requisite to", &r.faults); d != nil {
			r.merger.extend(d, addition)
		}
	}
	return r.faults.orNil()
}

func actsOnTarget(key string) bool {
	switch key {
	case "require_in", "watch_in", "onchanges_in", "onfail_in", "prereq", "prereq_in", "use", "use_in":
		return true
	}
	return false
}

func (r *reverser) give(g giver) {
	if r.excluded[g.origin.sls] {
		return
	}
	for _, ref := range r.targets(g) {
		switch key := g.arg.name; key {
		case "prereq":
			for _, d := range r.find(ref) {
				r.link(Ref{ref.Module, d.id}, Prerequired, g.ref(), g.arg.pos)
			}
		case "prereq_in":
			r.link(g.ref(), Prerequired, ref, g.arg.pos)
			r.link(ref, Prereq, g.ref(), g.arg.pos)
		case "use":
			for _, d := range r.find(ref) {
				r.lend(d.state(ref.Module), g.id, g.own)
			}
		case "use_in":
			for _, d := range r.find(ref) {
				r.lend(g.own, d.id, d.state(ref.Module))
			}
		default:
			r.link(ref, Kind(strings.TrimSuffix(key, "_in")), g.ref(), g.arg.pos)
		}
	}
}

// targets returns what an argument names, each with its module.
func (r *reverser) targets(g giver) (refs []Ref) {
	items, _ := value.Items(g.arg.value)
	if mapping, ok := g.arg.value.(*value.Dict); ok {
		for module, name := range mapping.All() {
			items = append(items, value.NewDict(module, name))
		}
	}
	for _, item := range items {
		ref, ok := refOf(item)
		module, _, dotted := strings.Cut(ref.Module, ".")
		switch {
		case !ok:
		case dotted:
			r.faults.add(g.arg.pos, dottedRequisite, g.arg.name, g.id, ref.Module, module)
		case module == bySLS:
			for _, d := range r.bySLS[ref.Name] {
				for _, s := range d.states {
					refs = append(refs, Ref{s.module, d.id})
				}
			}
		case module != byID:
			refs = append(refs, ref)
		default:
			// Salt lets a bare name that fits nothing pass.
			_, explicit := item.(*value.Dict)
			if found, ok := r.bare(ref); ok || explicit {
				refs = append(refs, found)
			}
		}
	}
	return refs
}

func (r *reverser) bare(ref Ref) (Ref, bool) {
	if d := r.byID[ref.Name]; d != nil && len(d.states) > 0 {
		return Ref{d.states[0].module, d.id}, true
	}
	if named, ok := r.byName[ref.Name]; ok {
		return named, true
	}
	return ref, false
}

// link gives one state a requisite on another.
func (r *reverser) link(from Ref, kind Kind, to Ref, pos source.Pos) {
	r.add(from, argument(string(kind), value.NewList(value.NewDict(to.Module, to.Name)), pos))
}

// lend gives a state the arguments of another that it lacks, but for names and the plain requisites.
func (r *reverser) lend(from *state, id string, to *state) {
	for _, e := range from.entries {
		switch key := e.key(); key {
		case "name", "names", "require", "watch", "onchanges", "onfail", "onfail_stop":
		default:
			if len(e.fields) == 1 && !actsOnTarget(key) && !to.has(key) {
				r.add(Ref{to.module, id}, e)
			}
		}
	}
}

// add groups the additions by name, as Salt does: the first module given for a name decides which ID gets them all.
func (r *reverser) add(to Ref, e entry) {
	pos := e.fields[0].pos
	d := r.additions.byID[to.Name]
	if d == nil {
		d = &declaration{id: to.Name, pos: pos}
		r.additions.add(d)
	}
	r.merger.extend(d, &declaration{states: []*state{{module: to.Module, entries: []entry{e}, pos: pos}}})
}
