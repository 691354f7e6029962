package custom

import (
	"context"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
	"github.com/pinch/pinch/internal/modules/custom/python"
)

// serve answers Python's questions through the job that called it. Their arguments are as pinch/dunders.py gives them.
func (l *Loader) serve(ctx context.Context, job *engine.Job) python.Serve {
	return func(op string, args []any) (any, error) {
		text := func(i int) string { return value.Raw(args[i]) }
		switch op {
		case "source":
			return l.source(texts(args[0])), nil
		case "find":
			return l.keyOf(ctx, job, kind(text(0)), text(1))
		case "names":
			if value.Truth(args[1]) {
				return builtInNames(job, kind(text(0))), nil
			}
			return l.Names(ctx, job, kind(text(0)) == states), nil
		case "call":
			return callBack(ctx, job, args)
		case "keys":
			held, err := dunder(ctx, job, text(0))
			return value.NewList(held.Keys()...), err
		case "item":
			held, err := dunder(ctx, job, text(0))
			return optional(held.Lookup(args[1])), err
		case "environ":
			return shareEnviron(job.Host.Env, args[0].(*value.Dict)), nil
		case "log":
			job.Log.Log(ctx, goLevel(args[0].(int64)), text(1))
			return nil, nil
		}
		return utility(op, args)
	}
}

// utility serves the helpers of salt.utils that Pinch has its own code for.
func utility(op string, args []any) (any, error) {
	switch op {
	case "yaml_load":
		return yaml.Load(value.Raw(args[0]))
	case "yaml_dump":
		style, err := yaml.Style{SortKeys: true}.With(args[1].(*value.Dict))
		if err != nil {
			return nil, err
		}
		return yaml.Dump(args[0], style)
	case "keywords":
		return compile.Keywords(), nil
	case "traverse":
		return optional(data.TraverseKey(args[0], args[1], value.Str(args[2]))), nil
	case "merge":
		pair, err := bind.As[[]*value.Dict](value.NewList(args[:2]...))
		if err != nil {
			return nil, fmt.Errorf("what is merged %w", err)
		}
		return data.Merge(pair[0], pair[1], value.Str(args[2]), value.Truth(args[3]))
	}
	return nil, fmt.Errorf("Python asked for '%s', which Pinch does not know", op)
}

// shareEnviron makes Python's changes, in which None unsets a variable, and returns the job's environment.
func shareEnviron(env *host.Environ, changes *value.Dict) *value.Dict {
	for name, text := range changes.All() {
		if text == nil {
			env.Unset(value.Raw(name))
		} else {
			env.Set(value.Raw(name), value.Raw(text))
		}
	}
	all := value.NewDict()
	for name, text := range env.All() {
		all.Set(name, text)
	}
	return all
}

// optional returns a list of the value, which is empty if there is none.
func optional(v any, ok bool) *value.List {
	if !ok {
		return value.NewList()
	}
	return value.NewList(v)
}

// source returns the name and text of the first of these files that there is, or nil.
func (l *Loader) source(paths []string) any {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, path := range paths {
		if text, ok := python.Library(path); ok {
			return value.Tuple{"<pinch>/" + path, value.Bytes(text)}
		}
		for _, c := range l.catalogs {
			if text, ok := c.sources[path]; ok {
				return value.Tuple{"salt://" + path, value.Bytes(text)}
			}
		}
	}
	return nil
}

// keyOf returns the key of the Python module that has a function, or nil if Pinch is to call it.
func (l *Loader) keyOf(ctx context.Context, job *engine.Job, k kind, name string) (any, error) {
	m, err := l.find(ctx, job, k, name)
	switch {
	case err != nil:
		return nil, err
	case m != nil && m.helper != nil:
		return m.key, nil
	case m != nil, k == states && builtIn(job, k, name), k == modules && job.Has(ctx, name):
		return nil, nil
	}
	if prefix, ok := strings.CutSuffix(name, "."+modWatch); ok && k == states {
		for _, known := range job.Registry.StateNames() {
			if strings.HasPrefix(known, prefix+".") {
				return nil, nil
			}
		}
	}
	return nil, fmt.Errorf("'%s' is not available", name)
}

// dunder returns what __grains__ or its like holds.
func dunder(ctx context.Context, job *engine.Job, name string) (*value.Dict, error) {
	switch name {
	case "grains":
		return job.Grains, nil
	case "pillar":
		return job.Pillar(ctx)
	case "opts":
		return job.Opts, nil
	}
	running := value.NewDict()
	if job.Step != nil {
		for _, chunk := range job.Step.Run {
			if entry := job.Step.Result(chunk); entry != nil {
				running.Set(chunk.Key(), entry)
			}
		}
	}
	return running, nil
}

// callBack calls a function or a state function for Python, and returns its value and exit status.
func callBack(ctx context.Context, job *engine.Job, question []any) (any, error) {
	k, name := kind(value.Str(question[0])), value.Str(question[1])
	args := value.Args{Named: question[3].(*value.Dict)}
	args.Positional, _ = value.Items(question[2])
	for _, key := range args.Named.Names() {
		if strings.HasPrefix(key, "__") { // Salt's own, handed on in **kwargs
			args.Named.Delete(key)
		}
	}
	job = job.WithOptions()
	job.Opts.Update(question[4].(*value.Dict))
	if builtInOnly := value.Truth(question[5]); builtInOnly {
		job.Loader = original{job.Loader, name}
	}
	if k == states {
		entry, err := callState(ctx, job, name, args)
		return value.Tuple{entry, int64(0)}, err
	}
	returned, err := job.Execute(ctx, name, args)
	return value.Tuple{returned.Value, int64(returned.Code)}, err
}

// original is a loader that gives the built-in function of one name, to a module that overrides and calls it.
type original struct {
	engine.Loader
	name string
}

func (o original) Function(ctx context.Context, job *engine.Job, name string) (engine.Function, error) {
	if name == o.name {
		return job.Registry.FindFunction(name, nil)
	}
	return o.Loader.Function(ctx, job, name)
}

func (o original) State(ctx context.Context, job *engine.Job, name string) (engine.StateFunction, error) {
	if module, _, _ := strings.Cut(name, "."); name == o.name || module+"."+modWatch == o.name {
		return job.Registry.FindState(name, nil)
	}
	return o.Loader.State(ctx, job, name)
}

func callState(ctx context.Context, job *engine.Job, name string, args value.Args) (*value.Dict, error) {
	chunk := &compile.Chunk{Env: job.Env(), Args: args.Named}
	chunk.Module, chunk.Function, _ = strings.Cut(name, ".")
	react := chunk.Function == modWatch
	if react {
		chunk.Function = args.Named.Text("sfun")
		args.Named.Delete("sfun")
	}
	if len(args.Positional) > 1 {
		return nil, fmt.Errorf("%s: give each argument after the name by its own name", name)
	} else if len(args.Positional) == 1 {
		args.Named.Set("name", args.Positional[0])
	}
	chunk.Name = args.Named.Text("name")
	chunk.ID = chunk.Name
	if job.Step != nil {
		chunk.SLS, chunk.Pos = job.Step.SLS, job.Step.Pos
	}
	entry := job.CallState(ctx, chunk, react)
	for _, key := range []string{"__sls__", "__run_num__", "__id__", "start_time", "duration"} {
		entry.Delete(key)
	}
	return entry, nil
}
