package engine

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// Loader lays a tree's own code over a job's Registry. It loads a module only when that is asked for.
type Loader interface {
	// Function and State find a function, built in or not. The error says why there is none.
	Function(ctx context.Context, job *Job, name string) (Function, error)
	State(ctx context.Context, job *Job, name string) (StateFunction, error)
	// Names loads every module, and returns the sorted names of all functions, or of all state functions.
	Names(ctx context.Context, job *Job, states bool) []string
	// Guesses returns the functions that the tree's modules seem to have, and loads nothing.
	Guesses() []string
	// Include adds the code of an environment, which wins over that of earlier ones.
	Include(ctx context.Context, env string) error
	// Refresh has each module loaded anew when it is next asked for.
	Refresh()
	// RunScript runs a `#!py` file or a Python template.
	RunScript(ctx context.Context, job *Job, script render.Script) (any, error)
}

// Function finds an execution function. The error says why there is none.
func (j *Job) Function(ctx context.Context, name string) (Function, error) {
	if j.Loader != nil {
		return j.Loader.Function(ctx, j, name)
	}
	return j.Registry.FindFunction(name, nil)
}

// State finds a state function. The error says why there is none.
func (j *Job) State(ctx context.Context, name string) (StateFunction, error) {
	if j.Loader != nil {
		return j.Loader.State(ctx, j, name)
	}
	return j.Registry.FindState(name, nil)
}

// Resolve is Registry.Resolve, with the tree's own states too.
func (j *Job) Resolve(ctx context.Context, chunk *compile.Chunk) (StateFunction, error) {
	function, err := j.State(ctx, chunk.StateFunction())
	if err != nil {
		return function, &source.Error{Pos: chunk.Pos, Err: err}
	}
	return function, function.admitChunk(chunk)
}

// CallState calls one state function as another's helper, with no requisites or conditions, and returns its entry.
// With react, it calls the state's reaction to a watch. It previews if the option `test` is set.
func (j *Job) CallState(ctx context.Context, chunk *compile.Chunk, react bool) *value.Dict {
	job := *j
	job.Step = &Step{Chunk: chunk, Run: []*compile.Chunk{chunk}, Result: func(*compile.Chunk) *value.Dict { return nil }}
	c := &call{Chunk: chunk, job: &job, test: value.Truth(j.Opts.Get("test"))}
	if c.function, c.fault = job.Resolve(ctx, chunk); c.fault != nil {
		return failure(c.fault).entry(chunk, 0)
	}
	return c.guard(func() *result { return c.invoke(ctx, react) }).entry(chunk, 0)
}

// FindFunction is Function, with an error that suggests one of its names, or of the others.
func (r *Registry) FindFunction(name string, others []string) (Function, error) {
	function, ok := r.functions[name]
	if !ok {
		return function, cmp.Or[error](r.elsewhere(name), missing{"the function '%s' is not available%s", name, r.FunctionNames, others})
	}
	return function, nil
}

// FindState is State, with an error that suggests one of its names, or of the others.
func (r *Registry) FindState(name string, others []string) (StateFunction, error) {
	state, ok := r.states[name]
	if !ok {
		return state, cmp.Or[error](r.elsewhere(name), missing{"the state function '%s' was not found%s", name, r.StateNames, others})
	}
	return state, nil
}

// missing finds its suggestion only when it is read: templates probe for many functions.
type missing struct {
	format, name string
	known        func() []string
	others       []string
}

func (m missing) Error() string {
	return fmt.Sprintf(m.format, m.name, source.DidYouMean(m.name, append(m.known(), m.others...)))
}
