package jinja

import (
	"strings"

	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/jinja/syntax"
	"github.com/pinch/pinch/internal/lang/value"
)

func tests() table {
	all := table{
		"defined":     unary(func(v any) bool { return !py.IsUndefined(v) }),
		"undefined":   unary(py.IsUndefined),
		"none":        unary(func(v any) bool { return v == nil }),
		"true":        unary(func(v any) bool { return is[bool](v) && value.Truth(v) }),
		"false":       unary(func(v any) bool { return is[bool](v) && !value.Truth(v) }),
		"boolean":     unary(is[bool]),
		"integer":     unary(py.IsInteger),
		"float":       unary(is[float64]),
		"number":      unary(py.IsNumber),
		"string":      unary(isText),
		"mapping":     unary(is[*value.Dict]),
		"sequence":    unary(isSequence),
		"iterable":    unary(py.CanIter),
		"callable":    unary(func(v any) bool { return is[py.Callable](v) || py.IsUndefined(v) }),
		"escaped":     unary(py.IsMarkup),
		"lower":       unary(func(v any) bool { return py.IsLower(py.Str(v)) }),
		"upper":       unary(func(v any) bool { return py.IsUpper(py.Str(v)) }),
		"odd":         unary(func(v any) bool { return leaves(v, int64(2), 1) }),
		"even":        unary(func(v any) bool { return leaves(v, int64(2), 0) }),
		"divisibleby": pure("num", func(p py.Params) any { return leaves(p[0], p[1], 0) }),
		"sameas":      pure("other", func(p py.Params) any { return identical(p[0], p[1]) }),
		"in":          pure("seq", func(p py.Params) any { return py.Contains(p[1], p[0]) }),
		"filter":      exists(syntax.Filter),
		"test":        exists(syntax.Test),
	}
	for _, spellings := range []string{"== eq equalto", "!= ne", "< lt lessthan", "<= le", "> gt greaterthan", ">= ge"} {
		names := strings.Fields(spellings)
		for _, name := range names {
			all[name] = pure("other", func(p py.Params) any { return py.Compare(names[0], p[0], p[1]) })
		}
	}
	return all
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

func isText(v any) bool { return is[string](v) || py.IsMarkup(v) }

// isSequence is Jinja's: whatever has a length and items, so dicts and strings too.
func isSequence(v any) bool {
	switch v := v.(type) {
	case string, py.Markup, value.Bytes, value.Tuple, *value.List, *value.Dict, py.Range, *py.Group:
		return true
	case *py.Undefined:
		return v.Lenient
	}
	return false
}

func leaves(v, divisor any, rest int64) bool { return py.Equal(py.Arithmetic("%", v, divisor), rest) }

func identical(a, b any) bool {
	x, aIsTuple := a.(value.Tuple)
	if y, bIsTuple := b.(value.Tuple); aIsTuple || bIsTuple {
		return aIsTuple && bIsTuple && len(x) == len(y) && (len(x) == 0 || &x[0] == &y[0])
	}
	return a == b
}

func exists(kind syntax.Kind) builtin {
	return def("", func(r *run, p py.Params) any {
		name := py.Str(p[0])
		_, ok := builtins[kind][name]
		return ok || r.Host.Extension(kind, name) != nil
	})
}
