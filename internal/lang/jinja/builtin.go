package jinja

import (
	"maps"

	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/jinja/syntax"
)

// builtin is one of Jinja's filters or tests. Its first parameter is the value.
type builtin struct {
	py.Signature
	run func(*run, py.Params) any
}

type table map[string]builtin

// builtins is filled by init, since filters such as map look others up in it.
var builtins = map[syntax.Kind]table{}

func init() {
	filters := textFilters()
	for _, more := range []table{numberFilters(), sequenceFilters(), htmlFilters()} {
		maps.Copy(filters, more)
	}
	for alias, name := range map[string]string{"d": "default", "e": "escape", "count": "length"} {
		filters[alias] = filters[name]
	}
	builtins[syntax.Filter], builtins[syntax.Test] = filters, tests()
}

// def defines a builtin by its parameters after the value.
func def(signature string, f func(*run, py.Params) any) builtin {
	return builtin{py.Sig("_ " + signature), f}
}

// pure defines a builtin that needs only its arguments.
func pure(signature string, f func(py.Params) any) builtin {
	return def(signature, func(_ *run, p py.Params) any { return f(p) })
}

// unary defines a builtin that needs only the value.
func unary[T any](f func(any) T) builtin {
	return def("", func(_ *run, p py.Params) any { return f(p[0]) })
}
