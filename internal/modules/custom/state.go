package custom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

const modWatch = "mod_watch"

// state is a call of one of the tree's own state functions, which previews itself.
type state struct {
	loader   *Loader
	module   *module
	function string
	args     *value.Dict
}

// watchingState is a state whose module has mod_watch.
type watchingState struct{ state }

func (l *Loader) stateFunction(m *module, name string) engine.StateFunction {
	_, watches := m.functions[modWatch]
	function := engine.StateFunction{Name: name, Args: reflect.TypeFor[state]()}
	if watches {
		function.Args = reflect.TypeFor[watchingState]()
	}
	function.Bind = func(args *value.Dict) (engine.Checker, error) {
		if watches {
			return watchingState{state{l, m, name, args}}, nil
		}
		return state{l, m, name, args}, nil
	}
	return function
}

// Check implements engine.Checker.
func (s state) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	return engine.Plan{
		Apply:    func(ctx context.Context) (engine.Outcome, error) { return s.run(ctx, job.WithOptions("test", false)) },
		Rehearse: func(ctx context.Context) (engine.Outcome, error) { return s.run(ctx, job.WithOptions("test", true)) },
	}, nil
}

// Watch implements engine.Watcher.
func (w watchingState) Watch(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	watched := value.NewList()
	for _, chunk := range job.Step.Changed {
		watched.Append(chunk.Low())
	}
	s := w.state
	s.args = s.args.Clone()
	s.args.Update(value.NewDict("sfun", s.function, "__reqs__", value.NewDict("watch", watched)))
	s.function = modWatch
	return s.Check(ctx, job)
}

func (s state) run(ctx context.Context, job *engine.Job) (engine.Outcome, error) {
	low := job.Step.Low()
	low.Update(s.args)
	low.Update(value.NewDict("fun", s.function, "__env__", job.Env()))
	var returned any
	var err error
	if s.module.source == nil {
		returned, err = s.module.runProgram(ctx, job, s.function, value.Args{Named: s.args}, value.NewDict("state_id", job.Step.ID))
	} else {
		var umask any
		if job.Host.Umask != nil {
			umask = int64(*job.Host.Umask)
		}
		returned, err = s.module.helper.Ask(ctx, s.loader.serve(ctx, job), "state", s.module.key, s.function, s.args, low, umask)
	}
	if err != nil {
		return engine.Outcome{}, err
	}
	if fault := checkReturn(returned); fault != nil {
		return engine.Outcome{}, fmt.Errorf("%s in %s %w", s.function, s.module.url(), fault)
	}
	return outcomeOf(returned.(*value.Dict))
}

func checkReturn(returned any) error {
	entry, ok := returned.(*value.Dict)
	if !ok {
		return fmt.Errorf("must return a mapping, not this %s", value.TypeName(returned))
	}
	for _, key := range []string{"result", "changes", "comment"} {
		if !entry.Has(key) {
			return fmt.Errorf("returned no '%s'", key)
		}
	}
	if entry.Dict("changes") == nil {
		return fmt.Errorf("must return a mapping as its changes, not this %s", value.TypeName(entry.Get("changes")))
	}
	return nil
}

func outcomeOf(entry *value.Dict) (engine.Outcome, error) {
	outcome := engine.Outcome{
		Comment: strings.Join(texts(entry.Get("comment")), "\n"), Changes: entry.Dict("changes"), Warnings: texts(entry.Get("warnings")),
		Pending: entry.Get("result") == nil, ForceWatch: value.Truth(entry.Get("force_mod_watch")),
	}
	if outcome.Pending || value.Truth(entry.Get("result")) {
		return outcome, nil
	}
	failure := errors.New(cmp.Or(outcome.Comment, "the state failed, and did not say why"))
	outcome.Comment = ""
	return outcome, failure
}

// texts reads what may be one text or a list of them.
func texts(v any) []string {
	if items, ok := value.Items(v); ok || v == nil {
		return value.Strings(items)
	}
	return []string{value.Str(v)}
}
