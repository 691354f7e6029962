// Package grains reads the host's grains, and keeps custom ones in its grains file.
package grains

import (
	"context"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/lookup"
)

// Module returns the grains module.
func Module() engine.Module {
	return engine.Module{
		Name: "grains",
		Functions: []engine.Function{
			engine.Pure("get", get).Ignores("ordered"),
			engine.Pure("fetch", get).Ignores("ordered"),
			engine.Pure("item", item),
			engine.Pure("items", items),
			engine.Pure("ls", ls),
			engine.Pure("has_value", hasValue),
			engine.Pure("equals", equals),
			engine.Pure("filter_by", filterBy),
			engine.Func("setval", setval).Ignores("refresh_pillar"),
			engine.Func("setvals", setvals).Ignores("refresh_pillar"),
			engine.Func("set", set),
			engine.Func("append", appendValue),
			engine.Func("remove", removeValue),
			engine.Func("delval", delval),
			engine.Func("delkey", delkey),
		},
		States: []engine.StateFunction{
			engine.State[Exists]("exists"),
			engine.State[Present]("present"),
			engine.State[Absent]("absent"),
			engine.State[ListPresent]("list_present"),
			engine.State[ListAbsent]("list_absent"),
			engine.State[Append]("append"),
		},
	}
}

type getArgs struct {
	// The grain, such as os or site:rack.
	Key any `arg:"key,required"`
	// What to return when there is no such grain; empty text unless given.
	Default bind.Optional `arg:"default"`
	// What separates the parts of a nested key.
	Delimiter string `arg:"delimiter" default:":"`
}

// get returns a grain, or a value nested in one.
func get(_ context.Context, job *engine.Job, args getArgs) (any, error) {
	return lookup.Get(job.Grains, args.Key, args.Delimiter, lookup.Fallback(args.Default)), nil
}

type itemArgs struct {
	// The grains to return.
	Keys []any `arg:"*"`
	// By name only: default, delimiter and sanitize.
	Options *value.Dict `arg:"**"`
}

// item returns some grains, by name.
func item(_ context.Context, job *engine.Job, args itemArgs) (*value.Dict, error) {
	fallback, given := args.Options.Lookup("default")
	if !given {
		fallback = ""
	}
	found, err := lookup.Each(job.Grains, args.Keys, args.Options.Text("delimiter"), fallback)
	if value.Truth(args.Options.Get("sanitize")) {
		sanitize(found)
	}
	return found, err
}

type itemsArgs struct {
	// Hide the host's names and the end of its serial number.
	Sanitize bool `arg:"sanitize"`
}

// items returns every grain.
func items(_ context.Context, job *engine.Job, args itemsArgs) (*value.Dict, error) {
	all := job.Grains.Clone()
	if args.Sanitize {
		sanitize(all)
	}
	return all, nil
}

func sanitize(grains *value.Dict) {
	serial := grains.Text("serialnumber")
	shown := len(serial) * 3 / 4
	for name, text := range map[string]string{
		"serialnumber": serial[:shown] + strings.Repeat("X", len(serial)-shown),
		"domain":       "DOMAINNAME", "fqdn": "MINION.DOMAINNAME", "id": "MINION.DOMAINNAME",
		"host": "MINION", "localhost": "MINION", "nodename": "MINION",
	} {
		if grains.Has(name) {
			grains.Set(name, text)
		}
	}
}

// ls returns the names of the grains.
func ls(_ context.Context, job *engine.Job, _ struct{}) ([]string, error) {
	return slices.Sorted(slices.Values(job.Grains.Names())), nil
}

type keyArgs struct {
	// The grain, such as os or site:rack.
	Key any `arg:"key,required"`
}

// hasValue reports whether a grain exists.
func hasValue(_ context.Context, job *engine.Job, args keyArgs) (bool, error) {
	_, ok := data.TraverseKey(job.Grains, args.Key, "")
	return ok, nil
}

type equalsArgs struct {
	keyArgs
	// The value to compare it with.
	Value any `arg:"value,required"`
}

// equals reports whether a grain and a value read the same as text.
func equals(_ context.Context, job *engine.Job, args equalsArgs) (bool, error) {
	return value.Str(lookup.Get(job.Grains, args.Key, "", "")) == value.Str(args.Value), nil
}

type filterByArgs struct {
	// The entries to choose from, by glob.
	Table *value.Dict `arg:"lookup_dict,required"`
	// The grain to match the globs against.
	Grain any `arg:"grain" default:"os_family"`
	lookup.Layers
}

// filterBy chooses the entry of a table that a grain matches.
func filterBy(_ context.Context, job *engine.Job, args filterByArgs) (any, error) {
	return args.Filter(args.Table, job.Grains, args.Grain)
}
