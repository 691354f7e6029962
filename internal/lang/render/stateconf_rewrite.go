package render

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// declaredState is one state function under an ID, with the file's own list of its arguments.
type declaredState struct {
	id, module string
	args       *value.List
}

// statesOf lists a file's states, and turns `id: pkg.installed` into the long form. The compiler reports what is malformed.
func statesOf(high *value.Dict) (states []declaredState) {
	for _, key := range high.Keys() {
		id := value.Str(key)
		if id == "include" || id == "exclude" || id == "extend" || strings.HasPrefix(id, "__") {
			continue
		}
		if function, short := high.Get(key).(string); short {
			high.Set(key, value.NewDict(function, value.NewList()))
		}
		for function, args := range high.Dict(key).All() {
			if list, ok := args.(*value.List); ok {
				module, _, _ := strings.Cut(value.Str(function), ".")
				states = append(states, declaredState{id, module, list})
			}
		}
	}
	return states
}

// mappings returns those items of a list that are mappings.
func mappings(list any) (found []*value.Dict) {
	items, _ := value.Items(list)
	for _, item := range items {
		if dict, ok := item.(*value.Dict); ok {
			found = append(found, dict)
		}
	}
	return found
}

func (s declaredState) reference() *value.Dict { return value.NewDict(s.module, s.id) }

func (s declaredState) argument(name string) (any, bool) {
	for _, arg := range mappings(s.args) {
		if v, ok := arg.Lookup(name); ok {
			return v, true
		}
	}
	return nil, false
}

// rewrite adds the states and requisites that the options ask for, and makes relative names absolute.
func (r *Renderer) rewrite(file File, doc *Document, options stateconfOptions) error {
	high, ok := doc.Value.(*value.Dict)
	if !ok {
		return source.Errorf(file.pos(), "the renderer 'stateconf' needs a mapping of states, but got a %s", value.TypeName(doc.Value))
	}
	names := scope{sls: file.SLS, written: map[string]string{}}
	err := generate(high, options)
	names.resolveFiles(high)
	names.resolveIDs(high.Dict("extend"))
	names.resolveIDs(high)
	if err = errors.Join(err, names.err); err != nil {
		return &source.Error{Pos: file.pos(), Err: err}
	}
	doc.written = names.written
	r.settings.collect(high)
	return nil
}

func generate(high *value.Dict, options stateconfOptions) error {
	states := statesOf(high)
	if options.ordered {
		if err := chain(states); err != nil {
			return err
		}
	}
	if options.start && len(states) > 0 {
		if err := addMarker(high, ".start", "require_in", states[:1]); err != nil {
			return err
		}
	}
	if options.goal {
		return addMarker(high, ".goal", "require", statesOf(high))
	}
	return nil
}

// chain makes each state require the one before it.
func chain(states []declaredState) error {
	for i, state := range states {
		if _, many := state.argument("names"); many {
			return fmt.Errorf("'%s' has 'names', which 'stateconf -o' cannot order; write a loop instead", state.id)
		}
		if i == 0 {
			continue
		}
		required, _ := state.argument("require")
		if list, ok := required.(*value.List); ok {
			list.Items = slices.Insert(list.Items, 0, any(states[i-1].reference()))
		} else {
			state.args.Append(value.NewDict("require", value.NewList(states[i-1].reference())))
		}
	}
	return nil
}

func addMarker(high *value.Dict, id, requisite string, targets []declaredState) error {
	if high.Has(id) {
		return fmt.Errorf("the renderer 'stateconf' generates the ID '%s'; give yours another", id)
	}
	references := value.NewList()
	for _, target := range targets {
		references.Append(target.reference())
	}
	high.Set(id, value.NewDict("stateconf.set", value.NewList(value.NewDict(requisite, references))))
	return nil
}

// scope resolves the names that start with a dot, and keeps the faults in them.
type scope struct {
	sls     string
	written map[string]string
	err     error
}

// resolve replaces a name's leading dots by base, less one part for each.
func (s *scope) resolve(name, base string) string {
	rest, parts := strings.TrimLeft(name, "."), strings.Split(base, ".")
	levels := len(name) - len(rest)
	if levels > len(parts) {
		s.err = errors.Join(s.err, fmt.Errorf("the relative name '%s' climbs above the root of the tree", name))
		return name
	}
	return strings.Join(append(parts[:len(parts)-levels], rest), ".")
}

func relative(v any) (string, bool) {
	name, _ := v.(string)
	return name, strings.HasPrefix(name, ".")
}

func (s *scope) file(v any) any {
	if name, ok := relative(v); ok {
		return s.resolve(name, s.sls)
	}
	return v
}

func (s *scope) id(name string) string {
	if strings.Contains(name, "::") {
		return s.resolve(name, s.sls)
	}
	full := s.resolve(name, s.sls+".")
	if dot := strings.LastIndexByte(full, '.'); dot >= 0 {
		return full[:dot] + "::" + full[dot+1:]
	}
	return full
}

func (s *scope) resolveFiles(high *value.Dict) {
	includes, _ := value.Items(high.Get("include"))
	for i, include := range includes {
		includes[i] = s.file(include)
	}
	for _, include := range mappings(high.Get("include")) {
		for _, env := range include.Keys() {
			include.Set(env, s.file(include.Get(env)))
		}
	}
	for _, exclude := range mappings(high.Get("exclude")) {
		if name, ok := exclude.Lookup("sls"); ok {
			exclude.Set("sls", s.file(name))
		}
	}
}

// resolveIDs renames relative IDs. As in Salt, that moves them after the file's others.
func (s *scope) resolveIDs(high *value.Dict) {
	for _, state := range statesOf(high) {
		s.resolveRequisites(state)
		if _, named := state.argument("name"); !named && state.module != "stateconf" && strings.HasPrefix(state.id, ".") {
			state.args.Items = slices.Insert(state.args.Items, 0, any(value.NewDict("name", state.id[1:])))
		}
	}
	for _, key := range high.Keys() {
		if name, ok := relative(key); ok {
			id, body := s.id(name), high.Get(key)
			if high.Delete(key); high.Has(id) {
				s.err = errors.Join(s.err, fmt.Errorf("'%s' stands for the ID '%s', which the file already has", name, id))
			}
			high.Set(id, body)
			s.written[id] = name
		}
	}
}

func (s *scope) resolveRequisites(state declaredState) {
	for _, kind := range []string{"require", "watch", "use", "listen", "onchanges", "onfail"} {
		for _, arg := range mappings(state.args) {
			for _, target := range append(mappings(arg.Get(kind)), mappings(arg.Get(kind+"_in"))...) {
				for _, module := range target.Keys() {
					if name, ok := relative(target.Get(module)); ok {
						target.Set(module, s.id(name))
					}
				}
			}
		}
	}
}
