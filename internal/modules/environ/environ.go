// Package environ reads and sets the environment variables that a job's commands get.
package environ

import (
	"context"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/lookup"
)

// Module returns the environ module.
func Module() engine.Module {
	return engine.Module{
		Name: "environ",
		Functions: []engine.Function{
			engine.Func("get", get),
			engine.Func("item", item),
			engine.Func("items", items),
			engine.Func("has_value", hasValue),
			engine.Func("setval", setval),
			engine.Func("setenv", setenv).Ignores("update_minion"),
		},
		States: []engine.StateFunction{engine.State[Setenv]("setenv").Ignores("update_minion")},
	}
}

type fallback struct {
	// What to return for a variable that is not set; empty text unless given.
	Default bind.Optional `arg:"default"`
}

func (f fallback) read(job *engine.Job, name string) any {
	if text, ok := variables(job)[host.Fold(name)]; ok {
		return text
	}
	return lookup.Fallback(f.Default)
}

type variable struct {
	// The variable's name.
	Name string `arg:"key,required"`
}

type getArgs struct {
	variable
	fallback
}

// get returns a variable's value.
func get(_ context.Context, job *engine.Job, args getArgs) (any, error) {
	return args.read(job, args.Name), nil
}

type itemArgs struct {
	// A variable's name, or a list of them.
	Names []string `arg:"keys,required"`
	fallback
}

// item returns some variables, by name.
func item(_ context.Context, job *engine.Job, args itemArgs) (*value.Dict, error) {
	found := value.NewDict()
	for _, name := range args.Names {
		found.Set(name, args.read(job, name))
	}
	return found, nil
}

// items returns every variable.
func items(_ context.Context, job *engine.Job, _ struct{}) (map[string]string, error) {
	return variables(job), nil
}

type hasValueArgs struct {
	variable
	// A value that it must have.
	Value *string `arg:"value"`
}

// hasValue reports whether a variable is set.
func hasValue(_ context.Context, job *engine.Job, args hasValueArgs) (bool, error) {
	text, ok := variables(job)[host.Fold(args.Name)]
	return ok && (args.Value == nil || *args.Value == text), nil
}
