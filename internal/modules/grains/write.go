package grains

import (
	"context"
	"fmt"
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/lookup"
)

type setvalsArgs struct {
	// The grains' names and values.
	Grains *value.Dict `arg:"grains,required"`
	// Delete each grain whose value is None.
	Destructive bool `arg:"destructive"`
}

// setvals saves several top-level grains in the host's grains file.
func setvals(_ context.Context, job *engine.Job, args setvalsArgs) (*value.Dict, error) {
	return args.Grains, store(job, args.Grains, args.Destructive)
}

type valueArgs struct {
	// The grain's name.
	Key string `arg:"key,required"`
	// The value.
	Value any `arg:"val,required"`
}

type setvalArgs struct {
	valueArgs
	// Delete the grain if the value is None.
	Destructive bool `arg:"destructive"`
}

// setval saves a top-level grain in the host's grains file.
func setval(ctx context.Context, job *engine.Job, args setvalArgs) (*value.Dict, error) {
	return setvals(ctx, job, setvalsArgs{value.NewDict(args.Key, args.Value), args.Destructive})
}

type setArgs struct {
	// The grain, such as site:rack.
	Key string `arg:"key,required"`
	// The value; empty text unless given.
	Value bind.Optional `arg:"val"`
	// Replace a list or a mapping, or put one in place of a plain value.
	Force bool `arg:"force"`
	// Delete the key if the value is None.
	Destructive bool `arg:"destructive"`
	// What separates the parts of a nested key.
	Delimiter string `arg:"delimiter" default:":"`
}

// set saves a grain, which may be nested, in the host's grains file.
func set(_ context.Context, job *engine.Job, args setArgs) (engine.Return, error) {
	return assign(job, assignment{args.Key, args.Delimiter, lookup.Fallback(args.Value), args.Force, args.Destructive}), nil
}

func assign(job *engine.Job, a assignment) engine.Return {
	report := func(comment string, changes *value.Dict, code int) engine.Return {
		return engine.Return{Value: value.NewDict("comment", comment, "changes", changes.Clone(), "result", code == 0), Code: code}
	}
	changes, err := a.plan(job.Grains)
	if changes != nil {
		err = store(job, changes, a.destructive)
	}
	switch {
	case err != nil:
		return report(err.Error(), nil, 1)
	case changes == nil:
		return report("Grain is already set", nil, 0)
	}
	return report("", changes, 0)
}

type delkeyArgs struct {
	// The grain, such as site:rack.
	Key string `arg:"key,required"`
	// Also delete a list or a mapping.
	Force bool `arg:"force"`
}

// delkey deletes a grain.
func delkey(_ context.Context, job *engine.Job, args delkeyArgs) (engine.Return, error) {
	return assign(job, assignment{key: args.Key, delimiter: ":", force: args.Force, destructive: true}), nil
}

type delvalArgs struct {
	// The grain, such as site:rack.
	Key string `arg:"key,required"`
	// Delete the key as well.
	Destructive bool `arg:"destructive"`
	// Also clear a list or a mapping.
	Force bool `arg:"force"`
}

// delval sets a grain to None.
func delval(_ context.Context, job *engine.Job, args delvalArgs) (engine.Return, error) {
	return assign(job, assignment{key: args.Key, delimiter: ":", force: args.Force, destructive: args.Destructive}), nil
}

type appendArgs struct {
	valueArgs
	// Turn a grain that is not a list into one.
	Convert bool `arg:"convert"`
	// What separates the parts of a nested key.
	Delimiter string `arg:"delimiter" default:":"`
}

// appendValue adds a value, or each of a list, to a list grain.
func appendValue(_ context.Context, job *engine.Job, args appendArgs) (any, error) {
	items, err := listAt(job.Grains, args.Key, args.Delimiter, args.Convert)
	if err != nil {
		return nil, err
	}
	if value.Contains(items, args.Value) {
		return fmt.Sprintf("The val %s was already in the list %s", value.Str(args.Value), args.Key), nil
	}
	return storeList(job, args.Key, args.Delimiter, append(items, oneOrMany(args.Value)...))
}

type removeArgs struct {
	valueArgs
	// What separates the parts of a nested key.
	Delimiter string `arg:"delimiter" default:":"`
}

// removeValue takes a value out of a list grain.
func removeValue(_ context.Context, job *engine.Job, args removeArgs) (any, error) {
	items, err := listAt(job.Grains, args.Key, args.Delimiter, false)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(items, func(item any) bool { return value.Equal(item, args.Value) })
	if i < 0 {
		return fmt.Sprintf("The val %s was not in the list %s", value.Str(args.Value), args.Key), nil
	}
	return storeList(job, args.Key, args.Delimiter, slices.Delete(items, i, i+1))
}

func storeList(job *engine.Job, key, delimiter string, items []any) (*value.Dict, error) {
	changes, err := planList(job.Grains, key, delimiter, items)
	if changes == nil {
		return value.NewDict(), err
	}
	return changes, store(job, changes, false)
}
