package py

import (
	"maps"
	"slices"

	"github.com/pinch/pinch/internal/lang/value"
)

type method[T any] struct {
	Signature
	run func(T, Params) any
}

type methods[T any] map[string]method[T]

func def[T any](signature string, run func(T, Params) any) method[T] {
	return method[T]{Sig(signature), run}
}

// act defines a method that returns None.
func act[T any](signature string, run func(T, Params)) method[T] {
	return def(signature, func(self T, p Params) any {
		run(self, p)
		return nil
	})
}

func (table methods[T]) bind(self T, name string) (any, bool) {
	m, ok := table[name]
	if !ok {
		return nil, false
	}
	return &Func{name, func(args value.Args) any { return m.run(self, m.Bind(name, args)) }}, true
}

func methodNames(of any) []string {
	switch of.(type) {
	case string, Markup:
		return slices.Sorted(maps.Keys(stringMethods))
	case *value.Dict:
		return slices.Sorted(maps.Keys(dictMethods))
	case *value.List:
		return slices.Sorted(maps.Keys(listMethods))
	case *value.Set:
		return slices.Sorted(maps.Keys(setMethods))
	}
	return nil
}

func hasMethod(of any, name string) bool { return slices.Contains(methodNames(of), name) }

var tupleMethods = methods[value.Tuple]{
	"count": def("value", func(t value.Tuple, p Params) any { return countItems(t, p[0]) }),
	"index": def("value start=None stop=None", func(t value.Tuple, p Params) any { return indexItem(t, p) }),
}

var listMethods = methods[*value.List]{
	"append":  act("object", func(l *value.List, p Params) { extend(l, p[:1]) }),
	"extend":  act("iterable", func(l *value.List, p Params) { extend(l, Collect(p[0])) }),
	"clear":   act("", func(l *value.List, _ Params) { l.Items = nil }),
	"reverse": act("", func(l *value.List, _ Params) { slices.Reverse(l.Items) }),
	"copy":    def("", func(l *value.List, _ Params) any { return NewList(slices.Clone(l.Items)) }),
	"count":   def("value", func(l *value.List, p Params) any { return countItems(l.Items, p[0]) }),
	"index":   def("value start=None stop=None", func(l *value.List, p Params) any { return indexItem(l.Items, p) }),
	"insert": act("index object", func(l *value.List, p Params) {
		l.Items = slices.Insert(l.Items, sliceRange(len(l.Items), p[0], nil, nil).Start, p[1])
	}),
	"remove": act("value", func(l *value.List, p Params) { popItem(l, int(indexItem(l.Items, Params{p[0], nil, nil}))) }),
	"pop":    def("index=-1", func(l *value.List, p Params) any { return popItem(l, p.Int(0)) }),
	"sort":   act("**", sortList),
}

var sortOptions = Sig("key=None reverse=False")

func sortList(l *value.List, named Params) {
	p := sortOptions.Bind("sort", value.Args{Named: Mapping(named[0])})
	SortBy(l.Items, func(item any) any {
		if p[0] == nil {
			return item
		}
		return Call(p[0], value.Args{Positional: []any{item}})
	}, p.Bool(1))
}

func extend(l *value.List, items []any) {
	CheckItems(1, len(l.Items)+len(items))
	l.Items = append(l.Items, items...)
}

func countItems(items []any, wanted any) (n int64) {
	for _, item := range items {
		if Equal(item, wanted) {
			n++
		}
	}
	return n
}

func indexItem(items []any, p Params) int64 {
	r := sliceRange(len(items), p[1], p[2], nil)
	i := slices.IndexFunc(items[r.Start:r.Start+r.Len()], func(item any) bool { return Equal(item, p[0]) })
	if i < 0 {
		Raise("%s is not in the list", value.Repr(p[0]))
	}
	return int64(r.Start + i)
}

func popItem(l *value.List, i int) any {
	if i < 0 {
		i += len(l.Items)
	}
	if i < 0 || i >= len(l.Items) {
		Raise("pop index out of range: the list has %d items", len(l.Items))
	}
	item := l.Items[i]
	if i == 0 {
		l.Items = l.Items[1:]
	} else {
		l.Items = slices.Delete(l.Items, i, i+1)
	}
	return item
}

var dictMethods = methods[*value.Dict]{
	"keys":   def("", func(d *value.Dict, _ Params) any { return &View{d, "keys"} }),
	"values": def("", func(d *value.Dict, _ Params) any { return &View{d, "values"} }),
	"items":  def("", func(d *value.Dict, _ Params) any { return Items(d) }),
	"copy":   def("", func(d *value.Dict, _ Params) any { return d.Clone() }),
	"clear":  act("", func(d *value.Dict, _ Params) { d.Clear() }),
	"update": act("* **", func(d *value.Dict, p Params) { Update(d, p.Rest(0)) }),
	"get": def("key default=None", func(d *value.Dict, p Params) any {
		if v, ok := d.Lookup(Key(p[0])); ok {
			return v
		}
		return p[1]
	}),
	"setdefault": def("key default=None", func(d *value.Dict, p Params) any {
		key := Key(p[0])
		if !d.Has(key) {
			d.Set(key, p[1])
		}
		return d.Get(key)
	}),
	"pop":     def("key default=?", popKey),
	"popitem": def("last=True", popPair),
	"fromkeys": def("iterable value=None", func(_ *value.Dict, p Params) any {
		dict := value.NewDict()
		for key := range Iter(p[0]).All() {
			dict.Set(Key(key), p[1])
		}
		return dict
	}),
	"move_to_end": act("key last=True", moveToEnd),
}

// Items is d.items().
func Items(d *value.Dict) *View { return &View{d, "items"} }

// Update is d.update(*args), which takes a mapping or pairs, and named arguments.
func Update(d *value.Dict, args value.Args) {
	if len(args.Positional) > 1 {
		Raise("expected at most 1 mapping, got %d", len(args.Positional))
	}
	for _, other := range args.Positional {
		if dict, ok := other.(*value.Dict); ok {
			d.Update(dict)
			continue
		}
		for item := range Iter(Defined(other)).All() {
			pair := Collect(item)
			if len(pair) != 2 {
				Raise("expected a mapping or pairs, but an item has length %d", len(pair))
			}
			d.Set(Key(pair[0]), pair[1])
		}
	}
	d.Update(args.Named)
}

func popKey(d *value.Dict, p Params) any {
	key := Key(p[0])
	if v, ok := d.Lookup(key); ok {
		d.Delete(key)
		return v
	}
	if !p.Given(1) {
		Raise("the dict has no key %s", value.Repr(key))
	}
	return p[1]
}

func popPair(d *value.Dict, p Params) any {
	keys := d.Keys()
	if len(keys) == 0 {
		Raise("popitem(): the dict is empty")
	}
	key := keys[0]
	if p.Bool(0) {
		key = keys[len(keys)-1]
	}
	return value.Tuple{key, popKey(d, Params{key, nil})}
}

func moveToEnd(d *value.Dict, p Params) {
	moved := value.NewDict(Key(p[0]), popKey(d, Params{p[0], absent{}}))
	if p.Bool(1) {
		d.Update(moved)
		return
	}
	moved.Update(d)
	*d = *moved
}
