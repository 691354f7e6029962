// Package pillar reads the host's pillar.
package pillar

import (
	"context"
	"fmt"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/lookup"
)

// Module returns the pillar module.
func Module() engine.Module {
	return engine.Module{Name: "pillar", Functions: []engine.Function{
		engine.Pure("get", get),
		engine.Pure("fetch", get),
		engine.Pure("item", item),
		engine.Pure("items", items),
		engine.Pure("data", items),
		engine.Pure("ls", ls),
		engine.Pure("obfuscate", obfuscate),
		engine.Pure("raw", raw),
		engine.Pure("keys", keys),
		engine.Pure("filter_by", filterBy),
	}}
}

// origin says which pillar to read.
type origin struct {
	// Compile the pillar of this pillar environment instead.
	PillarEnv string `arg:"pillarenv"`
	// The pillar environment, under the option pillarenv_from_saltenv.
	Env string `arg:"saltenv"`
}

func (o origin) pillar(ctx context.Context, job *engine.Job) (*value.Dict, error) {
	if o == (origin{}) {
		return job.Pillar(ctx)
	}
	// The origin is its own cache key: a template may ask in a loop, and each compile is a round trip.
	return engine.Cached(job, o, func() (*value.Dict, error) {
		return job.Controller.Pillar(ctx, engine.PillarRequest{Env: o.Env, PillarEnv: o.PillarEnv})
	})
}

type getArgs struct {
	// The key, such as app:db:port.
	Key any `arg:"key,required"`
	// What to return when there is no such key; empty text unless given.
	Default bind.Optional `arg:"default"`
	// Merge the value over a copy of the default, where both are mappings or both are lists.
	Merge bool `arg:"merge"`
	// When merging, join nested lists; the option pillar_merge_lists unless given.
	MergeLists any `arg:"merge_nested_lists"`
	// What separates the parts of a nested key.
	Delimiter string `arg:"delimiter" default:":"`
	origin
}

// get returns the pillar's value at a key.
func get(ctx context.Context, job *engine.Job, args getArgs) (any, error) {
	pillar, err := args.pillar(ctx, job)
	if err != nil {
		return nil, err
	}
	found, ok := data.TraverseKey(pillar, args.Key, args.Delimiter)
	fallback := lookup.Fallback(args.Default)
	if args.Merge {
		fallback = value.DeepCopy(fallback)
	}
	switch {
	case !ok && !args.Default.Given && value.Truth(job.Opts.Get("pillar_raise_on_missing")):
		return nil, notFound(args.Key)
	case !ok:
		return fallback, nil
	case !args.Merge:
		return found, nil
	}
	if args.MergeLists == nil {
		args.MergeLists = job.Opts.Get("pillar_merge_lists")
	}
	return mergeOver(fallback, found, value.Truth(args.MergeLists)), nil
}

func mergeOver(under, over any, mergeLists bool) any {
	switch under := under.(type) {
	case *value.Dict:
		if over, ok := over.(*value.Dict); ok {
			data.Update(under, over, mergeLists)
			return under
		}
	case *value.List:
		if over, ok := over.(*value.List); ok {
			known := data.NewIndex(under.Items)
			for _, item := range over.Items {
				if !known.Has(item) {
					under.Append(item)
				}
			}
			return under
		}
	}
	return over
}

func notFound(key any) error { return fmt.Errorf("the pillar has no key '%s'", value.Str(key)) }

type itemsArgs struct {
	// The keys to return; all of them unless given.
	Keys []any `arg:"*"`
	// By name only: pillar, pillar_enc, pillarenv, saltenv, default and delimiter.
	Options *value.Dict `arg:"**"`
}

type itemsOptions struct {
	origin
	Override  *value.Dict `arg:"pillar"`
	Encoding  string      `arg:"pillar_enc"`
	Default   any         `arg:"default"`
	Delimiter string      `arg:"delimiter"`
}

// items returns the whole pillar, or the values at some keys.
func items(ctx context.Context, job *engine.Job, args itemsArgs) (*value.Dict, error) {
	options, err := bind.Call[itemsOptions](value.Args{Named: args.Options})
	if err != nil {
		return nil, err
	}
	var pillar *value.Dict
	if options.Override.Len() > 0 {
		pillar, err = job.Controller.Pillar(ctx, engine.PillarRequest{
			Env: options.Env, PillarEnv: options.PillarEnv, Override: options.Override, Encoding: options.Encoding,
		})
	} else {
		pillar, err = options.pillar(ctx, job)
	}
	if err != nil || len(args.Keys) == 0 {
		return value.DeepCopy(pillar), err
	}
	if options.Default == nil {
		options.Default = ""
	}
	return lookup.Each(pillar, args.Keys, options.Delimiter, options.Default)
}

// item returns the pillar's values at some keys, by key.
func item(ctx context.Context, job *engine.Job, args itemsArgs) (*value.Dict, error) {
	if len(args.Keys) == 0 {
		return value.NewDict(), nil
	}
	return items(ctx, job, args)
}

// ls returns the pillar's top-level keys.
func ls(ctx context.Context, job *engine.Job, args itemsArgs) ([]any, error) {
	pillar, err := items(ctx, job, args)
	return pillar.Keys(), err
}

// obfuscate returns the pillar with each value replaced by the name of its type.
func obfuscate(ctx context.Context, job *engine.Job, args itemsArgs) (any, error) {
	pillar, err := items(ctx, job, args)
	return typesOf(pillar, 0), err
}

func typesOf(v any, depth int) any {
	if mapping, ok := v.(*value.Dict); ok && depth < value.MaxDepth {
		types := value.NewDict()
		for key, item := range mapping.All() {
			types.Set(key, typesOf(item, depth+1))
		}
		return types
	}
	if members, ok := value.Items(v); ok && depth < value.MaxDepth {
		types := value.NewList()
		for _, item := range members {
			types.Append(typesOf(item, depth+1))
		}
		return types
	}
	return "<" + value.TypeName(v) + ">"
}

type rawArgs struct {
	// A top-level key; the whole pillar unless given.
	Key any `arg:"key"`
}

// raw returns the pillar that this job sees, or one top-level value of it.
func raw(ctx context.Context, job *engine.Job, args rawArgs) (any, error) {
	pillar, err := job.Pillar(ctx)
	if !value.Truth(args.Key) {
		return pillar.Clone(), err
	}
	return lookup.Get(pillar, value.Tuple{args.Key}, "", value.NewDict()), err
}

type keysArgs struct {
	// The key of a mapping, such as app:users.
	Key any `arg:"key,required"`
	// What separates the parts of a nested key.
	Delimiter string `arg:"delimiter" default:":"`
}

// keys returns the keys of a mapping in the pillar.
func keys(ctx context.Context, job *engine.Job, args keysArgs) ([]any, error) {
	pillar, err := job.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	found, ok := data.TraverseKey(pillar, args.Key, args.Delimiter)
	if !ok {
		return nil, notFound(args.Key)
	}
	mapping, ok := found.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("the pillar's '%s' is not a mapping", value.Str(args.Key))
	}
	return mapping.Keys(), nil
}

type filterByArgs struct {
	// The entries to choose from, by glob.
	Table *value.Dict `arg:"lookup_dict,required"`
	// The pillar key whose value the globs are matched against.
	Key any `arg:"pillar,required"`
	lookup.Layers
}

// filterBy chooses the entry of a table that a pillar value matches.
func filterBy(ctx context.Context, job *engine.Job, args filterByArgs) (any, error) {
	pillar, err := job.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	return args.Filter(args.Table, pillar, args.Key)
}
