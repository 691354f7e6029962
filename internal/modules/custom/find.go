package custom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/custom/python"
)

// Function implements engine.Loader.
func (l *Loader) Function(ctx context.Context, job *engine.Job, name string) (engine.Function, error) {
	m, err := l.find(ctx, job, modules, name)
	if err != nil {
		return engine.Function{}, err
	} else if m == nil {
		return job.Registry.FindFunction(name, l.guesses(modules))
	}
	_, short, _ := strings.Cut(name, ".")
	call := func(ctx context.Context, job *engine.Job, args value.Args) (any, error) {
		switch {
		case m.fault != nil:
			return nil, m.unavailable()
		case m.source == nil:
			return m.runProgram(ctx, job, short, args, nil)
		}
		return l.callPython(ctx, job, m, short, args)
	}
	return engine.Function{Name: short, Params: m.functions[short], Call: call}, nil
}

// State implements engine.Loader.
func (l *Loader) State(ctx context.Context, job *engine.Job, name string) (engine.StateFunction, error) {
	m, err := l.find(ctx, job, states, name)
	switch {
	case err != nil:
		return engine.StateFunction{}, err
	case m == nil:
		return job.Registry.FindState(name, l.guesses(states))
	case m.fault != nil:
		return engine.StateFunction{}, m.unavailable()
	}
	_, short, _ := strings.Cut(name, ".")
	return l.stateFunction(m, short), nil
}

func (m *module) unavailable() error {
	if m.declined {
		return fmt.Errorf("%s declines to load: %w", m.url(), m.fault)
	}
	return fmt.Errorf("%s cannot be loaded: %w", m.url(), m.fault)
}

func builtIn(job *engine.Job, k kind, name string) (ok bool) {
	if k == states {
		_, ok = job.Registry.State(name)
	} else {
		_, ok = job.Registry.Function(name)
	}
	return ok
}

func builtInNames(job *engine.Job, k kind) []string {
	if k == states {
		return job.Registry.StateNames()
	}
	return job.Registry.FunctionNames()
}

// find returns the module that has a function, or nil if that is for the registry to say.
// A module that lacks only Python is returned too, so that a template that probes for it does not silently do without.
func (l *Loader) find(ctx context.Context, job *engine.Job, k kind, name string) (*module, error) {
	prefix, short, _ := strings.Cut(name, ".")
	isBuiltIn := builtIn(job, k, name)
	likely := l.files(k, func(f *file) bool { return f.mayGive(name, isBuiltIn) })
	var why error
	for _, f := range likely {
		m := l.load(ctx, job, f)
		switch named := slices.Contains(m.names, prefix); {
		case m.has(prefix, short) || errors.Is(m.fault, python.ErrMissing):
			return m, nil
		case m.fault != nil && (!isBuiltIn || !m.declined):
			why = cmp.Or(why, m.unavailable())
		case named && (!isBuiltIn || f.replaces(prefix)):
			why = fmt.Errorf("%s does not have it%s", f.url(), source.DidYouMean(short, slices.Sorted(maps.Keys(m.functions))))
		}
	}
	if why != nil {
		return nil, fmt.Errorf("'%s' is not available: %w", name, why)
	}
	if isBuiltIn {
		return nil, nil
	}
	return l.findComputed(ctx, job, k, prefix, short), nil
}

// findComputed looks for a module whose __virtual__ works its name out.
func (l *Loader) findComputed(ctx context.Context, job *engine.Job, k kind, prefix, short string) *module {
	for _, f := range l.files(k, func(f *file) bool { return f.virtual && strings.Contains(string(f.source), short) }) {
		if m := l.load(ctx, job, f); m.has(prefix, short) {
			return m
		}
	}
	return nil
}

func (m *module) has(prefix, function string) bool {
	_, ok := m.functions[function]
	return ok && slices.Contains(m.names, prefix)
}

// Names implements engine.Loader.
func (l *Loader) Names(ctx context.Context, job *engine.Job, ofStates bool) []string {
	k := modules
	if ofStates {
		k = states
	}
	names := builtInNames(job, k)
	var own []string
	for _, f := range l.files(k, every) {
		m := l.load(ctx, job, f)
		if m.fault != nil && !m.declined && !f.library {
			job.Log.Warn(m.unavailable().Error())
		}
		for _, prefix := range m.names {
			if f.replaces(prefix) {
				names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, prefix+".") })
			}
			for function := range m.functions {
				own = append(own, prefix+"."+function)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(append(names, own...))))
}

// Guesses implements engine.Loader.
func (l *Loader) Guesses() []string { return l.guesses(modules) }

func (l *Loader) guesses(k kind) []string {
	var names []string
	for _, f := range l.files(k, every) {
		names = append(names, f.fullNames()...)
		if f.source == nil {
			names = append(names, f.stem+"."+describe) // so that its module is known
		}
	}
	return names
}
