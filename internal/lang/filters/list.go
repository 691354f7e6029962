package filters

import (
	"errors"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

func listFilters() map[string]Filter {
	return map[string]Filter{
		"min":               unary(func(s sequence) (any, error) { return extreme(s, -1) }),
		"max":               unary(func(s sequence) (any, error) { return extreme(s, 1) }),
		"sequence":          plain(ensureSequence),
		"is_list":           plain(func(v any) bool { return value.TypeName(v) == "list" }),
		"is_iter":           plain(isIterable),
		"flatten":           typed(flatten),
		"sorted_ignorecase": plain(sortIgnoringCase),
		"exactly_n_true":    total(exactlyTrue),
		"exactly_one_true":  plain(func(s sequence) bool { return exactlyTrue(countArgs{s, 1}) }),
		"substring_in_list": total(hasSubstring),
	}
}

// extreme replaces Jinja's min and max, which ignore letter case.
func extreme(items sequence, direction int) (any, error) {
	if len(items) == 0 {
		return nil, errors.New("the sequence is empty")
	}
	best := items[0]
	for _, item := range items[1:] {
		if order, err := value.Compare(item, best); err != nil {
			return nil, err
		} else if order == direction {
			best = item
		}
	}
	return best, nil
}

func ensureSequence(v any) any {
	switch v.(type) {
	case *value.List, value.Tuple, *value.Set, *value.Dict:
		return v
	}
	return value.NewList(v)
}

func isIterable(v any) bool {
	if _, isText := v.(string); isText {
		return false
	}
	_, ok := iterate(v)
	return ok
}

type flattenArgs struct {
	Items     sequence `arg:"data,required"`
	Levels    *int     `arg:"levels"`
	KeepNulls bool     `arg:"preserve_nulls"`
}

func flatten(a flattenArgs) ([]any, error) { return a.appendFlat(nil, a.Items, 0) }

func (a flattenArgs) appendFlat(flat, items []any, depth int) (_ []any, err error) {
	if depth > value.MaxDepth || len(flat) > maxItems {
		return nil, errors.New("the list contains itself, or is too large")
	}
	for _, item := range items {
		switch {
		case !a.KeepNulls && (item == nil || item == "None" || item == "null"):
		case isIterable(item) && (a.Levels == nil || depth < *a.Levels):
			inner, _ := iterate(item)
			if flat, err = a.appendFlat(flat, inner, depth+1); err != nil {
				return nil, err
			}
		default:
			flat = append(flat, item)
		}
	}
	return flat, nil
}

func sortIgnoringCase(items sequence) []any {
	return slices.SortedStableFunc(slices.Values(items), func(a, b any) int {
		return strings.Compare(strings.ToLower(value.Str(a)), strings.ToLower(value.Str(b)))
	})
}

type countArgs struct {
	Items  sequence `arg:"iterable,required"`
	Amount int      `arg:"amount" default:"1"`
}

func exactlyTrue(a countArgs) bool {
	return len(keep(a.Items, value.Truth)) == a.Amount
}

func keep(items []any, wanted func(any) bool) []any {
	return slices.DeleteFunc(slices.Clone(items), func(item any) bool { return !wanted(item) })
}

type substringArgs struct {
	Part  text     `arg:"string_to_search_for,required"`
	Items sequence `arg:"list_to_search,required"`
}

func hasSubstring(a substringArgs) bool {
	return slices.ContainsFunc(a.Items, func(item any) bool { return membership(item)(string(a.Part)) })
}
