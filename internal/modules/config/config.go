// Package config looks a setting up in the options, the grains and the pillar.
package config

import (
	"context"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/lookup"
)

// Module returns the config module.
func Module() engine.Module {
	return engine.Module{Name: "config", Functions: []engine.Function{
		engine.Pure("get", get),
		engine.Pure("option", option),
		engine.Pure("merge", merge),
		engine.Pure("dot_vals", dotVals),
		engine.Pure("items", items),
		engine.Pure("backup_mode", backupMode),
		engine.Pure("manage_mode", manageMode),
	}}
}

// omissions name the sources to leave out.
type omissions struct {
	// Leave out the options.
	Opts bool `arg:"omit_opts"`
	// Leave out the grains.
	Grains bool `arg:"omit_grains"`
	// Leave out the pillar.
	Pillar bool `arg:"omit_pillar"`
	// Leave out the pillar's key master.
	Master bool `arg:"omit_master"`
}

// search visits the sources, strongest first, until visit returns true. The pillar is fetched only if it is reached.
func (omit omissions) search(ctx context.Context, job *engine.Job, visit func(*value.Dict) bool) error {
	if !omit.Opts && visit(job.Opts) || !omit.Grains && visit(job.Grains) {
		return nil
	}
	pillar, err := job.Pillar(ctx)
	if err != nil || !omit.Pillar && visit(pillar) || !omit.Master && visit(pillar.Dict("master")) {
		return err
	}
	hosts := "/etc/hosts"
	if host.Windows {
		hosts = host.SystemRoot() + `\System32\drivers\etc\hosts`
	}
	visit(value.NewDict("hosts.file", hosts, "aliases.file", "/etc/aliases", "ca.cert_base_path", "/etc/pki"))
	return nil
}

type getArgs struct {
	// The key, such as app:port.
	Key string `arg:"key,required"`
	// What to return when no source has the key; empty text unless given.
	Default bind.Optional `arg:"default"`
	// What separates the parts of a nested key.
	Delimiter string `arg:"delimiter" default:":"`
	// With recurse or overwrite, merge all the sources rather than take the first.
	Merge string `arg:"merge"`
	omissions
}

// get returns a nested key's value from the options, else the grains, else the pillar.
func get(ctx context.Context, job *engine.Job, args getArgs) (any, error) {
	result := lookup.Fallback(args.Default)
	if args.Merge != "" {
		merged, err := args.merged(ctx, job)
		return lookup.Get(merged, args.Key, args.Delimiter, result), err
	}
	err := args.search(ctx, job, func(source *value.Dict) bool {
		found, ok := data.Traverse(source, args.Key, args.Delimiter)
		if ok {
			result = found
		}
		return ok
	})
	return result, err
}

// merged merges what the sources hold under the key's first part.
func (args getArgs) merged(ctx context.Context, job *engine.Job) (*value.Dict, error) {
	top, _, _ := strings.Cut(args.Key, args.Delimiter)
	var layers []*value.Dict
	err := args.search(ctx, job, func(source *value.Dict) bool {
		if found, ok := source.Lookup(top); ok {
			layers = append(layers, value.NewDict(top, value.DeepCopy(found)))
		}
		return len(layers) > 0 && args.Merge == "overwrite"
	})
	merged := value.NewDict()
	for _, layer := range slices.Backward(layers) {
		data.Update(merged, layer, value.Truth(job.Opts.Get("pillar_merge_lists")))
	}
	return merged, err
}

type optionArgs struct {
	// A top-level key.
	Name string `arg:"value,required"`
	// What to return when no source has the key; empty text unless given.
	Default any `arg:"default"`
	omissions
	// Leave out every source but the built-in defaults.
	OmitAll bool `arg:"omit_all"`
	// Read the key as a glob, and return a mapping of all that match.
	Wildcard bool `arg:"wildcard"`
}

// option returns a top-level key's value from the options, else the grains, else the pillar.
func option(ctx context.Context, job *engine.Job, args optionArgs) (any, error) {
	if args.OmitAll {
		args.omissions = omissions{true, true, true, true}
	}
	found := value.NewDict()
	err := args.search(ctx, job, func(source *value.Dict) bool {
		names := []string{args.Name}
		if args.Wildcard {
			names = slices.DeleteFunc(source.Names(), func(name string) bool { return !pyre.Fnmatch(args.Name, name) })
		}
		for _, name := range names {
			if source.Has(name) && !found.Has(name) {
				found.Set(name, source.Get(name))
			}
		}
		return !args.Wildcard && found.Len() > 0
	})
	switch {
	case found.Len() == 0 && args.Default != nil:
		return args.Default, err
	case args.Wildcard:
		return found, err
	case found.Len() == 0:
		return "", err
	}
	return found.Get(args.Name), err
}

type mergeArgs struct {
	// A top-level key.
	Name string `arg:"value,required"`
	// What to return when no source has the key; empty text unless given.
	Default bind.Optional `arg:"default"`
	omissions
}

// merge joins a top-level key's lists, or its mappings, from the options and the pillar.
func merge(ctx context.Context, job *engine.Job, args mergeArgs) (any, error) {
	var result any
	args.Grains = true
	err := args.search(ctx, job, func(source *value.Dict) bool {
		switch sofar := result.(type) {
		case nil:
			result = source.Get(args.Name)
		case *value.Dict:
			weaker := source.Dict(args.Name).Clone()
			weaker.Update(sofar)
			result = weaker
		case *value.List:
			more, _ := value.Items(source.Get(args.Name))
			result = value.ListOf(slices.Concat(sofar.Items, more))
		}
		return false
	})
	if result == nil {
		result = lookup.Fallback(args.Default)
	}
	return result, err
}

type dotValsArgs struct {
	// What the names start with, before a dot.
	Prefix string `arg:"value,required"`
}

// dotVals returns the options named PREFIX.something.
func dotVals(ctx context.Context, job *engine.Job, args dotValsArgs) (any, error) {
	return option(ctx, job, optionArgs{Name: args.Prefix + ".*", Wildcard: true, omissions: omissions{Grains: true, Pillar: true}})
}

// items returns the host's options.
func items(_ context.Context, job *engine.Job, _ struct{}) (*value.Dict, error) { return job.Opts, nil }

type backupModeArgs struct {
	// A mode to prefer to the option.
	Backup string `arg:"backup"`
}

// backupMode returns the option backup_mode.
func backupMode(ctx context.Context, job *engine.Job, args backupModeArgs) (any, error) {
	if args.Backup != "" {
		return args.Backup, nil
	}
	return option(ctx, job, optionArgs{Name: "backup_mode"})
}

type manageModeArgs struct {
	// A file mode, such as 644.
	Mode *string `arg:"mode,required"`
}

// manageMode writes a file mode with four digits.
func manageMode(_ context.Context, _ *engine.Job, args manageModeArgs) (any, error) {
	if args.Mode == nil {
		return nil, nil
	}
	digits := strings.TrimLeft(strings.ReplaceAll(strings.Trim(*args.Mode, `"'`), "0o", "0"), "0")
	return strings.Repeat("0", max(0, 4-len(digits))) + digits, nil
}
