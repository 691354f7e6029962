package compile

import (
	"cmp"
	"strings"

	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// parser adds the data of one file to a High.
type parser struct {
	high   *High
	faults *Errors
	doc    render.Document
	path   string
	origin *origin
}

// include is an item of an include list.
type include struct {
	env, name string
	pos       source.Pos
}

func (p *parser) pos(dict *value.Dict, key any) source.Pos {
	pos := p.doc.KeyPos(dict, key)
	pos.File = cmp.Or(pos.File, p.path)
	return pos
}

// parse returns what the file includes.
func (p *parser) parse() (includes []include) {
	data, ok := p.doc.Value.(*value.Dict)
	if !ok && value.Truth(p.doc.Value) {
		p.faults.add(source.Pos{File: p.path}, "an SLS must be a mapping of state IDs, but this one renders to a %s", value.TypeName(p.doc.Value))
	}
	for key, body := range data.All() {
		pos := p.pos(data, key)
		switch key {
		case "include":
			includes = p.includes(body, pos)
		case "exclude", "__exclude__":
			p.high.Exclude(p.list(key, body, pos)...)
		case "extend":
			p.extensions(body, pos)
		case "__extend__":
			for _, item := range p.list(key, body, pos) {
				p.extensions(item, pos)
			}
		default:
			p.declare(p.declaration(key, body, pos))
		}
	}
	return includes
}

func (p *parser) list(key, v any, pos source.Pos) []any {
	items, ok := value.Items(v)
	if !ok {
		p.faults.add(pos, "'%s' must be a list, not this %s; start each item with '- '", key, value.TypeName(v))
	}
	return items
}

func (p *parser) includes(body any, pos source.Pos) (includes []include) {
	for _, item := range p.list("include", body, pos) {
		switch item := item.(type) {
		case nil:
			p.faults.add(pos, "'include' lists an empty name")
		case *value.Dict:
			for env, name := range item.All() {
				includes = append(includes, include{value.Str(env), value.Str(name), p.pos(item, env)})
			}
		default:
			includes = append(includes, include{p.origin.env, value.Str(item), pos})
		}
	}
	return includes
}

func (p *parser) extensions(body any, pos source.Pos) {
	ids, ok := body.(*value.Dict)
	if !ok {
		p.faults.add(pos, "'extend' must be a mapping of state IDs, not this %s", value.TypeName(body))
	}
	for id, states := range ids.All() {
		if d := p.declaration(id, states, p.pos(ids, id)); d != nil && len(d.states) > 0 {
			p.high.extensions = append(p.high.extensions, d)
		}
	}
}

func (p *parser) declare(d *declaration) {
	if d == nil {
		return
	}
	if other := p.high.byID[d.id]; other != nil {
		p.faults.add(d.pos, "conflicting IDs: '%s' of the SLS '%s:%s' is also declared by '%s:%s' at %s; rename one, or use 'extend'",
			d.id, d.origin.env, d.origin.sls, other.origin.env, other.origin.sls, other.pos)
		return
	}
	p.high.add(d)
}

// declaration returns nil for a fault, and for a key that is Salt's bookkeeping.
func (p *parser) declaration(key, body any, pos source.Pos) *declaration {
	id, ok := key.(string)
	if !ok {
		p.faults.add(pos, "the ID %s is read as a value of type %s; put it in quotes", value.Str(key), value.TypeName(key))
		return nil
	}
	if strings.HasPrefix(id, "__") {
		return nil
	}
	d := &declaration{id: id, origin: p.origin, pos: pos}
	if short, ok := body.(string); ok && strings.Contains(short, ".") {
		p.addState(d, short, value.Tuple{}, pos)
		return d
	}
	states, ok := body.(*value.Dict)
	if !ok {
		p.faults.add(pos, "the ID '%s' must hold states, such as 'pkg.installed', not this %s%s",
			id, value.TypeName(body), source.DidYouMean(id, []string{"include", "exclude"}))
		return nil
	}
	if states.Has("__sls__") || states.Has("__env__") {
		d.origin = &origin{cmp.Or(states.Text("__sls__"), p.origin.sls), cmp.Or(states.Text("__env__"), p.origin.env), p.origin.includer}
	}
	// Salt moves each MODULE.FUNCTION after the bare modules, and numbers the states in that order.
	for _, dotted := range [...]bool{false, true} {
		for key, entries := range states.All() {
			if name := value.Str(key); strings.Contains(name, ".") == dotted && !strings.HasPrefix(name, "__") {
				p.addState(d, name, entries, p.pos(states, key))
			}
		}
	}
	return d
}

func (p *parser) addState(d *declaration, name string, body any, pos source.Pos) {
	module, function, dotted := strings.Cut(name, ".")
	items, isList := value.Items(body)
	switch {
	case body == nil:
		p.faults.add(pos, "'%s' in the ID '%s' has a trailing colon and no arguments; remove the colon", name, d.id)
	case !isList:
		p.faults.add(pos, "the arguments of '%s' in the ID '%s' must be a list; start each with '- '", name, d.id)
	case d.state(module) != nil:
		p.faults.add(pos, "the ID '%s' has more than one state of the module '%s'; give each an ID of its own", d.id, module)
	default:
		s := &state{module: module, pos: pos, entries: p.entries(items)}
		if dotted {
			s.entries = append(s.entries, entry{function: function})
		}
		d.states = append(d.states, s)
	}
}

// entries skips items that are neither text nor a mapping, as Salt does.
func (p *parser) entries(items []any) []entry {
	entries := make([]entry, 0, len(items)+2) // with room for the function and the order
	for _, item := range items {
		switch item := item.(type) {
		case string:
			entries = append(entries, entry{function: item})
		case *value.Dict:
			var e entry
			for key, v := range item.All() {
				e.fields = append(e.fields, field{value.Str(key), v, p.pos(item, key)})
			}
			if e.fields != nil {
				entries = append(entries, e)
			}
		}
	}
	return entries
}

// HighOf reads high data that is already rendered. The name is for messages.
func HighOf(name string, doc render.Document) (*High, error) {
	var faults Errors
	p := parser{high: newHigh(), faults: &faults, doc: doc, path: name, origin: &origin{}}
	if includes := p.parse(); len(includes) > 0 {
		faults.add(includes[0].pos, "'include' works only in SLS files")
	}
	return p.high, faults.orNil()
}
