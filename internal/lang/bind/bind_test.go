package bind

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
)

type owner struct {
	User string `arg:"user|runas,off" default:"root"`
}

type sample struct {
	Name string `arg:"name,required"`
	owner
	Replace bool     `arg:"replace" default:"true"`
	Count   int      `arg:"count"`
	Groups  []string `arg:"groups,csv"`
	Default Optional `arg:"default"`
}

func TestCall(t *testing.T) {
	named := func(pairs ...any) value.Args {
		return value.Args{Positional: []any{"x"}, Named: value.NewDict(pairs...)}
	}
	for want, args := range map[string]value.Args{
		"{7 {ann} true 0 [] {<nil> false}}":      value.NewArgs(7, "ann"),
		"{x {root} false 0 [] {<nil> true}}":     named("user", nil, "replace", nil, "default", nil),
		"{x {bob} false 3 [a b] {<nil> false}}":  named("runas", "bob", "replace", "False", "count", "3", "groups", "a, b"),
		"{x {ann} true 2 [1 b,c] {<nil> false}}": named("user", "ann", "runas", "bob", "count", 2.0, "groups", value.NewList(1, "b,c")),
		"{False {root} true 0 [] {<nil> false}}": value.NewArgs(false, false),
		"'name' is required":                     {},
		"two values for the argument 'name'":     named("name", "y"),
		"no argument 'cuont'; did you mean":      named("cuont", 1),
		"'count' must be a whole number":         named("count", 1.5),
		"'groups' has an item that must be text": named("groups", value.NewList(value.NewDict())),
		"at most 6 arguments":                    value.NewArgs(1, 2, 3, 4, 5, 6, 7),
	} {
		bound, err := Call[sample](args)
		got := fmt.Sprint(bound)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("want %s, got %s", want, got)
		}
	}
}

func TestRemainingArguments(t *testing.T) {
	bound, err := Call[struct {
		First string      `arg:"first"`
		Rest  []string    `arg:"*"`
		Extra *value.Dict `arg:"**"`
	}](value.NewArgs("a", "b", 3).With("k", true))
	if got := fmt.Sprint(bound.First, bound.Rest, value.Repr(bound.Extra), err); got != "a[b 3]{'k': True}<nil>" {
		t.Errorf("got %s", got)
	}
}
