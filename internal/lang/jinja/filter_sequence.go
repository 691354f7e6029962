package jinja

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/jinja/syntax"
	"github.com/pinch/pinch/internal/lang/value"
)

// Jinja's unique, min and max are not here, and neither is tojson: Salt replaces all four.
func sequenceFilters() table {
	return table{
		"length":     unary(func(v any) int64 { return int64(py.Len(v)) }),
		"list":       def("", func(r *run, p py.Params) any { return r.made(py.NewList(py.Collect(p[0]))) }),
		"first":      def("", func(r *run, p py.Params) any { return r.first(p[0]) }),
		"last":       def("", last),
		"random":     def("", randomItem),
		"reverse":    unary(reverse),
		"items":      unary(pairs),
		"join":       def("d= attribute=None", func(r *run, p py.Params) any { return r.join(r.pluck(p[0], p[2]), p[1]) }),
		"sum":        def("attribute=None start=0", sum),
		"sort":       def("reverse=False case_sensitive=False attribute=None", sortItems),
		"dictsort":   pure("case_sensitive=False by=key reverse=False", dictSort),
		"groupby":    def("attribute default=None case_sensitive=False", groupBy),
		"batch":      pure("linecount fill_with=None", batch),
		"slice":      pure("slices fill_with=None", columns),
		"map":        def("* **", mapItems),
		"select":     selection(true, false),
		"reject":     selection(false, false),
		"selectattr": selection(true, true),
		"rejectattr": selection(false, true),
	}
}

// getter returns a function that follows a path such as "a.0.b", or for None, returns the item itself.
func (r *run) getter(attribute, fallback any) func(any) any {
	var path []any
	if text, ok := py.AsText(attribute); ok {
		for part := range strings.SplitSeq(text, ".") {
			if i, err := strconv.ParseUint(part, 10, 63); err == nil {
				path = append(path, int64(i))
			} else {
				path = append(path, part)
			}
		}
	} else if attribute != nil {
		path = []any{attribute}
	}
	return func(item any) any {
		for _, key := range path {
			if item = r.item(item, key); fallback != nil && py.IsUndefined(item) {
				item = fallback
			}
		}
		return item
	}
}

func (r *run) pluck(iterable, attribute any) []any {
	items, get := py.Collect(iterable), r.getter(attribute, nil)
	for i, item := range items {
		items[i] = get(item)
	}
	return items
}

func (r *run) first(iterable any) any {
	if item, ok := py.Iter(iterable)(); ok {
		return item
	}
	return r.missing("there is no such item: the sequence is empty")
}

func last(r *run, p py.Params) any {
	if list, ok := p[0].(*value.List); ok && len(list.Items) > 0 {
		return list.Items[len(list.Items)-1]
	}
	return r.first(reverse(p[0]))
}

func randomItem(r *run, p py.Params) any {
	if n := py.Len(p[0]); n > 0 {
		return r.item(p[0], int64(rand.IntN(n)))
	}
	return r.first(p[0])
}

func reverse(v any) any {
	if isText(v) {
		return py.Slice(v, nil, nil, int64(-1))
	}
	items := py.Collect(v)
	if slices.Reverse(items); is[*py.Generator](v) || is[*value.Set](v) {
		return py.NewList(items)
	}
	return py.Generate(items)
}

func pairs(v any) any {
	if py.IsUndefined(v) {
		return py.Generate(nil)
	}
	return &py.Generator{Next: py.Items(py.Mapping(v)).Iter()}
}

func sum(r *run, p py.Params) any {
	total := p[2]
	if isText(total) {
		py.Raise("sum cannot add strings; use the join filter")
	}
	for _, item := range r.pluck(p[0], p[1]) {
		total = r.made(py.Arithmetic("+", total, item))
	}
	return total
}

func sortKey(v any, caseSensitive bool) any {
	if text, ok := py.AsText(v); ok && !caseSensitive {
		return py.Lower(text)
	}
	return v
}

func sortItems(r *run, p py.Params) any {
	getters := []func(any) any{r.getter(p[3], nil)}
	if attributes, ok := py.AsText(p[3]); ok {
		getters = nil
		for attribute := range strings.SplitSeq(attributes, ",") {
			getters = append(getters, r.getter(attribute, nil))
		}
	}
	items := py.Collect(p[0])
	py.SortBy(items, func(item any) any {
		key := make(value.Tuple, len(getters))
		for i, get := range getters {
			if key[i] = py.Plain(sortKey(get(item), p.Bool(2))); len(items) > 1 {
				py.Usable(key[i])
			}
		}
		return key
	}, p.Bool(1))
	return py.NewList(items)
}

