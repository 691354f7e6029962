package filters

import (
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/value"
)

func setFilters() map[string]Filter {
	return map[string]Filter{
		"unique":        plain(func(o operand) any { return distinct(o.items, o.makesSet()) }),
		"compare_lists": total(compareLists),

		"union":      setOperation(func(a, b operand) []any { return slices.Concat(a.items, b.items) }),
		"intersect":  setOperation(func(a, b operand) []any { return keep(a.items, membership(b.value)) }),
		"difference": setOperation(operand.without),
		"symmetric_difference": setOperation(func(a, b operand) []any {
			return slices.Concat(a.without(b), b.without(a))
		}),
	}
}

// operand is a sequence that remembers its type.
type operand struct {
	value any
	items sequence
}

// UnmarshalValue implements bind.Unmarshaler.
func (o *operand) UnmarshalValue(v any) error {
	o.value = v
	return o.items.UnmarshalValue(v)
}

// makesSet reports whether Salt answers with a set, as it does for tuples and text, rather than with a list.
func (o operand) makesSet() bool {
	return value.Hashable(o.value) && value.Hashable(value.Tuple(o.items))
}

func (o operand) without(other operand) []any {
	has := membership(other.value)
	return keep(o.items, func(item any) bool { return !has(item) })
}

// membership returns Python's `in` for a container.
func membership(container any) func(any) bool {
	if whole, ok := container.(string); ok {
		return func(item any) bool {
			part, isText := item.(string)
			return isText && strings.Contains(whole, part)
		}
	}
	items, _ := iterate(container)
	return data.NewIndex(items).Has
}

func distinct(items []any, asSet bool) any {
	if asSet {
		return value.NewSet(items...)
	}
	list, seen := value.NewList(), data.NewIndex(nil)
	for _, item := range items {
		if !seen.Has(item) {
			seen.Add(item)
			list.Append(item)
		}
	}
	return list
}

type operands struct {
	Left  operand `arg:"lst1|old,required"`
	Right operand `arg:"lst2|new,required"`
}

func setOperation(combine func(a, b operand) []any) Filter {
	return total(func(a operands) any {
		return distinct(combine(a.Left, a.Right), a.Left.makesSet() && a.Right.makesSet())
	})
}

func compareLists(a operands) *value.Dict {
	changes := value.NewDict()
	if added := a.Right.without(a.Left); len(added) > 0 {
		changes.Set("new", added)
	}
	if removed := a.Left.without(a.Right); len(removed) > 0 {
		changes.Set("old", removed)
	}
	return changes
}
