package render

import (
	"maps"
	"slices"
	"sync"

	"github.com/pinch/pinch/internal/lang/filters"
	"github.com/pinch/pinch/internal/lang/jinja"
	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/jinja/syntax"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
)

// Extension implements jinja.Host.
func (t *template) Extension(kind syntax.Kind, name string) jinja.Func {
	if kind == syntax.Test {
		return saltTests[name]
	}
	if filter, ok := hostFilters[name]; ok {
		return py.NewFunc(name, filter.signature, func(p py.Params) any { return filter.run(t, p) }).Run
	}
	return pureFilters()[name]
}

// Extensions implements jinja.Host.
func (*template) Extensions(kind syntax.Kind) []string {
	if kind == syntax.Test {
		return slices.Collect(maps.Keys(saltTests))
	}
	return slices.AppendSeq(slices.Collect(maps.Keys(pureFilters())), maps.Keys(hostFilters))
}

var saltTests = map[string]jinja.Func{
	"list":  py.NewFunc("list", "value", func(p py.Params) any { return isList(p[0]) }).Run,
	"match": py.NewFunc("match", "txt rgx ignorecase=False multiline=False", matches).Run,
}

func isList(v any) bool {
	_, ok := v.(*value.List)
	return ok
}

func matches(p py.Params) any {
	var flags pyre.Flags
	if p.Bool(2) {
		flags |= pyre.IgnoreCase
	}
	if p.Bool(3) {
		flags |= pyre.Multiline
	}
	return py.Must(py.Must(pyre.Compile(p.Text(1), flags)).Match(p.Text(0))) != nil
}

var pureFilters = sync.OnceValue(func() map[string]jinja.Func {
	all := map[string]jinja.Func{}
	for name, filter := range filters.All() {
		all[name] = func(args value.Args) any {
			result, err := filter(filterArgs(name, args))
			if err != nil {
				py.Raise("the filter '%s': %w", name, err)
			}
			return result
		}
	}
	all["pprint"] = all["python"]
	all["is_list"] = saltTests["list"]
	all["method_call"] = py.NewFunc("method_call", "obj f_name * **", methodCall).Run
	return all
})

func methodCall(p py.Params) any {
	if method, ok := py.Attr(p[0], p.Text(1)); ok {
		return py.Call(method, p.Rest(2))
	}
	return nil
}
