package jinja

import (
	"fmt"
	"math"
	"strings"

	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/value"
)

func numberFilters() table {
	return table{
		"int":            pure("default=0 base=10", toInteger),
		"round":          pure("precision=0 method=common", round),
		"filesizeformat": pure("binary=False", fileSize),
		"float": pure("default=?", func(p py.Params) any {
			f, ok := toFloat(p[0])
			if !ok && p.Given(1) {
				return p[1]
			}
			return f
		}),
		"abs": unary(func(v any) any {
			if f, ok := v.(float64); ok {
				return math.Abs(f)
			} else if v = py.Positive(v); py.Order(v, int64(0)) < 0 {
				return py.Negate(v)
			}
			return v
		}),
	}
}

func toFloat(v any) (float64, bool) {
	if isText(py.Defined(v)) || is[value.Bytes](v) {
		return py.ParseFloat(value.Raw(v))
	}
	if !py.IsNumber(v) {
		return 0, false
	}
	return py.Float(v), true
}

func toInteger(p py.Params) any {
	if py.IsInteger(p[0]) {
		return p[0]
	}
	if isText(p[0]) || is[value.Bytes](p[0]) {
		if n, ok := py.ParseInt(value.Raw(p[0]), p.Int(2)); ok {
			return n
		}
	}
	if f, ok := toFloat(p[0]); ok && !math.IsNaN(f) && !math.IsInf(f, 0) {
		return py.Truncate(f)
	}
	return p[1]
}

func round(p py.Params) any {
	var toWhole func(float64) float64
	switch p.Text(2) {
	case "common":
		return py.Round(p[0], p.Int(1))
	case "ceil":
		toWhole = math.Ceil
	case "floor":
		toWhole = math.Floor
	default:
		py.Raise("round's method must be 'common', 'ceil' or 'floor'")
	}
	scale := py.Arithmetic("**", int64(10), p[1])
	return py.Arithmetic("/", py.Truncate(toWhole(py.Float(py.Arithmetic("*", p[0], scale)))), scale)
}

func fileSize(p py.Params) any {
	size, ok := toFloat(p[0])
	base, units := 1000.0, strings.Fields("kB MB GB TB PB EB ZB YB")
	if p.Bool(1) {
		base, units = 1024, strings.Fields("KiB MiB GiB TiB PiB EiB ZiB YiB")
	}
	switch {
	case !ok:
		py.Raise("filesizeformat needs a number, not %s", value.Repr(p[0]))
	case size == 1:
		return "1 Byte"
	case size < base:
		return value.Str(py.Truncate(size)) + " Bytes"
	}
	unit := base
	for ; size >= unit*base && len(units) > 1; units = units[1:] {
		unit *= base
	}
	return fmt.Sprintf("%.1f %s", size/unit, units[0])
}
