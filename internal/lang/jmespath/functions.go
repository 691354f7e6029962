package jmespath

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// function is a built-in. Its signature has a word for each parameter: the types that it takes,
// joined by "|", where "[number]" is an array of numbers. A final "..." repeats the last one.
type function struct {
	signature string
	run       func(args []any) (any, error)
}

const sortable = "[number]|[string]"

var builtins = map[string]function{
	"abs":         {"number", abs},
	"avg":         {"[number]", average},
	"ceil":        {"number", rounding(math.Ceil)},
	"contains":    {"array|string any", contains},
	"ends_with":   {"string string", affix(strings.HasSuffix)},
	"floor":       {"number", rounding(math.Floor)},
	"join":        {"string [string]", join},
	"keys":        {"object", func(a []any) (any, error) { return value.ListOf(a[0].(*value.Dict).Keys()), nil }},
	"length":      {"string|array|object", length},
	"map":         {"&expression array", func(a []any) (any, error) { return mapItems(a[0].(query), items(a[1])) }},
	"max":         {sortable, extreme(-1)},
	"max_by":      {"array &expression", extreme(-1)},
	"merge":       {"object ...", merge},
	"min":         {sortable, extreme(1)},
	"min_by":      {"array &expression", extreme(1)},
	"not_null":    {"any ...", notNull},
	"reverse":     {"string|array", reverse},
	"sort":        {sortable, func(a []any) (any, error) { return sorted(a, 1) }},
	"sort_by":     {"array &expression", func(a []any) (any, error) { return sorted(a, 1) }},
	"starts_with": {"string string", affix(strings.HasPrefix)},
	"sum":         {"[number]", func(a []any) (any, error) { return sum(items(a[0])), nil }},
	"to_array":    {"any", toArray},
	"to_number":   {"any", toNumber},
	"to_string":   {"any", toString},
	"type":        {"any", func(a []any) (any, error) { return typeOf(a[0]), nil }},
	"values":      {"object", func(a []any) (any, error) { return valuesOf(a[0]) }},
}

func call(name string, args []any) (any, error) {
	f, known := builtins[name]
	if !known {
		return nil, fmt.Errorf("JMESPath has no function %s()", name)
	}
	signature, variadic := strings.CutSuffix(f.signature, " ...")
	params := strings.Fields(signature)
	if len(args) < len(params) || len(args) > len(params) && !variadic {
		return nil, fmt.Errorf("%s() takes %d arguments, but got %d", name, len(params), len(args))
	}
	for i, arg := range args {
		if want := params[min(i, len(params)-1)]; !fits(arg, want) {
			return nil, fmt.Errorf("argument %d of %s() must be %s, not this %s", i+1, name, want, typeOf(arg))
		}
	}
	return f.run(args)
}

func fits(v any, types string) bool {
	return slices.ContainsFunc(strings.Split(types, "|"), func(want string) bool {
		if member := strings.Trim(want, "[]"); member != want {
			return typeOf(v) == "array" && !slices.ContainsFunc(items(v), func(item any) bool { return typeOf(item) != member })
		}
		return want == typeOf(v) || want == "any" && typeOf(v) != "&expression"
	})
}

func items(array any) []any {
	all, _ := value.Items(array)
	return all
}

func toFloat(number any) float64 {
	f, _ := strconv.ParseFloat(value.Str(number), 64) // too large a number gives infinity
	return f
}

func sum(numbers []any) any {
	whole, approximate, exact := new(big.Int), 0.0, true
	for _, n := range numbers {
		approximate += toFloat(n)
		if term, isWhole := new(big.Int).SetString(value.Str(n), 10); isWhole {
			whole.Add(whole, term)
		} else {
			exact = false
		}
	}
	if exact {
		return value.Of(whole)
	}
	return approximate
}

func average(args []any) (any, error) {
	numbers := items(args[0])
	if len(numbers) == 0 {
		return nil, nil
	}
	return toFloat(sum(numbers)) / float64(len(numbers)), nil
}

