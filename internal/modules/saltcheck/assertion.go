package saltcheck

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

type assertion struct {
	Name      string `arg:"assertion,required"`
	Expected  any    `arg:"expected_return|expected-return"`
	Section   any    `arg:"assertion_section"`
	Delimiter string `arg:"assertion_section_delimiter" default:":"`
}

// rule is what an assertion means. The expected value is on the left: assertGreater holds if it is the greater.
type rule struct {
	symbol, complaint string
	operand           operand
	holds             func(expected, got any) (bool, error)
}

// operand is how a rule takes expected_return.
type operand int

const (
	unused operand = iota
	asWritten
	converted // to the type of what was returned
)

var rules = map[string]rule{
	"assertEqual":        {"==", "is not equal to", converted, equal},
	"assertNotEqual":     {"!=", "is equal to", converted, not(equal)},
	"assertIn":           {"IN", "not found in", asWritten, contained},
	"assertNotIn":        {"NOT IN", "was found in", asWritten, not(contained)},
	"assertGreater":      {">", "is not greater than", converted, ordered(1)},
	"assertGreaterEqual": {">=", "is less than", converted, not(ordered(-1))},
	"assertLess":         {"<", "is not less than", converted, ordered(-1)},
	"assertLessEqual":    {"<=", "is greater than", converted, not(ordered(1))},
	"assertTrue":         {"True is", "is not True", unused, func(_, got any) (bool, error) { return got == true, nil }},
	"assertFalse":        {"False is", "is not False", unused, func(_, got any) (bool, error) { return got == false || got == "", nil }},
	"assertEmpty":        {"IS EMPTY", "is not empty", unused, not(filled)},
	"assertNotEmpty":     {"IS NOT EMPTY", "is empty", unused, filled},
}

func equal(expected, got any) (bool, error) { return value.Equal(expected, got), nil }
func filled(_, got any) (bool, error)       { return value.Truth(got), nil }

func not(holds func(expected, got any) (bool, error)) func(expected, got any) (bool, error) {
	return func(expected, got any) (bool, error) {
		ok, err := holds(expected, got)
		return !ok, err
	}
}

func ordered(sign int) func(expected, got any) (bool, error) {
	return func(expected, got any) (bool, error) {
		order, err := value.Compare(expected, got)
		return cmp.Compare(order, 0) == sign, err
	}
}

func contained(expected, got any) (bool, error) {
	switch got := got.(type) {
	case string, value.Bytes:
		return strings.Contains(value.Raw(got), value.Raw(expected)), nil
	case *value.Dict:
		return value.Contains(got.Keys(), expected), nil
	}
	items, ok := value.Items(got)
	if !ok {
		return false, fmt.Errorf("nothing can be looked for in this %s", value.TypeName(got))
	}
	return value.Contains(items, expected), nil
}

func parseAssertion(fields *value.Dict) (assertion, error) {
	a, err := bind.Fields[assertion](fields)
	r, known := rules[a.Name]
	switch {
	case err != nil:
		return a, err
	case !known:
		return a, fmt.Errorf("there is no assertion '%s'%s", a.Name, source.DidYouMean(a.Name, slices.Sorted(maps.Keys(rules))))
	case r.operand != unused && a.Expected == nil:
		return a, fmt.Errorf("%s needs expected_return", a.Name)
	}
	return a, nil
}

func (a assertion) judge(t test, got any) *value.Dict {
	if value.Truth(a.Section) {
		var found bool
		if got, found = data.TraverseKey(got, a.Section, a.Delimiter); !found {
			got = false
		}
	}
	r, expected := rules[a.Name], a.Expected
	if r.operand == converted {
		expected = convert(expected, got)
	}
	result := value.NewDict("status", pass)
	switch ok, err := r.holds(expected, got); {
	case err != nil:
		result.Set("status", fail+": "+err.Error())
	case ok:
	case !t.PrintResult:
		result.Set("status", fail+": "+a.Name+" does not hold")
	case r.operand == unused:
		result.Set("status", fmt.Sprintf("%s: %s %s", fail, cmp.Or(value.Str(got), "''"), r.complaint))
	default:
		result.Set("status", fmt.Sprintf("%s: %s %s %s", fail, value.Str(expected), r.complaint, value.Str(got)))
	}
	if *t.Details {
		result.Update(a.details(t, expected, got))
	}
	return result
}

func (a assertion) details(t test, expected, got any) *value.Dict {
	args := "null"
	if t.Args != nil {
		args, _ = value.JSON(value.Tuple(t.Args), value.JSONStyle{}) // they were just read from a file
	}
	title, call, claim := "module.function [args]", t.Function+" "+args, rules[a.Name].symbol+" hidden"
	if value.Truth(a.Section) {
		title, call = title+" assertion_section", call+" "+value.Str(a.Section)
	}
	if t.PrintResult {
		claim = rules[a.Name].symbol + " " + value.Str(got)
	}
	if expected != nil {
		claim = value.Str(expected) + " " + claim
	}
	return value.NewDict(title, call, "saltcheck assertion", claim)
}

// convert gives the expected value the type of what was returned, where Python's own conversion can.
func convert(expected, got any) any {
	text := strings.TrimSpace(value.Str(expected))
	switch got.(type) {
	case string:
		return value.Str(expected)
	case bool:
		// Salt takes any other text as True, so that a test for "running" or "no" passes on a True.
		if _, isText := expected.(string); isText && !strings.EqualFold(text, "true") && text != "False" && text != "" {
			return expected
		}
		return text != "False" && value.Truth(expected)
	case int64, float64:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n
		} else if f, err := strconv.ParseFloat(text, 64); err == nil {
			return f
		}
	case value.Tuple:
		if items, ok := value.Items(expected); ok {
			return value.Tuple(items)
		}
	case *value.Set:
		if items, ok := value.Items(expected); ok && value.Hashable(value.Tuple(items)) {
			return value.NewSet(items...)
		}
	case *value.List:
		if expected == "" {
			return value.NewList()
		}
	}
	return expected
}
