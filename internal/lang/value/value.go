// Package value holds Salt's dynamic values, with Python's semantics.
//
// A value is an `any` that holds one of:
//
//	nil, bool, int64, *big.Int (only past int64), float64, string, Bytes,
//	*List, Tuple, *Dict, *Set, or an Object.
//
// Lists, dicts and sets are shared and mutable. A string may hold bytes that
// are not UTF-8, and nothing here alters them.
package value

import (
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
)

// MaxDepth bounds every walk of nested values, which a template can make cyclic.
const MaxDepth = 500

// MaxText bounds the text of a value, which shared parts can make vast. Repr stops just past it.
const MaxText = 64 << 20

// Bytes is Python's bytes.
type Bytes string

// Tuple is Python's tuple.
type Tuple []any

// List is Python's list.
type List struct{ Items []any }

// Object is a value of a type that another package defines, such as a macro.
// It may also have String() string for str() and Truth() bool for bool().
type Object interface {
	TypeName() string
	Repr() string
}

// Wrapper is an Object that prints as another value between two texts, so that Repr can cut its cycles.
type Wrapper interface {
	Unwrap() (before string, inner any, after string)
}

// NewList returns a list of the items, each converted by Of.
func NewList(items ...any) *List { return ListOf(items) }

// ListOf returns a new list of the items, each converted by Of.
func ListOf[T any](items []T) *List {
	list := &List{Items: make([]any, len(items))}
	for i, item := range items {
		list.Items[i] = Of(item)
	}
	return list
}

// Append adds the items, each converted by Of.
func (l *List) Append(items ...any) {
	for _, item := range items {
		l.Items = append(l.Items, Of(item))
	}
}

// Of converts Go's integers, slices, maps (sorted by key) and pointers to
// values, and leaves a value as it is. Any other type is a programming error.
func Of(v any) any {
	switch x := v.(type) {
	case nil, bool, int64, float64, string, Bytes, Tuple, Object:
		return v
	case int:
		return int64(x)
	case *Dict:
		return noneIfNil(x)
	case *List:
		return noneIfNil(x)
	case *Set:
		return noneIfNil(x)
	case *big.Int:
		if x.IsInt64() {
			return x.Int64()
		}
		return x
	case []byte:
		return Bytes(x)
	}
	return ofReflected(reflect.ValueOf(v))
}

func noneIfNil[T any](p *T) any {
	if p == nil {
		return nil
	}
	return p
}

func ofReflected(v reflect.Value) any {
	switch kind := v.Kind(); {
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return Of(new(big.Int).SetUint64(v.Uint()))
	case v.CanFloat():
		return v.Float()
	case kind == reflect.Bool:
		return v.Bool()
	case kind == reflect.String:
		return v.String()
	case kind == reflect.Pointer && v.IsNil():
		return nil
	case kind == reflect.Pointer:
		return Of(v.Elem().Interface())
	case kind == reflect.Slice:
		list := &List{Items: make([]any, v.Len())}
		for i := range list.Items {
			list.Items[i] = Of(v.Index(i).Interface())
		}
		return list
	case kind == reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		dict := NewDict()
		for _, key := range keys {
			dict.Set(key.Interface(), v.MapIndex(key).Interface())
		}
		return dict
	}
	panic(fmt.Sprintf("value: %s is not a Salt value", v.Type()))
}

// Items returns the members of a list, tuple or set, without copying them.
func Items(v any) ([]any, bool) {
	switch v := v.(type) {
	case *List:
		return v.Items, true
	case Tuple:
		return v, true
	case *Set:
		return v.Items(), true
	}
	return nil, false
}

// Truth is Python's bool().
func Truth(v any) bool {
	switch v := v.(type) {
	case nil:
		return false
	case bool:
		return v
	case int64:
		return v != 0
	case float64:
		return v != 0
	case string:
		return v != ""
	case Bytes:
		return v != ""
	case Tuple:
		return len(v) > 0
	case *List:
		return len(v.Items) > 0
	case *Dict:
		return v.Len() > 0
	case *Set:
		return v.Len() > 0
	case interface{ Truth() bool }:
		return v.Truth()
	}
	return true
}

// TypeName is the name of a value's Python type.
func TypeName(v any) string {
	switch v := v.(type) {
	case nil:
		return "NoneType"
	case bool:
		return "bool"
	case int64, *big.Int:
		return "int"
	case float64:
		return "float"
	case string:
		return "str"
	case Bytes:
		return "bytes"
	case Tuple:
		return "tuple"
	case *List:
		return "list"
	case *Dict:
		return "dict"
	case *Set:
		return "set"
	case Object:
		return v.TypeName()
	}
	return fmt.Sprintf("%T", v)
}

// DeepCopy is Python's copy.deepcopy: what was shared within v stays shared within the copy.
func DeepCopy[T any](v T) T {
	copied, _ := copier{}.copy(v, 0).(T) // only nil fails the assertion
	return copied
}

type copier map[any]any

func (seen copier) copy(v any, depth int) any {
	if depth > MaxDepth {
		return v // no other walk gets this far
	}
	switch v := v.(type) {
	case Tuple:
		return Tuple(seen.copyAll(v, depth))
	case *Set:
		return NewSet(v.Items()...)
	case *List:
		if v == nil {
			return v
		}
		if _, ok := seen[v]; !ok {
			list := &List{}
			seen[v] = list
			list.Items = seen.copyAll(v.Items, depth)
		}
		return seen[v]
	case *Dict:
		if v == nil {
			return v
		}
		if _, ok := seen[v]; !ok {
			dict := v.Clone()
			seen[v] = dict
			for i := range dict.entries {
				dict.entries[i].value = seen.copy(dict.entries[i].value, depth+1)
			}
		}
		return seen[v]
	}
	return v
}

func (seen copier) copyAll(items []any, depth int) []any {
	copies := make([]any, len(items))
	for i, item := range items {
		copies[i] = seen.copy(item, depth+1)
	}
	return copies
}
