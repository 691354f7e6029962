package main

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/agent/service"
	"github.com/pinch/pinch/internal/cli/reference"
	"github.com/pinch/pinch/internal/control/orchestrate"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules"
)

// summaries are for the modules whose Go package has a comment about something else.
var summaries = map[string]string{
	"agent":        "Upgrades or removes the service of a host that is enrolled in a hub. These run only as `pinch --roster hub TARGET FUNCTION`.",
	"jobs":         "Reads the records of earlier runs.",
	"manage":       "Tells which hosts can be reached.",
	"orchestrate":  "Reads what the earlier steps of an orchestration returned.",
	"salt":         "The steps of an orchestration, which drive hosts from the controller.",
	"win_disk":     "Tells how full the drives of Windows are.",
	"win_file":     "What the file module has only on Windows: shortcuts, permissions and attributes.",
	"win_group":    "Manages Windows' local groups.",
	"win_shadow":   "Manages the passwords of Windows' local users.",
	"win_status":   "Tells how long Windows has been up.",
	"win_system":   "Restarts and stops Windows.",
	"win_timezone": "Manages Windows' time zone.",
	"win_user":     "Manages Windows' local users.",
}

// describer gathers entries into their modules.
type describer struct {
	sources *sources
	modules map[string]*reference.Module
	homes   map[string][]string // for each module, the Go package of each entry
	prefix  string              // goes before the name of a module
}

func describeAll(checkout string) (reference.Reference, error) {
	d := describer{sources: newSources(checkout), modules: map[string]*reference.Module{}, homes: map[string][]string{}}
	d.addHosts()
	d.addRegistry(engine.NewRegistry(service.Module()), reference.Function, false)
	d.addRegistry(engine.NewRegistry(orchestrate.Modules()...), reference.Function, true)
	d.addRegistry(engine.NewRegistry(orchestrate.Runners()...), reference.Runner, false)
	var all reference.Reference
	for _, name := range slices.Sorted(maps.Keys(d.modules)) {
		module := d.modules[name]
		module.Text = cmp.Or(summaries[name], d.sources.packageComment(commonest(d.homes[name])))
		all = append(all, *module)
	}
	return all, d.sources.failure
}

// addHosts gives Windows' version of a module a page of its own, named as in Salt's manual.
func (d describer) addHosts() {
	d.addRegistry(modules.Catalog(engine.Linux), reference.Function, false)
	for _, module := range modules.Windows() {
		described := d.modules[module.Name]
		described.Entries = slices.DeleteFunc(described.Entries, func(e reference.Entry) bool { return e.Platforms == engine.Windows.String() })
		d.prefix = ""
		if len(described.Entries) > 0 {
			d.prefix = "win_"
			d.homes[module.Name] = slices.DeleteFunc(d.homes[module.Name], func(home string) bool { return strings.Contains(home, "/win") })
		}
		d.addRegistry(engine.NewRegistry(module), reference.Function, false)
	}
}

func commonest(items []string) string {
	counts := map[string]int{}
	for _, item := range items {
		counts[item]++
	}
	return slices.MaxFunc(items, func(a, b string) int { return cmp.Compare(counts[a], counts[b]) })
}

func (d describer) addRegistry(registry *engine.Registry, functionKind reference.Kind, orchestration bool) {
	for _, name := range registry.StateNames() {
		state, _ := registry.State(name)
		home := d.sources.ofType(state.Args)
		d.add(home, state.Args, state.Limits, reference.Entry{
			Name: name, Kind: reference.State, Orchestration: orchestration, Watches: state.Args.Implements(reflect.TypeFor[engine.Watcher]()),
		})
	}
	for _, name := range registry.FunctionNames() {
		function, _ := registry.Function(name)
		home := d.sources.ofFunction(function.Impl)
		d.add(home, function.Args, function.Limits, reference.Entry{Name: name, Kind: functionKind, Orchestration: orchestration, Pure: function.Pure})
	}
}

func (d describer) add(home declaration, args reflect.Type, limits engine.Limits, entry reference.Entry) {
	entry.Text = prose(home.comment, home.name)
	entry.Refused, entry.Ignored, entry.Platforms = limits.Refused, limits.Ignored, limits.Only.String()
	signature := bind.SignatureOf(args)
	params := slices.Clone(signature.Params)
	for _, rest := range []*bind.Param{signature.Variadic, signature.Extra} {
		if rest != nil {
			params = append(params, *rest)
		}
	}
	// In the order of the fields, which is that of positional arguments.
	slices.SortFunc(params, func(a, b bind.Param) int { return slices.Compare(a.Field.Index, b.Field.Index) })
	for _, param := range params {
		entry.Arguments = append(entry.Arguments, argument(param, d.sources.fieldComment(home, args, param.Field.Index)))
	}

	name, _, _ := strings.Cut(d.prefix+entry.Name, ".")
	if d.modules[name] == nil {
		d.modules[name] = &reference.Module{Name: name}
	}
	d.modules[name].Entries = append(d.modules[name].Entries, entry)
	d.homes[name] = append(d.homes[name], home.pkg)
}

func argument(param bind.Param, comment string) reference.Arg {
	arg := reference.Arg{
		Name: param.Name, Aliases: param.Aliases, Required: param.Required, Default: param.Default, Text: prose(comment, param.Field.Name),
	}
	if !strings.HasPrefix(param.Name, "*") {
		arg.Type = typeName(param.Field.Type)
	}
	if arg.Type == "boolean" {
		arg.Default = capitalised(arg.Default)
	}
	return arg
}

// typeName is empty for an argument that takes several types, which its comment describes.
func typeName(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[*value.Dict]():
		return "mapping"
	case t == reflect.TypeFor[*value.List]():
		return "list"
	case reflect.PointerTo(t).Implements(reflect.TypeFor[bind.Unmarshaler]()):
		return ""
	}
	switch t.Kind() {
	case reflect.Pointer:
		return typeName(t.Elem())
	case reflect.Slice:
		return "list"
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "boolean"
	case reflect.Interface:
		return ""
	}
	return "number"
}
