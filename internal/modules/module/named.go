package module

import (
	"context"
	"fmt"
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
)

// callNamed calls the function that the state is named after: Salt's older syntax.
func (s Run) callNamed(ctx context.Context, job *engine.Job) (engine.Outcome, error) {
	function, _ := job.Function(ctx, s.Name)
	args, err := s.argumentsFor(function)
	if err != nil {
		return engine.Outcome{}, err
	}
	returned, err := job.Execute(ctx, s.Name, args)
	if err != nil {
		return engine.Outcome{}, err
	}
	return engine.Outcome{Comment: "Called " + s.Name, Changes: value.NewDict("ret", returned.Value)}, judge(s.Name, returned, true)
}

// argumentsFor passes on the arguments that a function names. The rest reach it only through `args` and `kwargs`.
func (s Run) argumentsFor(function engine.Function) (value.Args, error) {
	given := value.NewDict()
	for _, key := range s.Args.Names() {
		name := key
		if slices.Contains([]string{"m_name", "m_names", "m_fun", "m_state", "m_saltenv"}, key) {
			name = key[len("m_"):]
		}
		given.Set(name, s.Args.Get(key))
	}
	args := value.Args{Named: value.NewDict()}
	if kwargs, has := given.Lookup("kwargs"); has {
		named, ok := kwargs.(*value.Dict)
		if !ok {
			return args, fmt.Errorf("the argument 'kwargs' must be a mapping, not this %s", value.TypeName(kwargs))
		}
		args.Named.Update(named)
		given.Delete("kwargs")
	}
	if function.Args == nil { // a tree's own function; a program does not name its arguments
		for _, name := range given.Names() {
			if function.Params == nil || slices.Contains(function.Params, name) {
				args.Named.Set(name, given.Get(name))
			}
		}
		return args, nil
	}
	signature := bind.SignatureOf(function.Args)
	for _, name := range given.Names() {
		if signature.Has(name) || slices.Contains(function.Refused, name) {
			args.Named.Set(name, given.Get(name))
		}
	}
	if signature.Variadic != nil {
		args.Positional = variadic(signature, given, args.Named)
	}
	return args, nil
}

// variadic returns the list that stands for a function's *args, after the arguments that come before it, which it takes from named.
func variadic(signature *bind.Signature, given, named *value.Dict) (positional []any) {
	for _, key := range []string{"args", "names", "keys", "pkgs", "packages", "paths"} {
		rest, ok := value.Items(given.Get(key))
		if !ok || signature.Has(key) {
			continue
		}
		for _, param := range signature.Params {
			v, has := named.Lookup(param.Name)
			if !has && param.Default != "" {
				v = param.Default
			}
			positional = append(positional, v)
			named.Delete(param.Name)
		}
		return append(positional, rest...)
	}
	return nil
}
