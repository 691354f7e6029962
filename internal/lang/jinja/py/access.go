package py

import (
	"math/big"
	"strings"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/lang/value"
)

// Attr is getattr().
func Attr(of any, name string) (any, bool) {
	switch v := Defined(of).(type) {
	case string:
		return stringMethods.bind(v, name)
	case *value.Dict:
		return dictMethods.bind(v, name)
	case *value.List:
		return listMethods.bind(v, name)
	case value.Tuple:
		return tupleMethods.bind(v, name)
	case *value.Set:
		return setMethods.bind(v, name)
	case value.Bytes:
		return bytesMethod(v, name)
	case bool, int64, *big.Int, float64:
		return numberAttr(number(v), name)
	case Attributed:
		return v.Attr(name)
	}
	return nil, false
}

// Item is of[key], for a key that is not a slice.
func Item(of, key any) (any, bool) {
	switch v := Defined(of).(type) {
	case *value.Dict:
		return v.Lookup(plainKey(key))
	case Keyed:
		return v.Item(plainKey(key))
	case *Group:
		of = v.Tuple()
	}
	size, ok := Length(of)
	if !ok || !IsInteger(number(key)) {
		return nil, false
	}
	i := Index(key)
	if i < 0 {
		i += size
	}
	if i < 0 || i >= size {
		return nil, false
	}
	switch v := of.(type) {
	case *value.List:
		return v.Items[i], true
	case value.Tuple:
		return v[i], true
	case value.Bytes:
		return int64(v[i]), true
	case Range:
		return int64(v.at(i)), true
	case string, Markup:
		return Slice(of, int64(i), int64(i+1), nil), true
	}
	return nil, false
}

func plainKey(key any) any {
	if markup, ok := Usable(key).(Markup); ok {
		return string(markup)
	}
	return key
}

// Key returns v as a key of a dict or member of a set, and raises if it cannot be one.
func Key(v any) any {
	if !value.Hashable(v) {
		Raise("unhashable type: '%s'", value.TypeName(v))
	}
	return plainKey(v)
}

// Slice is of[start:stop:step], where nil stands for a part left out.
func Slice(of, start, stop, step any) any {
	size, _ := Length(Defined(of))
	r := sliceRange(size, start, stop, step)
	switch v := of.(type) {
	case *value.List:
		return NewList(pick(v.Items, r))
	case value.Tuple:
		return value.Tuple(pick(v, r))
	case *Group:
		return value.Tuple(pick(v.Tuple(), r))
	case value.Bytes:
		return value.Bytes(pick([]byte(v), r))
	case Markup:
		return Markup(sliceText(string(v), size, r))
	case string:
		return sliceText(v, size, r)
	case Range:
		return Range{v.at(r.Start), v.at(r.Stop), v.Step * r.Step}
	}
	return Raise("'%s' object cannot be sliced", value.TypeName(of))
}

func sliceRange(size int, start, stop, step any) Range {
	r, lowest, highest := Range{0, size, 1}, 0, size
	if step != nil {
		if r.Step = max(-size-1, min(Index(step), size+1)); r.Step == 0 {
			Raise("slice step cannot be zero")
		}
	}
	if r.Step < 0 {
		r.Start, r.Stop, lowest, highest = size-1, -1, -1, size-1
	}
	bound := func(v any, fallback int) int {
		if v == nil {
			return fallback
		}
		i := Index(v)
		if i < 0 {
			i += size
		}
		return max(lowest, min(i, highest))
	}
	return Range{bound(start, r.Start), bound(stop, r.Stop), r.Step}
}

func pick[T any](items []T, r Range) []T {
	picked := make([]T, r.Len())
	for i := range picked {
		picked[i] = items[r.at(i)]
	}
	return picked
}

func sliceText(s string, size int, r Range) string {
	if r.Step != 1 {
		return strings.Join(pick(strings.Split(s, ""), r), "")
	}
	if size == len(s) {
		return s[r.Start:max(r.Start, r.Stop)]
	}
	s = s[byteOffset(s, r.Start):]
	return s[:byteOffset(s, r.Len())]
}

// byteOffset returns where the nth character starts.
func byteOffset(s string, n int) int {
	at := 0
	for ; n > 0 && at < len(s); n-- {
		_, size := utf8.DecodeRuneInString(s[at:])
		at += size
	}
	return at
}

// Group is an item of the groupby filter's result: a pair whose parts also have names.
type Group struct {
	Grouper any
	List    *value.List
}

// Tuple returns the pair.
func (g *Group) Tuple() value.Tuple { return value.Tuple{g.Grouper, g.List} }

// TypeName implements value.Object.
func (*Group) TypeName() string { return "tuple" }

// Repr implements value.Object.
func (g *Group) Repr() string { return value.Repr(g) }

// Unwrap implements value.Wrapper.
func (g *Group) Unwrap() (before string, inner any, after string) { return "", g.Tuple(), "" }

// Len implements Sized.
func (*Group) Len() int { return 2 }

// Iter implements Iterable.
func (g *Group) Iter() Next { return Iter(g.Tuple()) }

// Attr implements Attributed.
func (g *Group) Attr(name string) (any, bool) {
	if name == "grouper" {
		return g.Grouper, true
	}
	return g.List, name == "list"
}

// Plain turns this package's own types into the nearest that package value knows. It does not look inside containers.
func Plain(v any) any {
	switch v := v.(type) {
	case Markup:
		return string(v)
	case *Group:
		return v.Tuple()
	case *Generator, *View, Range:
		return NewList(Collect(v))
	}
	return v
}
