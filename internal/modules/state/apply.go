package state

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

type applyArgs struct {
	// Mods lists SLS names or globs, as a list or with commas. Without it, the top file decides.
	Mods []string `arg:"mods,csv"`
	// More must be empty: put commas between SLS names, and not spaces.
	More []string `arg:"*"`
	options
}

type slsArgs struct {
	// Mods lists SLS names or globs, as a list or with commas.
	Mods []string `arg:"mods,required,csv"`
	options
}

// apply applies some SLS files, or without any, the host's highstate.
func apply(ctx context.Context, job *engine.Job, args applyArgs) (engine.Return, error) {
	if len(args.More) > 0 {
		return engine.Return{}, fmt.Errorf("put commas between SLS names, as in %s, and name the other arguments, as in test=True",
			strings.Join(append(args.Mods, args.More...), ","))
	}
	if len(args.Mods) == 0 {
		return highstate(ctx, job, args.options)
	}
	return sls(ctx, job, slsArgs{args.Mods, args.options})
}

// preview is state.apply with test=True.
func preview(ctx context.Context, job *engine.Job, args applyArgs) (engine.Return, error) {
	args.Test = new(true)
	return apply(ctx, job, args)
}

// highstate applies all that the top files give the host.
func highstate(ctx context.Context, job *engine.Job, args options) (engine.Return, error) {
	if err := checkEnabled(job, "highstate"); err != nil {
		return reply(engine.Return{}, err)
	}
	return applyTop(ctx, job, args, len(args.Exclude)+len(args.Whitelist) == 0)
}

// top applies what another top file gives the host.
func top(ctx context.Context, job *engine.Job, args struct {
	// File is the top file's path in the tree.
	File string `arg:"topfn,required"`
	options
}) (engine.Return, error) {
	return applyTop(ctx, job.WithOptions("state_top", args.File, configuredTop, job.Opts.Get("state_top")), args.options, false)
}

func applyTop(ctx context.Context, job *engine.Job, args options, whole bool) (engine.Return, error) {
	return exclusively(ctx, job, args.scope, func() (engine.Return, error) {
		s, high, err := load(ctx, job, args, selection{fromTop: true})
		if err != nil {
			return engine.Return{}, err
		}
		if high.Empty() {
			entry := value.NewDict("result", false, "name", "No States", "changes", value.NewDict(), "__run_num__", 0,
				"comment", "No top file or master_tops gives this host any states; state.show_top lists what matches")
			return engine.Return{Value: value.NewDict("no_|-states_|-states_|-None", entry), Code: engine.CodeStateFailed}, nil
		}
		return s.runHigh(ctx, high, engine.RunOptions{Whole: whole})
	})
}

// sls applies some SLS files, with all that they include.
func sls(ctx context.Context, job *engine.Job, args slsArgs) (engine.Return, error) {
	return applySLS(ctx, job, args, "")
}

// slsID applies one ID of some SLS files, after the states that it needs.
func slsID(ctx context.Context, job *engine.Job, args struct {
	// ID is the state's ID.
	ID string `arg:"id_,required"`
	slsArgs
}) (engine.Return, error) {
	if args.ID == "" {
		return engine.Return{}, errors.New("the ID is empty")
	}
	return applySLS(ctx, job, args.slsArgs, args.ID)
}

func applySLS(ctx context.Context, job *engine.Job, args slsArgs, only string) (engine.Return, error) {
	if err := checkEnabled(job, args.Mods...); err != nil {
		return reply(engine.Return{}, err)
	}
	return exclusively(ctx, job, args.scope, func() (engine.Return, error) {
		s, high, err := load(ctx, job, args.options, selection{mods: args.Mods})
		if err != nil {
			return engine.Return{}, err
		}
		return s.runHigh(ctx, high, engine.RunOptions{Only: only})
	})
}

// high applies states that are given as data, in the form that state.show_sls returns.
func high(ctx context.Context, job *engine.Job, args struct {
	// Data maps IDs to their states.
	Data *value.Dict `arg:"data,required"`
	options
}) (engine.Return, error) {
	return applyOutside(ctx, job, args.options, func(*session) (*compile.High, error) {
		return compile.HighOf("<data>", render.Document{Value: args.Data})
	})
}

// template applies an SLS file that is on the host.
func template(ctx context.Context, job *engine.Job, args struct {
	// Path is the file's path, with or without ".sls".
	Path string `arg:"tem,required"`
	options
}) (engine.Return, error) {
	return applyOutside(ctx, job, args.options, func(s *session) (*compile.High, error) {
		path := strings.TrimSuffix(args.Path, ".sls") + ".sls"
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		return s.compiler.RenderFile(ctx, render.File{Env: s.job.Env(), Path: path, SLS: path, Text: text})
	})
}

// templateString applies an SLS that is given as text. Its states run in the order of their modules and names, as in Salt.
func templateString(ctx context.Context, job *engine.Job, args struct {
	// Text is the SLS.
	Text string `arg:"tem,required"`
	options
}) (engine.Return, error) {
	return applyOutside(ctx, job, args.options, func(s *session) (*compile.High, error) {
		const name = "<template>"
		doc, err := s.compiler.Renderer.Data(ctx, render.File{Env: s.job.Env(), Path: name, Text: []byte(args.Text)})
		if err != nil {
			return nil, err
		}
		return compile.HighOf(name, doc)
	})
}

// applyOutside applies states that are not in the tree.
func applyOutside(ctx context.Context, job *engine.Job, args options, read func(*session) (*compile.High, error)) (engine.Return, error) {
	return exclusively(ctx, job, args.scope, func() (engine.Return, error) {
		s, err := open(ctx, job, args, selection{})
		if err != nil {
			return engine.Return{}, err
		}
		high, err := read(s)
		if err != nil {
			return engine.Return{}, err
		}
		return s.runHigh(ctx, high, engine.RunOptions{})
	})
}

func (s *session) runHigh(ctx context.Context, high *compile.High, how engine.RunOptions) (engine.Return, error) {
	high.Exclude(s.Exclude...)
	chunks, err := high.Compile(s.job.Opts)
	if err != nil {
		return engine.Return{}, err
	}
	if how.Only != "" {
		if ids := idsOf(chunks); !slices.Contains(ids, how.Only) {
			return engine.Return{}, fmt.Errorf("no state has the ID '%s' in these SLS files%s", how.Only, source.DidYouMean(how.Only, ids))
		}
	}
	return s.run(ctx, chunks, how), nil
}

func idsOf(chunks []*compile.Chunk) []string {
	ids := make([]string, len(chunks))
	for i, chunk := range chunks {
		ids[i] = chunk.ID
	}
	return ids
}

func (s *session) run(ctx context.Context, chunks []*compile.Chunk, how engine.RunOptions) engine.Return {
	how.Test, how.Mock, how.Pillar = *s.Test, s.Mock, s.request
	result := s.job.Run(ctx, chunks, how)
	if s.Terse || s.job.Opts.Text("state_data") == "terse" {
		entries := result.Value.(*value.Dict)
		for _, key := range entries.Keys() {
			if entry := entries.Dict(key); entry.Get("result") == true && entry.Dict("changes").Len() == 0 {
				entries.Delete(key)
			}
		}
	}
	return result
}
