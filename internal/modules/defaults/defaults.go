// Package defaults merges a formula's default settings with the user's.
package defaults

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
	"github.com/pinch/pinch/internal/modules/internal/lookup"
)

// Module returns the defaults module.
func Module() engine.Module {
	return engine.Module{Name: "defaults", Functions: []engine.Function{
		engine.Pure("get", get),
		engine.Pure("merge", merge).Ignores("convert_none"),
		engine.Pure("update", update).Ignores("convert_none"),
		engine.Pure("deepcopy", deepcopy),
	}}
}

type getArgs struct {
	// The formula's folder, then a nested key: app:conf:port.
	Key string `arg:"key,required"`
	// What to return when there is no such key; empty text unless given.
	Default bind.Optional `arg:"default"`
}

// get returns a value from a formula's defaults.yaml or defaults.json.
func get(ctx context.Context, job *engine.Job, args getArgs) (any, error) {
	formula, key, _ := strings.Cut(args.Key, ":")
	defaults, err := load(ctx, job, formula)
	if key == "" {
		return defaults, err
	}
	return lookup.Get(defaults, key, "", lookup.Fallback(args.Default)), err
}

func load(ctx context.Context, job *engine.Job, formula string) (any, error) {
	path := formula + "/defaults.yaml"
	text, err := job.Files.Read(ctx, job.Env(), path)
	if err == nil {
		return yaml.LoadFile(path, text)
	}
	if errors.Is(err, fs.ErrNotExist) {
		text, err = job.Files.Read(ctx, job.Env(), formula+"/defaults.json")
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return value.ParseJSON([]byte(source.Text(text)))
}

type mergeArgs struct {
	// The mapping to merge into.
	Dest *value.Dict `arg:"dest,required"`
	// The mapping whose values win; None counts as empty.
	Source *value.Dict `arg:"src,required"`
	// Join lists rather than replace them.
	MergeLists bool `arg:"merge_lists"`
	// Change dest itself rather than a copy.
	InPlace bool `arg:"in_place" default:"true"`
}

// merge merges one mapping into another, at every depth.
func merge(_ context.Context, _ *engine.Job, args mergeArgs) (*value.Dict, error) {
	dest, err := target(args.Dest, args.InPlace)
	if err == nil {
		data.Update(dest, args.Source, args.MergeLists)
	}
	return dest, err
}

func target(dest *value.Dict, inPlace bool) (*value.Dict, error) {
	if !inPlace {
		return value.DeepCopy(dest.Clone()), nil
	}
	if dest == nil {
		return nil, errors.New("dest is None, which cannot be changed in place; pass in_place=False")
	}
	return dest, nil
}

type updateArgs struct {
	// A mapping of mappings.
	Dest *value.Dict `arg:"dest,required"`
	// What each of them is merged over.
	Defaults *value.Dict `arg:"defaults,required"`
	// Join lists rather than replace them.
	MergeLists bool `arg:"merge_lists" default:"true"`
	// Change dest itself rather than a copy.
	InPlace bool `arg:"in_place" default:"true"`
}

// update gives each entry of a mapping the same defaults.
func update(_ context.Context, _ *engine.Job, args updateArgs) (*value.Dict, error) {
	dest, err := target(args.Dest, args.InPlace)
	for name, entry := range dest.All() {
		own, err := bind.As[*value.Dict](entry)
		if err != nil {
			return nil, fmt.Errorf("the entry '%s' %w", value.Str(name), err)
		}
		merged := value.DeepCopy(args.Defaults.Clone())
		data.Update(merged, own, args.MergeLists)
		dest.Set(name, merged)
	}
	return dest, err
}

type deepcopyArgs struct {
	// The value to copy.
	Source any `arg:"source,required"`
}

// deepcopy returns a copy that shares nothing with the original.
func deepcopy(_ context.Context, _ *engine.Job, args deepcopyArgs) (any, error) {
	return value.DeepCopy(args.Source), nil
}
