package compile

import (
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/lang/source"
)

// Faults returns each missing requisite and each cycle, without running anything.
func (g *Graph) Faults() Errors {
	var faults Errors
	for i, chunk := range g.Chunks {
		faults = append(faults, g.Missing(i)...)
		for _, arg := range []string{"listen", "listen_in"} {
			for _, targets := range g.Named(chunk, arg) {
				if len(targets.Indexes) == 0 {
					faults = append(faults, g.NotFound(chunk, arg, targets.Ref))
				}
			}
		}
	}
	return append(faults, g.cycles()...)
}

// Missing returns a fault for each of a chunk's requisites that names nothing.
func (g *Graph) Missing(chunk int) (faults Errors) {
	for _, requisite := range g.Requisites[chunk] {
		if len(requisite.Indexes) == 0 {
			faults = append(faults, g.NotFound(g.Chunks[chunk], string(requisite.Kind), requisite.Ref))
		}
	}
	return faults
}

// NotFound returns the fault for an item of a chunk's argument that names nothing.
func (g *Graph) NotFound(chunk *Chunk, arg string, ref Ref) error {
	var hint string
	if ref.Module == bySLS {
		if hint = g.suggestions.didYouMean(ref.Name, g.sls.keys); hint == "" {
			hint = "; that SLS must be included, and have states"
		}
	} else if others := g.names.chunks[ref.Name]; len(others) > 0 {
		hint = fmt.Sprintf("; did you mean '%s'?", Ref{g.Chunks[others[0]].Module, ref.Name})
	} else {
		hint = g.suggestions.didYouMean(ref.Name, g.names.keys)
	}
	return Undeclared{ref, source.Errorf(chunk.ArgPos(arg), "the requisite '%s' under '%s' was not found%s", ref, arg, hint)}
}

// cycles searches depth first, on a stack of its own. A prereq only previews its target, so it closes no cycle.
func (g *Graph) cycles() (faults Errors) {
	type visit struct{ chunk, requisite, target int }
	const unseen, finished = 0, -1
	depth := make([]int, len(g.Chunks))
	cleared := map[*Targets]bool{}
	for root := range g.Chunks {
		if depth[root] != unseen {
			continue
		}
		depth[root] = 1
		for stack := []visit{{chunk: root}}; len(stack) > 0; {
			v := &stack[len(stack)-1]
			if v.requisite == len(g.Requisites[v.chunk]) {
				depth[v.chunk], stack = finished, stack[:len(stack)-1]
				continue
			}
			r := g.Requisites[v.chunk][v.requisite]
			if r.Kind == Prereq || cleared[r.Targets] || v.target == len(r.Indexes) {
				cleared[r.Targets] = cleared[r.Targets] || r.Kind != Prereq
				v.requisite, v.target = v.requisite+1, 0
				continue
			}
			next := r.Indexes[v.target]
			v.target++
			if depth[next] == unseen {
				stack = append(stack, visit{chunk: next})
				depth[next] = len(stack)
			} else if depth[next] != finished {
				cycle := stack[depth[next]-1:]
				faults = append(faults, Cycle(r.Kind, len(cycle), func(i int) *Chunk { return g.Chunks[cycle[i].chunk] }))
			}
		}
	}
	return faults
}

// Cycle returns the fault for chunks that each need the next, and the last, by a requisite of this kind, the first.
func Cycle(kind Kind, length int, at func(int) *Chunk) error {
	const shownAtEachEnd = 10
	last := at(length - 1)
	links := []string{last.String()}
	for i := 0; i < length; i++ {
		if hidden := length - 2*shownAtEachEnd; i == shownAtEachEnd && hidden > 1 {
			links = append(links, fmt.Sprintf("(%d more)", hidden))
			i += hidden
		}
		links = append(links, at(i).String())
	}
	return source.Errorf(last.ArgPos(string(kind)), "recursive requisite: %s", strings.Join(links, " -> "))
}
