// Package sys lists the functions and states that Pinch has.
package sys

import (
	"context"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/pyre"
)

// Module returns the sys module.
func Module() engine.Module {
	return engine.Module{Name: "sys", Functions: []engine.Function{
		engine.Pure("list_functions", listFunctions),
		engine.Pure("list_modules", listModules),
		engine.Pure("list_state_functions", listStateFunctions),
		engine.Pure("list_state_modules", listStateModules),
		engine.Pure("reload_modules", reloadModules),
	}}
}

type filter struct {
	// Modules' names, or globs of functions' names; everything unless given.
	Patterns []string `arg:"*"`
}

func (f filter) functions(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		return len(f.Patterns) > 0 && !slices.ContainsFunc(f.Patterns, func(pattern string) bool {
			return pyre.Fnmatch(pattern, name) || strings.HasPrefix(name, pattern+".")
		})
	})
}

func (f filter) modules(names []string) []string {
	names = f.functions(names)
	for i, name := range names {
		names[i], _, _ = strings.Cut(name, ".")
	}
	return slices.Compact(names)
}

func allNames(ctx context.Context, job *engine.Job, states bool) []string {
	switch {
	case job.Loader != nil:
		return job.Loader.Names(ctx, job, states)
	case states:
		return job.Registry.StateNames()
	}
	return job.Registry.FunctionNames()
}

// listFunctions returns the names of the execution functions.
func listFunctions(ctx context.Context, job *engine.Job, f filter) ([]string, error) {
	return f.functions(allNames(ctx, job, false)), nil
}

// listModules returns the names of the modules that have execution functions.
func listModules(ctx context.Context, job *engine.Job, f filter) ([]string, error) {
	return f.modules(allNames(ctx, job, false)), nil
}

// listStateFunctions returns the names of the state functions.
func listStateFunctions(ctx context.Context, job *engine.Job, f filter) ([]string, error) {
	return f.functions(allNames(ctx, job, true)), nil
}

// listStateModules returns the names of the modules that have state functions.
func listStateModules(ctx context.Context, job *engine.Job, f filter) ([]string, error) {
	return f.modules(allNames(ctx, job, true)), nil
}

// reloadModules has the tree's own modules loaded anew. The built-in ones always look at the host afresh.
func reloadModules(_ context.Context, job *engine.Job, _ struct{}) (bool, error) {
	if job.Loader != nil {
		job.Loader.Refresh()
	}
	return true, nil
}
