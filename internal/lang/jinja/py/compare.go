package py

import (
	"math"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// Compare applies ==, !=, <, <=, >, >=, `in` or `not in`.
func Compare(op string, a, b any) bool {
	switch op {
	case "==":
		return Equal(a, b)
	case "!=":
		return !Equal(a, b)
	case "in":
		return Contains(b, a)
	case "not in":
		return !Contains(b, a)
	}
	a, b = comparand(Defined(a)), comparand(Defined(b))
	if op[0] == '>' {
		return less(op, b, a)
	}
	return less(op, a, b)
}

// less is a < b, or a <= b for an operator of two characters.
func less(op string, a, b any) bool {
	orEqual := len(op) == 2
	x, isSet := a.(*value.Set)
	if y, ok := b.(*value.Set); ok && isSet {
		return isSubset(x, y) && (orEqual || x.Len() < y.Len())
	}
	if IsNumber(a) && IsNumber(b) && (isNaN(a) || isNaN(b)) {
		return false
	}
	order, err := value.Compare(a, b)
	if err != nil && value.TypeName(a) != value.TypeName(b) {
		if op[0] == '>' {
			a, b = b, a
		}
		Raise("'%s' not supported between instances of '%s' and '%s'", op, value.TypeName(a), value.TypeName(b))
	}
	Check(err)
	return order < 0 || orEqual && order == 0
}

func isNaN(v any) bool {
	f, ok := v.(float64)
	return ok && math.IsNaN(f)
}

// comparand returns what v compares as.
func comparand(v any) any {
	switch x := v.(type) {
	case Markup, *Group:
		return Plain(v)
	case *View:
		if x.part != "values" {
			return value.NewSet(Collect(x)...)
		}
	}
	return v
}

// Equal is ==.
func Equal(a, b any) bool { return value.Equal(comparand(Usable(a)), comparand(Usable(b))) }

// Order returns the sign of a - b, for sorting.
func Order(a, b any) int {
	return Must(value.Compare(comparand(Defined(a)), comparand(Defined(b))))
}

// Contains is `item in container`.
func Contains(container, item any) bool {
	switch c := container.(type) {
	case string, Markup:
		part, ok := AsText(item)
		if !ok {
			Raise("'in <string>' requires string as left operand, not %s", value.TypeName(Defined(item)))
		}
		return strings.Contains(value.Str(c), part)
	case value.Bytes:
		if part, ok := item.(value.Bytes); ok {
			return strings.Contains(string(c), string(part))
		}
		Index(item)
	case *value.Dict:
		return c.Has(Key(item))
	case *value.Set:
		return c.Has(Key(item))
	case *View:
		if c.part == "keys" {
			return c.dict.Has(Key(item))
		}
	case Keyed:
		_, found := c.Item(Key(item))
		return found
	}
	for member := range Iter(container).All() {
		if Equal(member, item) {
			return true
		}
	}
	return false
}

// SortBy sorts items in place by a key that is computed once for each, keeping the order of equals.
func SortBy(items []any, key func(any) any, reverse bool) {
	type keyed struct{ key, item any }
	pairs := make([]keyed, len(items))
	for i, item := range items {
		pairs[i] = keyed{key(item), item}
	}
	slices.SortStableFunc(pairs, func(a, b keyed) int {
		if reverse {
			a, b = b, a
		}
		return Order(a.key, b.key)
	})
	for i, pair := range pairs {
		items[i] = pair.item
	}
}
