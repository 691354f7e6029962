package compile

import (
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// Verify finds the malformed states, which stop a run before it starts.
func (h *High) Verify() error {
	v := verifier{needs: map[string]need{}}
	for _, d := range h.declarations {
		for _, s := range d.states {
			v.checkFunction(d, s)
			for _, e := range s.entries {
				v.checkEntry(d, s, e)
			}
		}
	}
	return v.faults.orNil()
}

type verifier struct {
	faults Errors
	needs  map[string]need
}

// need is the last list of requisites that was seen for an ID.
type need struct {
	module string
	refs   map[Ref]bool
}

func (v *verifier) checkFunction(d *declaration, s *state) {
	functions := s.functions()
	for _, function := range functions {
		if word, _, spaced := strings.Cut(strings.TrimSpace(function), " "); spaced {
			v.faults.add(s.pos, "an argument of the ID '%s' that starts with '%s' is not 'NAME: VALUE'; is a colon missing?", d.id, word)
			return
		}
	}
	switch {
	case len(functions) > 1:
		v.faults.add(s.pos, "too many functions for '%s' in the ID '%s': %s; an argument needs a colon and a space after its name",
			s.module, d.id, strings.Join(functions, ", "))
	case len(functions) == 0 && s.module != "require" && s.module != "watch": // Salt overlooks these two
		v.faults.add(s.pos, "no function is declared for '%s' in the ID '%s'; write '%[1]s.FUNCTION'", s.module, d.id)
	}
}

func (v *verifier) checkEntry(d *declaration, s *state, e entry) {
	key := e.key()
	switch Kind(key) {
	case Require, Watch, Prereq, OnChanges, "names":
	default:
		return
	}
	f := e.fields[0]
	items, ok := value.Items(f.value)
	switch {
	case !ok:
		v.faults.add(f.pos, "'%s' in the ID '%s' must be a list; start each item with '- '", key, d.id)
	case key == "names":
	case len(e.fields) > 1:
		v.faults.add(e.fields[1].pos, "'%s' in the ID '%s' needs a '- ' of its own", e.fields[1].name, d.id)
	default:
		v.checkRequisites(d, s, f, items)
	}
}

func (v *verifier) checkRequisites(d *declaration, s *state, f field, items []any) {
	own := need{s.module, make(map[Ref]bool, len(items))}
	v.needs[d.id] = own
	for _, item := range items {
		if _, bare := item.(string); bare {
			continue
		}
		dict, _ := item.(*value.Dict)
		if dict.Len() == 0 || !value.Hashable(dict.Get(dict.Keys()[0])) {
			v.faults.add(f.pos, "each item of '%s' in the ID '%s' must be an ID, or 'MODULE: ID'", f.name, d.id)
			continue
		}
		key := dict.Keys()[0]
		ref := Ref{value.Str(key), dict.Text(key)}
		if module, _, dotted := strings.Cut(ref.Module, "."); dotted {
			v.faults.add(f.pos, dottedRequisite, f.name, d.id, ref.Module, module)
		}
		own.refs[ref] = true
		// Salt finds this shortest kind of cycle before the run, and the others within it.
		if other := v.needs[ref.Name]; other.module == ref.Module && other.refs[Ref{s.module, d.id}] {
			v.faults.add(f.pos, "recursive requisite: %s: %s -> %s -> %[1]s: %[2]s", s.module, d.id, ref)
		}
	}
}

const dottedRequisite = "'%s' in the ID '%s' names the function '%s', but a requisite takes a module; did you mean '%s'?"