func abs(args []any) (any, error) {
	return toNumber([]any{strings.TrimPrefix(value.Str(args[0]), "-")})
}

func rounding(round func(float64) float64) func([]any) (any, error) {
	return func(args []any) (any, error) {
		if f, ok := args[0].(float64); ok {
			return toNumber([]any{strconv.FormatFloat(round(f), 'f', 0, 64)})
		}
		return args[0], nil
	}
}

func contains(args []any) (any, error) {
	if text, ok := args[0].(string); ok {
		part, isText := args[1].(string)
		return isText && strings.Contains(text, part), nil
	}
	return value.Contains(items(args[0]), args[1]), nil
}

func affix(has func(text, affix string) bool) func([]any) (any, error) {
	return func(args []any) (any, error) { return has(args[0].(string), args[1].(string)), nil }
}

func join(args []any) (any, error) {
	return strings.Join(value.Strings(items(args[1])), args[0].(string)), nil
}

func length(args []any) (any, error) {
	switch v := args[0].(type) {
	case string:
		return int64(len([]rune(v))), nil
	case *value.Dict:
		return int64(v.Len()), nil
	}
	return int64(len(items(args[0]))), nil
}

func mapItems(each query, items []any) (*value.List, error) {
	results := value.NewList()
	for _, item := range items {
		result, err := each(item)
		if err != nil {
			return nil, err
		}
		results.Append(result)
	}
	return results, nil
}

// sorted orders an array up (1) or down (-1), by the expression in args[1] if there is one.
func sorted(args []any, direction int) (*value.List, error) {
	all, key := items(args[0]), query(current)
	if len(args) > 1 {
		key = args[1].(query)
	}
	keys, err := mapItems(key, all)
	if err != nil {
		return nil, err
	} else if !fits(keys, sortable) {
		return nil, fmt.Errorf("the keys to order by must be %s", sortable)
	}
	pairs := make([][2]any, len(all))
	for i := range all {
		pairs[i] = [2]any{keys.Items[i], all[i]}
	}
	slices.SortStableFunc(pairs, func(a, b [2]any) int {
		order, _ := value.Compare(a[0], b[0]) // only NaN fails
		return direction * order
	})
	result := value.NewList()
	for _, pair := range pairs {
		result.Append(pair[1])
	}
	return result, nil
}

func extreme(direction int) func([]any) (any, error) {
	return func(args []any) (any, error) {
		list, err := sorted(args, direction)
		if err != nil {
			return nil, err
		}
		return index(0)(list)
	}
}

func merge(args []any) (any, error) {
	merged := value.NewDict()
	for _, dict := range args {
		merged.Update(dict.(*value.Dict))
	}
	return merged, nil
}

func notNull(args []any) (any, error) {
	for _, arg := range args {
		if arg != nil {
			return arg, nil
		}
	}
	return nil, nil
}

func reverse(args []any) (any, error) {
	if text, ok := args[0].(string); ok {
		runes := []rune(text)
		slices.Reverse(runes)
		return string(runes), nil
	}
	list := value.ListOf(items(args[0]))
	slices.Reverse(list.Items)
	return list, nil
}

func toArray(args []any) (any, error) {
	if typeOf(args[0]) == "array" {
		return args[0], nil
	}
	return value.NewList(args[0]), nil
}

func toNumber(args []any) (any, error) {
	if !fits(args[0], "number|string") {
		return nil, nil
	}
	text := strings.TrimSpace(value.Str(args[0]))
	if whole, ok := new(big.Int).SetString(text, 10); ok {
		return value.Of(whole), nil
	}
	if approximate, err := strconv.ParseFloat(text, 64); err == nil {
		return approximate, nil
	}
	return nil, nil
}

func toString(args []any) (any, error) {
	if typeOf(args[0]) == "string" {
		return args[0], nil
	}
	return value.JSON(args[0], value.JSONStyle{ASCII: true, ItemComma: ",", KeyColon: ":"})
}
