// Package match tests the host against targets, as a top file does.
package match

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/match"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/lookup"
)

// Module returns the match module.
func Module() engine.Module {
	return engine.Module{Name: "match", Functions: []engine.Function{
		engine.Pure("glob", glob),
		engine.Pure("pcre", pcre),
		engine.Pure("list", list),
		engine.Pure("compound", compound),
		engine.Pure("grain", grain),
		engine.Pure("grain_pcre", grainPCRE),
		engine.Pure("pillar", pillar),
		engine.Pure("pillar_pcre", pillarPCRE),
		engine.Pure("ipcidr", ipcidr),
		engine.Pure("filter_by", filterBy),
		engine.Pure("search_by", searchBy),
		engine.Pure("ifelse", ifelse),
	}}
}

type target struct {
	kind          string
	expr          any
	id, delimiter string
}

func (t target) matches(ctx context.Context, job *engine.Job) (bool, error) {
	host := match.Host{ID: cmp.Or(t.id, job.ID()), Grains: job.Grains, Nodegroups: job.Opts.Dict("nodegroups")}
	if t.kind == "compound" || strings.HasPrefix(t.kind, "pillar") {
		var err error
		if host.Pillar, err = job.Pillar(ctx); err != nil {
			return false, err
		}
	}
	matched, err := host.Matches(t.kind, t.expr, t.delimiter)
	if errors.Is(err, match.ErrMalformed) {
		job.Log.WarnContext(ctx, err.Error())
		return false, nil
	}
	return matched, err
}

type idArgs struct {
	// The target.
	Target any `arg:"tgt,required"`
	// An ID to match instead of the host's.
	ID string `arg:"minion_id"`
}

// glob reports whether the host's ID matches a glob.
func glob(ctx context.Context, job *engine.Job, args idArgs) (bool, error) {
	return target{kind: "glob", expr: args.Target, id: args.ID}.matches(ctx, job)
}

// pcre reports whether the host's ID matches a regular expression.
func pcre(ctx context.Context, job *engine.Job, args idArgs) (bool, error) {
	return target{kind: "pcre", expr: args.Target, id: args.ID}.matches(ctx, job)
}

// list reports whether the host's ID is in a list.
func list(ctx context.Context, job *engine.Job, args idArgs) (bool, error) {
	return target{kind: "list", expr: args.Target, id: args.ID}.matches(ctx, job)
}

// compound reports whether the host matches a compound target.
func compound(ctx context.Context, job *engine.Job, args idArgs) (bool, error) {
	return target{kind: "compound", expr: args.Target, id: args.ID}.matches(ctx, job)
}

type keyArgs struct {
	// A key and a pattern, such as os:Deb*.
	Target string `arg:"tgt,required"`
	// What separates the parts of the key and the pattern.
	Delimiter string `arg:"delimiter" default:":"`
}

// grain reports whether a grain matches a glob.
func grain(ctx context.Context, job *engine.Job, args keyArgs) (bool, error) {
	return target{kind: "grain", expr: args.Target, delimiter: args.Delimiter}.matches(ctx, job)
}

// grainPCRE reports whether a grain matches a regular expression.
func grainPCRE(ctx context.Context, job *engine.Job, args keyArgs) (bool, error) {
	return target{kind: "grain_pcre", expr: args.Target, delimiter: args.Delimiter}.matches(ctx, job)
}

// pillar reports whether a pillar value matches a glob.
func pillar(ctx context.Context, job *engine.Job, args keyArgs) (bool, error) {
	return target{kind: "pillar", expr: args.Target, delimiter: args.Delimiter}.matches(ctx, job)
}

// pillarPCRE reports whether a pillar value matches a regular expression.
func pillarPCRE(ctx context.Context, job *engine.Job, args keyArgs) (bool, error) {
	return target{kind: "pillar_pcre", expr: args.Target, delimiter: args.Delimiter}.matches(ctx, job)
}

type ipcidrArgs struct {
	// An address or a network.
	Target string `arg:"tgt,required"`
}

// ipcidr reports whether the host has an address, or one in a network.
func ipcidr(ctx context.Context, job *engine.Job, args ipcidrArgs) (bool, error) {
	return target{kind: "ipcidr", expr: args.Target}.matches(ctx, job)
}

type matcher struct {
	// The kind of the targets.
	Kind string `arg:"tgt_type" default:"compound"`
	// An ID to match instead of the host's.
	ID string `arg:"minion_id"`
}

type filterByArgs struct {
	// The entries to choose from, by target.
	Table *value.Dict `arg:"lookup,required"`
	matcher
	// A mapping to merge over the entry that matched.
	Merge any `arg:"merge"`
	// When merging, join lists.
	MergeLists bool `arg:"merge_lists"`
	// The key of the entry to choose when none matches.
	Default any `arg:"default" default:"default"`
}

// filterBy chooses the first entry of a table whose key, a target, matches the host.
func filterBy(ctx context.Context, job *engine.Job, args filterByArgs) (any, error) {
	for expr, entry := range args.Table.All() {
		if matched, err := (target{kind: args.Kind, expr: expr, id: args.ID}).matches(ctx, job); err != nil {
			return nil, err
		} else if matched {
			return lookup.MergeOver(entry, args.Merge, args.MergeLists)
		}
	}
	return args.Table.Get(args.Default), nil
}

type searchByArgs struct {
	// Lists of targets, by name.
	Table *value.Dict `arg:"lookup,required"`
	matcher
}

// searchBy returns the name of a list of targets for each target that matches the host, or None.
func searchBy(ctx context.Context, job *engine.Job, args searchByArgs) (any, error) {
	var names []any
	for name, targets := range args.Table.All() {
		exprs, ok := value.Items(targets)
		if !ok {
			exprs = []any{targets}
		}
		for _, expr := range exprs {
			if matched, err := (target{kind: args.Kind, expr: expr, id: args.ID}).matches(ctx, job); err != nil {
				return nil, err
			} else if matched {
				names = append(names, name)
			}
		}
	}
	if names == nil {
		return nil, nil
	}
	return names, nil
}

type ifelseArgs struct {
	// Pairs of a target (or True or False) and a value, then the value for when none matches.
	Choices []any `arg:"*"`
	// By name only: tgt_type, minion_id, merge and merge_lists.
	Options *value.Dict `arg:"**"`
}

// ifelse returns the value that follows the first target to match the host.
func ifelse(ctx context.Context, job *engine.Job, args ifelseArgs) (any, error) {
	choices, options := args.Choices, args.Options
	if len(choices)%2 == 0 {
		return nil, errors.New("needs pairs of a target and a value, then one last value")
	}
	for ; len(choices) > 1; choices = choices[2:] {
		matched, decided := choices[0].(bool)
		if !decided {
			var err error
			t := target{kind: cmp.Or(options.Text("tgt_type"), "compound"), expr: choices[0], id: options.Text("minion_id")}
			if matched, err = t.matches(ctx, job); err != nil {
				return nil, err
			}
		}
		if matched {
			return lookup.MergeOver(choices[1], options.Get("merge"), value.Truth(options.Get("merge_lists")))
		}
	}
	return choices[0], nil
}
