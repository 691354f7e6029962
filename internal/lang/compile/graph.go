package compile

import (
	"maps"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
)

// Graph knows which chunks each requisite names. Chunks go by their index. It is not safe for concurrent use.
type Graph struct {
	Chunks []*Chunk
	// Requisites holds each chunk's requisites but listen, in the order in which their targets run.
	Requisites [][]Requisite

	resolved    map[Ref]*Targets
	names, sls  index
	includes    map[string][]*origin // what the files of each name were the first to include
	ofOrigin    map[*origin][]int
	suggestions hinter
}

// Requisite is one item of one of a chunk's lists of requisites.
type Requisite struct {
	Kind Kind
	*Targets
}

// Targets is the chunks that a Ref names, in order. All who use the Ref share it.
type Targets struct {
	Ref     Ref
	Indexes []int
}

// NewGraph resolves the chunks' requisites. Of Salt's options it reads disabled_requisites.
func NewGraph(chunks []*Chunk, opts *value.Dict) *Graph {
	g := &Graph{
		Chunks: chunks, Requisites: make([][]Requisite, len(chunks)), resolved: map[Ref]*Targets{},
		names: index{chunks: make(map[string][]int, len(chunks))}, sls: index{chunks: map[string][]int{}},
		includes: map[string][]*origin{}, ofOrigin: map[*origin][]int{},
	}
	for i, chunk := range chunks {
		g.names.add(chunk.ID, i)
		g.names.add(chunk.Name, i)
		g.sls.add(chunk.SLS, i)
		g.addOrigin(chunk.origin)
		g.ofOrigin[chunk.origin] = append(g.ofOrigin[chunk.origin], i)
	}
	disabled := disabledRequisites(opts)
	for i, chunk := range chunks {
		for _, kind := range orderingKinds() {
			if disabled[string(kind)] {
				continue
			}
			for _, targets := range g.Named(chunk, string(kind)) {
				g.Requisites[i] = append(g.Requisites[i], Requisite{kind, targets})
			}
		}
	}
	return g
}

func (g *Graph) addOrigin(o *origin) {
	for ; o != nil && o.includer != nil; o = o.includer {
		if _, known := g.ofOrigin[o]; known {
			return
		}
		g.ofOrigin[o] = nil
		g.includes[o.includer.sls] = append(g.includes[o.includer.sls], o)
	}
}

// Named returns what each item of a chunk's argument names.
func (g *Graph) Named(chunk *Chunk, arg string) (all []*Targets) {
	for _, item := range listed(chunk.Args.Get(arg)) {
		if ref, ok := refOf(item); ok {
			ref.Module, _, _ = strings.Cut(ref.Module, ".")
			all = append(all, g.Resolve(ref))
		}
	}
	return all
}

// Resolve returns the chunks with that ID or name, or those of that SLS and all that it includes.
func (g *Graph) Resolve(ref Ref) *Targets {
	if known, ok := g.resolved[ref]; ok {
		return known
	}
	var found []int
	if ref.Module == bySLS {
		found = g.sls.match(ref.Name)
		pending := slices.Clone(g.includes[ref.Name])
		seen := map[*origin]bool{} // a name can recur in another environment
		for i := 0; i < len(pending); i++ {
			if o := pending[i]; !seen[o] {
				seen[o] = true
				found = append(found, g.ofOrigin[o]...)
				pending = append(pending, g.includes[o.sls]...)
			}
		}
	} else {
		found = slices.DeleteFunc(g.names.match(ref.Name), func(i int) bool { return !ref.Bare() && g.Chunks[i].Module != ref.Module })
	}
	slices.Sort(found)
	g.resolved[ref] = &Targets{ref, slices.Compact(found)}
	return g.resolved[ref]
}

// index finds chunks by a name or a glob.
type index struct {
	chunks map[string][]int
	sorted []string // made for the first glob
}

func (x *index) add(name string, chunk int) {
	if known := x.chunks[name]; len(known) == 0 || known[len(known)-1] != chunk {
		x.chunks[name] = append(known, chunk)
	}
}

func (x *index) keys() []string {
	if x.sorted == nil {
		x.sorted = slices.Sorted(maps.Keys(x.chunks))
	}
	return x.sorted
}

// match returns a new slice, in no order. A name with brackets in it also matches itself.
func (x *index) match(pattern string) []int {
	found := slices.Clone(x.chunks[pattern])
	if !pyre.HasGlob(pattern) {
		return found
	}
	prefix := literalPrefix(pattern)
	start, _ := slices.BinarySearch(x.keys(), prefix)
	for _, name := range x.sorted[start:] {
		if !strings.HasPrefix(name, prefix) {
			break
		}
		if pyre.Fnmatch(pattern, name) {
			found = append(found, x.chunks[name]...)
		}
	}
	return found
}
