package custom

import (
	"context"
	"slices"

	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
)

// Outline is what the source of a tree's own modules shows of them. It can run none of them.
type Outline struct{ files []*file }

// ReadOutline reads the modules of every environment, and the extra ones, as ExtraService gives them.
func ReadOutline(ctx context.Context, from tree.Files, extras *value.Dict) (Outline, error) {
	found, err := readExtras(ctx, extras)
	if err != nil {
		return Outline{}, err
	}
	outline := Outline{found.files}
	envs, err := from.Envs(ctx)
	if err != nil {
		return outline, err
	}
	for _, env := range envs {
		if found, err = readCatalog(ctx, from, env, Folders()); err != nil {
			return outline, err
		}
		outline.files = append(outline.files, found.files...)
	}
	return outline, nil
}

// MayGiveFunction reports whether a run would look for an execution function in the tree's own code.
func (o Outline) MayGiveFunction(name string, builtIn bool) bool {
	return o.mayGive(modules, name, builtIn)
}

// MayGiveState is MayGiveFunction for a state function.
func (o Outline) MayGiveState(name string, builtIn bool) bool {
	return o.mayGive(states, name, builtIn)
}

func (o Outline) mayGive(k kind, name string, builtIn bool) bool {
	return slices.ContainsFunc(o.files, func(f *file) bool { return f.kind == k && f.mayGive(name, builtIn) })
}

// Functions returns the execution functions that the Python modules seem to have.
func (o Outline) Functions() (names []string) {
	for _, f := range o.files {
		if f.kind == modules {
			names = append(names, f.fullNames()...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
