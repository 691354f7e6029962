package state

import (
	"context"
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/value"
)

// shown replies with what a view makes of something that may have failed to compile.
func shown[T, R any](compiled T, err error, view func(T) R) (engine.Return, error) {
	if err != nil {
		return reply(engine.Return{}, err)
	}
	return engine.Return{Value: view(compiled)}, nil
}

// showTop returns the SLS files that the top files give the host, by environment.
func showTop(ctx context.Context, job *engine.Job, args options) (engine.Return, error) {
	_, matches, err := topMatches(ctx, job, args)
	return shown(matches, err, compile.Matches.Dict)
}

func topMatches(ctx context.Context, job *engine.Job, args options) (*session, compile.Matches, error) {
	s, err := open(ctx, job, args, selection{fromTop: true})
	if err != nil {
		return nil, nil, err
	}
	matches, err := s.matches(ctx, selection{fromTop: true})
	return s, matches, err
}

// showStateUsage returns, for each environment, the SLS files that the top files do and do not give the host.
func showStateUsage(ctx context.Context, job *engine.Job, args options) (engine.Return, error) {
	s, matches, err := topMatches(ctx, job, args)
	if err != nil {
		return reply(engine.Return{}, err)
	}
	envs, err := job.Files.Envs(ctx)
	usage, given := value.NewDict(), matches.Dict()
	for _, env := range envs {
		names, err := s.compiler.Names(ctx, env, "")
		if err != nil {
			return engine.Return{}, err
		}
		matched, _ := value.Items(given.Get(env))
		var used, unused []string
		for _, name := range names {
			if value.Contains(matched, name) {
				used = append(used, name)
			} else {
				unused = append(unused, name)
			}
		}
		usage.Set(env, value.NewDict("used", used, "unused", unused, "count_all", len(names), "count_used", len(used), "count_unused", len(unused)))
	}
	return engine.Return{Value: usage}, err
}

// showHighstate returns the host's highstate as it was written, once rendered.
func showHighstate(ctx context.Context, job *engine.Job, args options) (engine.Return, error) {
	_, high, err := load(ctx, job, args, selection{fromTop: true})
	return shown(high, err, (*compile.High).Dict)
}

// showLowstate returns each call of a state function in the host's highstate, in order.
func showLowstate(ctx context.Context, job *engine.Job, args options) (engine.Return, error) {
	chunks, err := compileTop(ctx, job, args)
	return shown(chunks, err, lowData)
}

// showStates returns the SLS files that have states in the host's highstate, in order.
func showStates(ctx context.Context, job *engine.Job, args options) (engine.Return, error) {
	chunks, err := compileTop(ctx, job, args)
	return shown(chunks, err, func(chunks []*compile.Chunk) []any {
		names := value.NewSet()
		for _, chunk := range chunks {
			names.Add(chunk.SLS)
		}
		return names.Items()
	})
}

func compileTop(ctx context.Context, job *engine.Job, args options) ([]*compile.Chunk, error) {
	s, high, err := load(ctx, job, args, selection{fromTop: true})
	if err != nil {
		return nil, err
	}
	return high.Compile(s.job.Opts)
}

func lowData(chunks []*compile.Chunk) *value.List {
	list := value.NewList()
	for _, chunk := range chunks {
		list.Append(chunk.Low())
	}
	return list
}

// showSLS returns some SLS files as they were written, once rendered.
func showSLS(ctx context.Context, job *engine.Job, args slsArgs) (engine.Return, error) {
	high, err := verified(ctx, job, args)
	return shown(high, err, (*compile.High).Dict)
}

// showLowSLS returns each call of a state function in some SLS files, before extend, exclude and the _in requisites act.
func showLowSLS(ctx context.Context, job *engine.Job, args slsArgs) (engine.Return, error) {
	high, err := verified(ctx, job, args)
	return shown(high, err, func(high *compile.High) *value.List { return lowData(high.Expand()) })
}

// slsExists reports whether some SLS files exist and render.
func slsExists(ctx context.Context, job *engine.Job, args slsArgs) (bool, error) {
	_, err := verified(ctx, job, args)
	return err == nil, ctx.Err()
}

// idExists reports whether some SLS files declare all of some IDs.
func idExists(ctx context.Context, job *engine.Job, args struct {
	// IDs are the IDs, as a list or with commas.
	IDs []string `arg:"ids,required,csv"`
	slsArgs
}) (bool, error) {
	high, err := verified(ctx, job, args.slsArgs)
	if err != nil {
		return false, err
	}
	declared := idsOf(high.Expand())
	return !slices.ContainsFunc(args.IDs, func(id string) bool { return !slices.Contains(declared, id) }), nil
}

func verified(ctx context.Context, job *engine.Job, args slsArgs) (*compile.High, error) {
	_, high, err := load(ctx, job, args.options, selection{mods: args.Mods})
	if err != nil {
		return nil, err
	}
	return high, high.Verify()
}
