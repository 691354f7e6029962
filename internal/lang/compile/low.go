package compile

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
)

// Compile applies extend, use, the _in requisites and exclude, and returns the chunks in order.
// It changes h, so call it once. Of Salt's options it reads disabled_requisites.
func (h *High) Compile(opts *value.Dict) ([]*Chunk, error) {
	if err := h.applyExtensions(); err != nil {
		return nil, err
	}
	if err := h.Verify(); err != nil {
		return nil, err
	}
	if err := h.reverseRequisites(disabledRequisites(opts)); err != nil {
		return nil, err
	}
	h.applyExclusions()
	return h.Expand(), nil
}

// Survey is Compile for a linter: it goes on after a fault, and returns them all.
func (h *High) Survey(opts *value.Dict) (chunks []*Chunk, faults Errors) {
	for _, err := range []error{h.applyExtensions(), h.Verify(), h.reverseRequisites(disabledRequisites(opts))} {
		found, _ := errors.AsType[Errors](err)
		faults = append(faults, found...)
	}
	h.applyExclusions()
	return h.Expand(), faults
}

func disabledRequisites(opts *value.Dict) map[string]bool {
	disabled := map[string]bool{}
	for _, name := range listed(opts.Get("disabled_requisites")) {
		disabled[value.Str(name)] = true
	}
	return disabled
}

func (h *High) exclusions() (sls, ids []string) {
	for _, item := range h.excludes {
		switch dict, isDict := item.(*value.Dict); {
		case !isDict:
			sls = append(sls, value.Str(item))
		case dict.Has("sls"):
			sls = append(sls, dict.Text("sls"))
		case dict.Has("id"):
			ids = append(ids, dict.Text("id"))
		}
	}
	return sls, ids
}

func (h *High) applyExclusions() {
	patterns, ids := h.exclusions()
	for _, id := range ids {
		delete(h.byID, id)
	}
	excluded := map[*origin]bool{}
	h.declarations = slices.DeleteFunc(h.declarations, func(d *declaration) bool {
		if _, known := excluded[d.origin]; !known {
			excluded[d.origin] = slices.ContainsFunc(patterns, func(pattern string) bool { return pyre.Fnmatch(pattern, d.origin.sls) })
		}
		return excluded[d.origin] || h.byID[d.id] == nil
	})
}

// Expand returns the chunks of the declarations as they stand, in order.
func (h *High) Expand() []*Chunk {
	chunks := make([]*Chunk, 0, len(h.declarations))
	for _, d := range h.declarations {
		for _, s := range d.states {
			chunks = append(chunks, d.expand(s)...)
		}
	}
	sortChunks(chunks)
	return chunks
}

func (d *declaration) expand(s *state) []*Chunk {
	chunk := &Chunk{
		Module: s.module, ID: d.id, Name: d.id, SLS: d.origin.sls, Env: d.origin.env,
		Args: value.NewDict("name", d.id), Pos: s.pos, origin: d.origin, fields: make([]field, 0, len(s.entries)),
	}
	var names []any
	for _, e := range s.entries {
		chunk.Function = cmp.Or(e.function, chunk.Function)
		chunk.fields = append(chunk.fields, e.fields...)
	}
	if chunk.Function == "" {
		return nil
	}
	for _, f := range chunk.fields {
		switch f.name {
		case "state", "fun": // Salt's low data uses these keys itself
		case "names":
			names = append(names, listed(f.value)...)
		case "name":
			// A name that YAML did not read as text gives way to the ID.
			text, isText := f.value.(string)
			if chunk.Name = text; !isText {
				chunk.Name = d.id
			}
			chunk.Args.Set("name", chunk.Name)
		default:
			chunk.Args.Set(f.name, f.value)
		}
	}
	if len(names) == 0 {
		return []*Chunk{chunk}
	}
	return chunk.forEach(names)
}

// forEach returns a chunk for each item of names: a name, or a mapping of one to arguments of its own.
func (c *Chunk) forEach(names []any) (chunks []*Chunk) {
	seen := map[string]bool{}
	for _, item := range names {
		named := *c
		named.Args = c.Args.Clone()
		named.Args.Set("name", item)
		if dict, _ := item.(*value.Dict); dict.Len() > 0 {
			name := dict.Keys()[0]
			named.Args.Set("name", name)
			for _, own := range listed(dict.Get(name)) {
				args, _ := own.(*value.Dict)
				named.Args.Update(args)
			}
		}
		if named.Name = value.Str(named.Args.Get("name")); !seen[named.Name] {
			seen[named.Name] = true
			chunks = append(chunks, &named)
			named.Args.Set("name_order", len(chunks))
		}
	}
	return chunks
}

// sortChunks makes each order a number, and sorts by it and then by module, name and function.
func sortChunks(chunks []*Chunk) {
	unordered := int64(1)
	for _, chunk := range chunks {
		if order, ok := chunk.Args.Get("order").(int64); ok && order >= unordered {
			unordered = order + 100
		}
	}
	type ranked struct {
		*Chunk
		order float64
	}
	ranks := make([]ranked, len(chunks))
	for i, chunk := range chunks {
		ranks[i] = ranked{chunk, settleOrder(chunk.Args, unordered)}
	}
	slices.SortStableFunc(ranks, func(a, b ranked) int {
		if a.order != b.order {
			return cmp.Compare(a.order, b.order)
		}
		return strings.Compare(a.Module+a.Name+a.Function, b.Module+b.Name+b.Function)
	})
	for i, rank := range ranks {
		chunks[i] = rank.Chunk
	}
}

// settleOrder replaces a chunk's order with its number. Negative numbers count back from "last".
func settleOrder(args *value.Dict, unordered int64) float64 {
	last := float64(unordered + 1_000_000)
	given, ordered := args.Lookup("order")
	order, whole := float64(unordered), true
	switch given := given.(type) {
	case int64:
		order = float64(given)
	case float64:
		order, whole = given, false
	case string:
		switch given {
		case "first":
			order = 0
		case "last":
			order = last
		}
	}
	if place, ok := args.Get("name_order").(int64); ok && ordered {
		args.Delete("name_order")
		order, whole = order+float64(place)/10000, false
	}
	if order < 0 {
		order += last
	}
	if whole {
		args.Set("order", int64(order))
	} else {
		args.Set("order", order)
	}
	return order
}
