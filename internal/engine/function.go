package engine

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
)

// Function is an execution function, such as pkg.version.
// The comments on its Go function and on its arguments' fields are its reference.
type Function struct {
	Name string
	// Pure functions depend only on their arguments, grains, pillar, options and the tree, and change nothing on the host.
	Pure bool
	Args reflect.Type
	// Params names the arguments of a tree's own function, which has no Args.
	Params []string
	Impl   reflect.Value // the Go function
	Limits
	// Offered, if set, reports whether the host has what the function needs. Templates ask, to see what is installed.
	Offered func(ctx context.Context, job *Job) bool
	Call    func(ctx context.Context, job *Job, args value.Args) (any, error)
}

// Return is a function's result together with an exit status. A function
// returns one when it has a value to show and yet failed, as cmd.run can.
type Return struct {
	Value any
	Code  int
}

// Func defines a function whose arguments are the struct A. It returns a Return, or what value.Of converts.
func Func[A, R any](name string, run func(context.Context, *Job, A) (R, error)) Function {
	return newFunction(name, run, false)
}

// Pure is Func for a pure function.
func Pure[A, R any](name string, run func(context.Context, *Job, A) (R, error)) Function {
	return newFunction(name, run, true)
}

// newFunction works by reflection, since a generic copy for each of a thousand functions would swell the agent.
func newFunction(name string, run any, pure bool) Function {
	impl := reflect.ValueOf(run)
	argsType := impl.Type().In(2)
	call := func(ctx context.Context, job *Job, args value.Args) (any, error) {
		bound, err := bind.CallOf(argsType, args)
		if err != nil {
			return nil, err
		}
		results := impl.Call([]reflect.Value{reflect.ValueOf(ctx), reflect.ValueOf(job), bound})
		err, _ = results[1].Interface().(error)
		return results[0].Interface(), err
	}
	return Function{Name: name, Pure: pure, Args: argsType, Impl: impl, Call: call}
}

// Refuses lists arguments that Salt honours and Pinch does not.
func (f Function) Refuses(names ...string) Function {
	f.Refused = names
	return f
}

// Ignores lists arguments of Salt's that cannot alter the outcome here.
func (f Function) Ignores(names ...string) Function {
	f.Ignored = names
	return f
}

// Has reports whether a function of this name exists, and is offered on this host.
func (j *Job) Has(ctx context.Context, name string) bool {
	function, err := j.Function(ctx, name)
	return err == nil && (function.Offered == nil || function.Offered(ctx, j))
}

// Names returns the names of the functions, sorted. Those of the tree's own modules are guessed from their source.
func (j *Job) Names() []string {
	names := j.Registry.FunctionNames()
	if j.Loader != nil {
		names = append(names, j.Loader.Guesses()...)
		slices.Sort(names)
	}
	return slices.Compact(names)
}

// Call calls a function and returns its value, whatever its exit status.
func (j *Job) Call(ctx context.Context, name string, args value.Args) (any, error) {
	result, err := j.Execute(context.WithValue(ctx, directKey{}, false), name, args)
	return result.Value, err
}

type directKey struct{}

// Direct reports whether the running function is the one that the operator named,
// rather than one that a template, a state or another function called.
func Direct(ctx context.Context) bool { return ctx.Value(directKey{}) == true }

// Execute calls a function and returns its value and exit status.
func (j *Job) Execute(ctx context.Context, name string, args value.Args) (Return, error) {
	function, err := j.Function(ctx, name)
	if err != nil {
		return Return{}, err
	}
	if err := function.Admit(args.Named); err != nil {
		return Return{}, fmt.Errorf("%s: %w", name, err)
	}
	args.Named = function.withoutListed(args.Named)
	returned, err := function.Call(context.WithValue(ctx, directKey{}, ctx.Value(directKey{}) == nil), j, args)
	if err != nil {
		return Return{}, fmt.Errorf("%s: %w", name, err)
	}
	result, ok := returned.(Return)
	if !ok {
		result.Value = returned
	}
	result.Value = value.Of(result.Value)
	return result, nil
}