func dictSort(p py.Params) any {
	part := slices.Index([]string{"key", "value"}, p.Text(2))
	if part < 0 {
		py.Raise("dictsort sorts by 'key' or by 'value'")
	}
	items := py.Collect(py.Items(py.Mapping(p[0])))
	py.SortBy(items, func(pair any) any { return sortKey(pair.(value.Tuple)[part], p.Bool(1)) }, p.Bool(3))
	return py.NewList(items)
}

func groupBy(r *run, p py.Params) any {
	items, get := py.Collect(p[0]), r.getter(p[1], p[2])
	key := func(item any) any { return sortKey(get(item), p.Bool(3)) }
	py.SortBy(items, key, false)
	var groups value.List
	var group *py.Group
	for i, item := range items {
		if i == 0 || !py.Equal(key(items[i-1]), key(item)) {
			group = &py.Group{Grouper: get(item), List: &value.List{}}
			groups.Append(group)
		}
		group.List.Append(item)
	}
	return &groups
}

func batch(p py.Params) any {
	size := p.Int(1)
	if size < 1 {
		py.Raise("batch needs a size above 0")
	}
	var rows []any
	for row := range slices.Chunk(py.Collect(p[0]), size) {
		if p[2] != nil {
			py.CheckItems(1, size)
			row = append(row, slices.Repeat([]any{p[2]}, size-len(row))...)
		}
		rows = append(rows, py.NewList(row))
	}
	return py.Generate(rows)
}

func columns(p py.Params) any {
	items, count := py.Collect(p[0]), p.Int(1)
	if py.CheckItems(1, count); count < 1 {
		py.Raise("slice needs a count above 0")
	}
	size, longer := len(items)/count, len(items)%count
	result := make([]any, count)
	for i := range result {
		start, end := i*size+min(i, longer), (i+1)*size+min(i+1, longer)
		column := slices.Clone(items[start:end])
		if p[2] != nil && i >= longer {
			column = append(column, p[2])
		}
		result[i] = py.NewList(column)
	}
	return py.Generate(result)
}

// generate lazily passes items through a function, which may drop them. Anything false has no items, as in Jinja.
func (r *run) generate(iterable any, prepare func() func(any) (any, bool)) any {
	var next py.Next
	var pass func(any) (any, bool)
	return &py.Generator{Next: func() (any, bool) {
		r.descend()
		defer func() { r.depth-- }()
		if next == nil {
			if !py.Truth(iterable) {
				return nil, false
			}
			next, pass = py.Iter(iterable), prepare()
		}
		for item := range next.All() {
			r.step()
			if result, keep := pass(item); keep {
				return result, true
			}
		}
		return nil, false
	}}
}

// partial returns the filter or test that the first argument names, with the other arguments applied.
func (r *run) partial(kind syntax.Kind, args value.Args) func(any) any {
	f := r.find(kind, py.Params(args.Positional).Text(0))
	return func(item any) any {
		return f(value.Args{Positional: append([]any{item}, args.Positional[1:]...), Named: args.Named})
	}
}

var mapAttribute = py.Sig("attribute default=None")

func mapItems(r *run, p py.Params) any {
	return r.generate(p[0], func() func(any) (any, bool) {
		var f func(any) any
		if args := p.Rest(1); len(args.Positional) > 0 {
			f = r.partial(syntax.Filter, args)
		} else {
			named := mapAttribute.Bind("map", args)
			f = r.getter(named[0], named[1])
		}
		return func(item any) (any, bool) { return f(item), true }
	})
}

func selection(keep, byAttribute bool) builtin {
	return def("* **", func(r *run, p py.Params) any {
		return r.generate(p[0], func() func(any) (any, bool) {
			args, get := p.Rest(1), r.getter(nil, nil)
			test := get
			if byAttribute {
				if len(args.Positional) == 0 {
					py.Raise("selectattr and rejectattr need the name of an attribute")
				}
				get, args.Positional = r.getter(args.Positional[0], nil), args.Positional[1:]
			}
			if len(args.Positional) > 0 {
				test = r.partial(syntax.Test, args)
			}
			return func(item any) (any, bool) { return item, py.Truth(test(get(item))) == keep }
		})
	})
}
