package value

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
)

// Equal is Python's ==.
func Equal(a, b any) bool { return equal(a, b, 0) }

func equal(a, b any, depth int) bool {
	if depth > MaxDepth {
		return false
	}
	same := func(x, y any) bool { return equal(x, y, depth+1) }
	switch a := a.(type) {
	case nil, string, Bytes:
		return a == b
	case bool, int64, float64, *big.Int:
		order, ok := compareNumbers(a, b)
		return ok && order == 0
	case Tuple:
		b, ok := b.(Tuple)
		return ok && slices.EqualFunc(a, b, same)
	case *List:
		b, ok := b.(*List)
		return ok && (a == b || slices.EqualFunc(a.Items, b.Items, same))
	case *Dict:
		b, ok := b.(*Dict)
		return ok && equalDicts(a, b, same)
	case *Set:
		b, ok := b.(*Set)
		return ok && equalDicts(&a.members, &b.members, same)
	}
	return TypeName(a) == TypeName(b) && Repr(a) == Repr(b)
}

func equalDicts(a, b *Dict, same func(x, y any) bool) bool {
	if a == b {
		return true
	}
	if a.Len() != b.Len() {
		return false
	}
	for key, mine := range a.All() {
		if theirs, ok := b.Lookup(key); !ok || !same(mine, theirs) {
			return false
		}
	}
	return true
}

// Contains reports whether any of the items equals v.
func Contains(items []any, v any) bool {
	return slices.ContainsFunc(items, func(item any) bool { return Equal(item, v) })
}

// Compare orders two values as Python's < does, and fails where that does.
func Compare(a, b any) (int, error) { return compare(a, b, 0) }

func compare(a, b any, depth int) (int, error) {
	if order, ok := compareNumbers(a, b); ok {
		return order, nil
	}
	if TypeName(a) == TypeName(b) && depth <= MaxDepth {
		switch a.(type) {
		case string, Bytes:
			return cmp.Compare(Raw(a), Raw(b)), nil
		case *List, Tuple:
			left, _ := Items(a)
			right, _ := Items(b)
			for i := range min(len(left), len(right)) {
				if !Equal(left[i], right[i]) {
					return compare(left[i], right[i], depth+1)
				}
			}
			return cmp.Compare(len(left), len(right)), nil
		}
	}
	return 0, fmt.Errorf("'<' not supported between instances of '%s' and '%s'", TypeName(a), TypeName(b))
}

// compareNumbers is exact, and fails for NaN and for what is not a number.
func compareNumbers(a, b any) (int, bool) {
	if x, ok := a.(int64); ok {
		if y, ok := b.(int64); ok {
			return cmp.Compare(x, y), true
		}
	}
	x := exact(a)
	if x == nil {
		return 0, false
	}
	y := exact(b)
	if y == nil {
		return 0, false
	}
	return x.Cmp(y), true
}

func exact(v any) *big.Float {
	switch v := v.(type) {
	case bool:
		return new(big.Float).SetInt64(boolToInt(v))
	case int64:
		return new(big.Float).SetInt64(v)
	case *big.Int:
		return new(big.Float).SetInt(v)
	case float64:
		if !math.IsNaN(v) {
			return big.NewFloat(v)
		}
	}
	return nil
}
