package engine

import (
	"maps"
	"slices"
)

// Module is one of Salt's modules: its states and its execution functions.
type Module struct {
	Name      string
	States    []StateFunction
	Functions []Function
}

// Registry finds functions by their full names, such as "file.managed". It never changes.
type Registry struct {
	states    map[string]StateFunction
	functions map[string]Function
	platform  Platforms          // zero for all
	foreign   map[string]Foreign // by the name of a module or a function
}

// NewRegistry returns a registry of the modules. A later definition replaces an earlier one.
func NewRegistry(modules ...Module) *Registry {
	r := &Registry{states: map[string]StateFunction{}, functions: map[string]Function{}, foreign: map[string]Foreign{}}
	r.add(modules)
	return r
}

// With returns a registry that also has these modules, whose definitions win.
func (r *Registry) With(modules ...Module) *Registry {
	wider := &Registry{states: maps.Clone(r.states), functions: maps.Clone(r.functions), platform: r.platform, foreign: maps.Clone(r.foreign)}
	wider.add(modules)
	return wider
}

func (r *Registry) add(modules []Module) {
	for _, module := range modules {
		for _, state := range module.States {
			if name := module.Name + "." + state.Name; r.admits(name, state.Limits) {
				r.states[name] = state
			}
		}
		for _, function := range module.Functions {
			if name := module.Name + "." + function.Name; r.admits(name, function.Limits) {
				r.functions[name] = function
			}
		}
	}
}

// State returns a state function.
func (r *Registry) State(name string) (StateFunction, bool) {
	state, ok := r.states[name]
	return state, ok
}

// Function returns an execution function.
func (r *Registry) Function(name string) (Function, bool) {
	function, ok := r.functions[name]
	return function, ok
}

// StateNames returns the state functions' names, sorted.
func (r *Registry) StateNames() []string { return slices.Sorted(maps.Keys(r.states)) }

// FunctionNames returns the execution functions' names, sorted.
func (r *Registry) FunctionNames() []string { return slices.Sorted(maps.Keys(r.functions)) }
