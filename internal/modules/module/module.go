// Package module holds the states that call execution functions.
package module

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// Module returns the module states.
func Module() engine.Module {
	return engine.Module{Name: "module", States: []engine.StateFunction{
		engine.State[Run]("run").Refuses("returner"),
		engine.State[Wait]("wait").Refuses("returner"),
		engine.State[Wait]("watch").Refuses("returner"),
	}}
}

// Run calls execution functions on every run, and reports their returns as its changes.
// Either each argument is a function's name with a list of its arguments, or
// name is the function and the other arguments are its own.
type Run struct {
	// Name is the function to call, unless the other arguments name functions.
	Name string `arg:"name"`
	// Args are functions with their arguments, or else the arguments of name, with m_ before name, names, fun, state and saltenv.
	Args *value.Dict `arg:"**"`
}

// Check implements engine.Checker.
func (s Run) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	keys := s.Args.Names()
	functions, apply := []string{s.Name}, s.callNamed
	if len(keys) > 0 && !slices.ContainsFunc(keys, func(key string) bool { return !strings.Contains(key, ".") }) {
		functions, apply = make([]string, len(keys)), s.callEach
		for i, key := range keys {
			functions[i] = functionOf(key)
		}
	}
	for _, name := range functions {
		if !job.Has(ctx, name) {
			return engine.Plan{}, fmt.Errorf("the function '%s' is not available%s", name, source.DidYouMean(name, job.Names()))
		}
	}
	return engine.Plan{
		Comment: "Would call " + strings.Join(functions, ", "),
		Apply:   func(ctx context.Context) (engine.Outcome, error) { return apply(ctx, job) },
	}, nil
}

// Watch implements engine.Watcher.
func (s Run) Watch(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return s.Check(ctx, job)
}

// functionOf drops the suffix that lets one state call a function twice, as in "test.echo:again".
func functionOf(key string) string {
	name, _, _ := strings.Cut(key, ":")
	return name
}

// callEach calls each function that an argument names, even after one has failed.
func (s Run) callEach(ctx context.Context, job *engine.Job) (engine.Outcome, error) {
	changes := value.NewDict()
	var faults []error
	for _, key := range s.Args.Names() {
		returned, err := job.Execute(ctx, functionOf(key), argumentsOf(s.Args.Get(key)))
		if err == nil {
			err = judge(key, returned, false)
		}
		if err != nil {
			faults = append(faults, err)
			continue
		}
		changes.Set(key, returned.Value)
	}
	outcome := engine.Outcome{Changes: changes}
	if changes.Len() > 0 {
		outcome.Comment = "Called " + strings.Join(changes.Names(), ", ")
	}
	return outcome, errors.Join(faults...)
}

// argumentsOf reads a list in which each mapping holds named arguments, and each other item is a positional one.
func argumentsOf(v any) value.Args {
	items, isList := value.Items(v)
	if !isList && v != nil {
		items = []any{v}
	}
	args := value.Args{Named: value.NewDict()}
	for _, item := range items {
		if named, ok := item.(*value.Dict); ok {
			args.Named.Update(named)
		} else {
			args.Positional = append(args.Positional, item)
		}
	}
	return args
}

// judge finds the failure that a function's return reports. With deep, a false `result` in it counts too.
func judge(name string, returned engine.Return, deep bool) error {
	dict, _ := returned.Value.(*value.Dict)
	switch code, has := dict.Lookup("retcode"); {
	case returned.Value == false:
		return fmt.Errorf("%s returned False", name)
	case has && !value.Equal(code, int64(0)):
		return fmt.Errorf("%s returned the exit status %s%s", name, value.Str(code), explanation(dict))
	case strings.HasPrefix(name, "state.") && returned.Code != 0:
		return fmt.Errorf("%s failed%s", name, failures(returned.Value))
	case deep && dict.Get("result") != true && hasFalseResult(dict, 0):
		return fmt.Errorf("%s returned a result of False%s", name, explanation(dict))
	}
	return nil
}

func explanation(returned *value.Dict) string {
	for _, key := range []string{"comment", "stderr"} {
		if text := returned.Text(key); text != "" {
			return ": " + text
		}
	}
	return ""
}

// failures lists what went wrong in a nested state run.
func failures(returned any) (text string) {
	messages, _ := value.Items(returned)
	for _, message := range messages {
		text += "\n" + value.Str(message)
	}
	entries, _ := returned.(*value.Dict)
	for _, key := range entries.Keys() {
		if entry := entries.Dict(key); entry.Get("result") == false {
			text += "\n" + entry.Text("__id__") + explanation(entry)
		}
	}
	return text
}

func hasFalseResult(dict *value.Dict, depth int) bool {
	for key, v := range dict.All() {
		if inner, ok := v.(*value.Dict); key == "result" && v == false || ok && depth < value.MaxDepth && hasFalseResult(inner, depth+1) {
			return true
		}
	}
	return false
}

// Wait is module.run that calls its functions only when a state that it watches has changed.
type Wait struct{ Run }

// Check implements engine.Checker.
func (Wait) Check(context.Context, *engine.Job) (engine.Plan, error) {
	return engine.Satisfied("Not called, because nothing that it watches changed"), nil
}
