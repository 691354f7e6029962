package render

import (
	"slices"

	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/value"
)

// plain turns a generator, view or Markup into an ordinary value, and refuses what is undefined.
func plain(v any) any {
	if py.IsUndefined(py.Usable(v)) {
		return nil
	}
	return py.Plain(v)
}

// plainArgs applies plain to each argument. A lookup may have an undefined default, which it only hands back.
func plainArgs(args value.Args, isLookup bool) value.Args {
	convert := func(v any, isDefault bool) any {
		if isLookup && isDefault {
			return py.Plain(v)
		}
		return plain(v)
	}
	converted := value.Args{Positional: make([]any, len(args.Positional))}
	for i, v := range args.Positional {
		converted.Positional[i] = convert(v, i > 0 && i == len(args.Positional)-1)
	}
	if args.Named.Len() > 0 {
		converted.Named = value.NewDict()
		for name, v := range args.Named.All() {
			converted.Named.Set(name, convert(v, name == "default"))
		}
	}
	return converted
}

// filterArgs prepares the arguments of one of Salt's filters. Only those that read all of a value anyway look inside it.
func filterArgs(filter string, args value.Args) value.Args {
	switch piped := &args.Positional[0]; filter {
	case "json", "tojson", "yaml", "yaml_encode", "xml", "dict_to_sls_yaml_params":
		*piped = deepConverter{}.convert(*piped, 0)
	case "to_bool", "skip": // in Salt these never look at what is undefined
		if py.IsUndefined(*piped) {
			*piped = nil
		}
	}
	return plainArgs(args, filter == "traverse")
}

// deepConverter copies a value with each part made plain. It maps containers to their copies, so that what was shared stays shared.
type deepConverter map[any]any

func (c deepConverter) convert(v any, depth int) any {
	if depth > value.MaxDepth {
		py.Raise("the value is nested more than %d deep", value.MaxDepth)
	}
	switch v := plain(v).(type) {
	case value.Tuple:
		if len(v) == 0 {
			return v
		}
		if c[&v[0]] == nil {
			c[&v[0]] = value.Tuple(c.convertAll(v, depth))
		}
		return c[&v[0]]
	case *value.List:
		if c[v] == nil {
			list := &value.List{}
			c[v] = list
			list.Items = c.convertAll(v.Items, depth)
		}
		return c[v]
	case *value.Dict:
		if c[v] == nil {
			dict := &value.Dict{Ordered: v.Ordered}
			c[v] = dict
			for key, item := range v.All() {
				dict.Set(key, c.convert(item, depth+1))
			}
		}
		return c[v]
	default:
		return v
	}
}

func (c deepConverter) convertAll(items []any, depth int) []any {
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = c.convert(item, depth+1)
	}
	return items
}
