// Package slsutil holds helpers for templates: merging, rendering, serialising and looking into the tree.
package slsutil

import (
	"cmp"
	"context"
	"errors"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// Module returns the slsutil module.
func Module() engine.Module {
	return engine.Module{Name: "slsutil", Functions: []engine.Function{
		engine.Pure("update", update),
		engine.Pure("merge", merge),
		engine.Pure("merge_all", mergeAll),
		engine.Pure("boolstr", boolstr),
		engine.Pure("banner", banner),
		engine.Pure("serialize", serialize),
		engine.Pure("deserialize", deserialize),
		engine.Pure("file_exists", fileExists),
		engine.Pure("dir_exists", dirExists),
		engine.Pure("path_exists", pathExists),
		engine.Pure("findup", findup),
		engine.Func("renderer", renderer),
	}}
}

type updateArgs struct {
	// The mapping to change.
	Dest *value.Dict `arg:"dest,required"`
	// The mapping whose values win.
	Update *value.Dict `arg:"upd,required"`
	// Merge nested mappings rather than replace them.
	Recursive bool `arg:"recursive_update" default:"true"`
	// Join lists rather than replace them.
	MergeLists bool `arg:"merge_lists"`
}

// update merges one mapping into another, which it changes and returns.
func update(_ context.Context, _ *engine.Job, args updateArgs) (*value.Dict, error) {
	switch {
	case args.Dest == nil || args.Update == nil:
		return nil, errors.New("dest and upd must be mappings, and one is None")
	case args.Recursive:
		data.Update(args.Dest, args.Update, args.MergeLists)
	default:
		args.Dest.Update(args.Update)
	}
	return args.Dest, nil
}

type merging struct {
	// One of smart, recurse, overwrite, aggregate, list and none.
	Strategy string `arg:"strategy" default:"smart"`
	// Has no effect: in Salt it makes smart mean aggregate under yamlex.
	Renderer string `arg:"renderer"`
	// Join lists rather than replace them.
	MergeLists bool `arg:"merge_lists"`
}

type mergeArgs struct {
	// The first mapping.
	A *value.Dict `arg:"obj_a,required"`
	// The mapping whose values win.
	B *value.Dict `arg:"obj_b,required"`
	merging
}

// merge returns one mapping merged over another.
func merge(_ context.Context, _ *engine.Job, args mergeArgs) (*value.Dict, error) {
	return data.Merge(args.A, args.B, args.Strategy, args.MergeLists)
}

type mergeAllArgs struct {
	// The mappings, of which later ones win.
	Layers []*value.Dict `arg:"lst,required"`
	merging
}

// mergeAll returns a list of mappings merged in order.
func mergeAll(_ context.Context, _ *engine.Job, args mergeAllArgs) (merged *value.Dict, err error) {
	merged = value.NewDict()
	for _, layer := range args.Layers {
		if merged, err = data.Merge(merged, layer, args.Strategy, args.MergeLists); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

type boolstrArgs struct {
	// The value to test.
	Value any `arg:"value,required"`
	// What to return if it is true.
	True any `arg:"true" default:"true"`
	// What to return if it is false.
	False any `arg:"false" default:"false"`
}

// boolstr returns one of two words, by the truth of a value.
func boolstr(_ context.Context, _ *engine.Job, args boolstrArgs) (any, error) {
	if value.Truth(args.Value) {
		return args.True, nil
	}
	return args.False, nil
}

type rendererArgs struct {
	// A salt:// or HTTP(S) URL, or a path on the host.
	Path string `arg:"path"`
	// Text to render instead of a file.
	Text string `arg:"string"`
	// The renderers to use when there is no #! line.
	Pipeline string `arg:"default_renderer" default:"jinja|yaml"`
	// Variables for the template; saltenv also names the environment.
	Vars *value.Dict `arg:"**"`
}

// renderer runs a file or some text through Salt's renderers, and returns the result.
func renderer(ctx context.Context, job *engine.Job, args rendererArgs) (any, error) {
	if (args.Path == "") == (args.Text == "") {
		return nil, errors.New("give either path or string")
	}
	file := render.File{
		Env: cmp.Or(args.Vars.Text("saltenv"), job.Env()), Path: "<string>", Text: []byte(args.Text), Vars: args.Vars, Pipeline: args.Pipeline,
	}
	if err := readInto(ctx, job, &file, args.Path); err != nil {
		return nil, err
	}
	r, err := job.Renderer(ctx)
	if err != nil {
		return nil, err
	}
	document, err := r.Data(ctx, file)
	return document.Value, err
}

func readInto(ctx context.Context, job *engine.Job, file *render.File, url string) (err error) {
	if env, path, ok := tree.ParseURL(url, file.Env); ok {
		file.Env, file.Path = env, path
		file.Text, err = job.Files.Read(ctx, env, path)
	} else if url != "" {
		file.Path = fetch.Redact(url)
		file.Text, err = fetch.Read(ctx, job, url)
	}
	return err
}
