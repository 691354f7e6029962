// Package filters holds the Jinja filters that Salt adds or overrides, but for those that need the host.
package filters

import (
	"fmt"
	"maps"
	"strings"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
)

// Filter takes the piped value as its first positional argument.
type Filter = func(value.Args) (any, error)

// All returns the filters by name.
func All() map[string]Filter {
	all := map[string]Filter{}
	for _, group := range []map[string]Filter{
		serialFilters(), regexFilters(), textFilters(), numberFilters(), hashFilters(), randomFilters(),
		listFilters(), setFilters(), tupleFilters(), dictFilters(), networkFilters(),
	} {
		maps.Copy(all, group)
	}
	return all
}

// typed makes a filter of a function of its decoded arguments.
func typed[A, R any](f func(A) (R, error)) Filter {
	return func(args value.Args) (any, error) {
		decoded, err := bind.Call[A](args)
		if err != nil {
			return nil, err
		}
		result, err := f(decoded)
		if err != nil {
			return nil, err
		}
		return value.Of(result), nil
	}
}

// total is typed for a function that cannot fail.
func total[A, R any](f func(A) R) Filter {
	return typed(func(args A) (R, error) { return f(args), nil })
}

type piped[T any] struct {
	Value T `arg:"value,required"`
}

// unary makes a filter of a function of the piped value alone.
func unary[T, R any](f func(T) (R, error)) Filter {
	return typed(func(args piped[T]) (R, error) { return f(args.Value) })
}

// plain is unary for a function that cannot fail.
func plain[T, R any](f func(T) R) Filter {
	return total(func(args piped[T]) R { return f(args.Value) })
}

// text is an argument that must be text or bytes. Unlike a string field, it refuses None and numbers, as Python does.
type text string

// UnmarshalValue implements bind.Unmarshaler.
func (t *text) UnmarshalValue(v any) error {
	switch v.(type) {
	case string, value.Bytes, value.Object:
		*t = text(value.Raw(v))
		return nil
	}
	return fmt.Errorf("expected text, not this %s", value.TypeName(v))
}

// sequence is an argument that is looped over. It may share its items with the value.
type sequence []any

// UnmarshalValue implements bind.Unmarshaler.
func (s *sequence) UnmarshalValue(v any) error {
	items, ok := iterate(v)
	if *s = items; !ok {
		return fmt.Errorf("'%s' object is not iterable", value.TypeName(v))
	}
	return nil
}

// iterate returns what a Python loop over v would see.
func iterate(v any) ([]any, bool) {
	switch v := v.(type) {
	case string:
		return value.ListOf(strings.Split(v, "")).Items, true
	case value.Bytes:
		return value.ListOf([]byte(v)).Items, true
	case *value.Dict:
		return v.Keys(), true
	case interface{ Items() []any }:
		return v.Items(), true
	}
	return value.Items(v)
}
