package py

import (
	"fmt"
	"iter"
	"slices"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/lang/value"
)

// Next returns the next item, until there is none.
type Next func() (any, bool)

// All yields the items that are left.
func (next Next) All() iter.Seq[any] {
	return func(yield func(any) bool) {
		for item, ok := next(); ok && yield(item); item, ok = next() {
		}
	}
}

// Iter is iter().
func Iter(v any) Next {
	next := iterator(v)
	if next == nil {
		Raise("'%s' object is not iterable", value.TypeName(v))
	}
	return next
}

// CanIter reports whether v can be looped over.
func CanIter(v any) bool { return iterator(v) != nil }

func iterator(v any) Next {
	switch v := Usable(v).(type) {
	case *value.List:
		return over(&v.Items) // a loop sees what its body appends
	case value.Tuple:
		return over((*[]any)(&v))
	case *value.Set:
		return Iter(value.Tuple(v.Items()))
	case *value.Dict:
		return (&View{v, "keys"}).Iter()
	case string:
		return characters(v)
	case Markup:
		return characters(string(v))
	case value.Bytes:
		return counted(len(v), func(i int) any { return int64(v[i]) })
	case *Undefined:
		return Iter(value.Tuple{})
	case Iterable:
		return v.Iter()
	}
	return nil
}

func over(items *[]any) Next {
	i := 0
	return func() (any, bool) {
		if i >= len(*items) {
			return nil, false
		}
		i++
		return (*items)[i-1], true
	}
}

func counted(n int, item func(int) any) Next {
	i := 0
	return func() (any, bool) {
		if i >= n {
			return nil, false
		}
		i++
		return item(i - 1), true
	}
}

func characters(s string) Next {
	return func() (any, bool) {
		_, size := utf8.DecodeRuneInString(s)
		first := s[:size]
		s = s[size:]
		return first, size > 0
	}
}

// Collect returns the items of an iterable in a new slice.
func Collect(v any) []any {
	if items, ok := value.Items(v); ok {
		return slices.Clone(items)
	}
	var items []any
	for item := range Iter(v).All() {
		items = append(items, item)
		CheckItems(1, len(items))
	}
	return items
}

// NewList returns a list that owns the items.
func NewList(items []any) *value.List { return &value.List{Items: items} }

// Length returns len(v), if v has one.
func Length(v any) (int, bool) {
	switch v := Usable(v).(type) {
	case string:
		return utf8.RuneCountInString(v), true
	case Markup:
		return utf8.RuneCountInString(string(v)), true
	case value.Bytes:
		return len(v), true
	case value.Tuple:
		return len(v), true
	case *value.List:
		return len(v.Items), true
	case *Undefined:
		return 0, true
	case Sized:
		return v.Len(), true
	}
	return 0, false
}

// Len is len().
func Len(v any) int {
	n, ok := Length(v)
	if _, lazy := v.(*Generator); lazy {
		Raise("a generator has no length; put '|list' before this")
	} else if !ok {
		Raise("object of type '%s' has no len()", value.TypeName(v))
	}
	return n
}

// Generator makes its items on demand, and only once.
type Generator struct{ Next Next }

// Generate returns a generator of items that are already known.
func Generate(items []any) *Generator { return &Generator{over(&items)} }

// TypeName implements value.Object.
func (*Generator) TypeName() string { return "generator" }

// Repr implements value.Object.
func (*Generator) Repr() string { return "<generator object>" }

// Iter implements Iterable.
func (g *Generator) Iter() Next { return g.Next }

// View is a dict's keys(), values() or items().
type View struct {
	dict *value.Dict
	part string
}

// TypeName implements value.Object.
func (v *View) TypeName() string { return "dict_" + v.part }

// Repr implements value.Object.
func (v *View) Repr() string { return value.Repr(v) }

// Unwrap implements value.Wrapper.
func (v *View) Unwrap() (before string, inner any, after string) {
	return v.TypeName() + "(", NewList(Collect(v)), ")"
}

// Len implements Sized.
func (v *View) Len() int { return v.dict.Len() }

// Truth reports whether there are items.
func (v *View) Truth() bool { return v.Len() > 0 }

// Iter implements Iterable. Unlike Python's, it survives changes to the dict: it covers the keys that were there at first.
func (v *View) Iter() Next {
	keys := v.dict.Keys()
	return func() (any, bool) {
		for len(keys) > 0 {
			key := keys[0]
			if keys = keys[1:]; !v.dict.Has(key) {
				continue
			}
			switch v.part {
			case "keys":
				return key, true
			case "values":
				return v.dict.Get(key), true
			}
			return value.Tuple{key, v.dict.Get(key)}, true
		}
		return nil, false
	}
}

// Range is range().
type Range struct{ Start, Stop, Step int }

// TypeName implements value.Object.
func (Range) TypeName() string { return "range" }

// Repr implements value.Object.
func (r Range) Repr() string {
	if r.Step == 1 {
		return fmt.Sprintf("range(%d, %d)", r.Start, r.Stop)
	}
	return fmt.Sprintf("range(%d, %d, %d)", r.Start, r.Stop, r.Step)
}

// Len implements Sized.
func (r Range) Len() int {
	if r.Step < 0 {
		return Range{-r.Start, -r.Stop, -r.Step}.Len()
	}
	return max(0, (r.Stop-r.Start+r.Step-1)/r.Step)
}

// Truth reports whether there are items.
func (r Range) Truth() bool { return r.Len() > 0 }

// Iter implements Iterable.
func (r Range) Iter() Next { return counted(r.Len(), func(i int) any { return int64(r.at(i)) }) }

func (r Range) at(i int) int { return r.Start + i*r.Step }
