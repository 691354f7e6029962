package jmespath

import (
	"errors"
	"math/big"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// typeOf returns JMESPath's name for the type of v.
func typeOf(v any) string {
	switch v.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case int64, float64, *big.Int:
		return "number"
	case string:
		return "string"
	case *value.List:
		return "array"
	case *value.Dict:
		return "object"
	case query:
		return "&expression"
	}
	return value.TypeName(v)
}

// truth differs from Python's in that zero is true.
func truth(v any) bool { return typeOf(v) == "number" || value.Truth(v) }

func current(v any) (any, error) { return v, nil }

func constant(v any) query { return func(any) (any, error) { return v, nil } }

func field(key any) query {
	return func(v any) (any, error) {
		dict, _ := v.(*value.Dict)
		return dict.Get(key), nil
	}
}

func pipe(first, second query) query {
	return func(v any) (any, error) {
		v, err := first(v)
		if err != nil {
			return nil, err
		}
		return second(v)
	}
}

// onList gives null for anything but a list.
func onList(f func([]any) (any, error)) query {
	return func(v any) (any, error) {
		if list, ok := v.(*value.List); ok {
			return f(list.Items)
		}
		return nil, nil
	}
}

func project(source, each query) query {
	return pipe(source, onList(func(items []any) (any, error) {
		results := value.NewList()
		for _, item := range items {
			if result, err := each(item); err != nil {
				return nil, err
			} else if result != nil {
				results.Append(result)
			}
		}
		return results, nil
	}))
}

func where(condition, then query) query {
	return func(v any) (any, error) {
		if holds, err := condition(v); err != nil || !truth(holds) {
			return nil, err
		}
		return then(v)
	}
}

func valuesOf(v any) (any, error) {
	dict, ok := v.(*value.Dict)
	if !ok {
		return nil, nil
	}
	values := value.NewList()
	for _, v := range dict.All() {
		values.Append(v)
	}
	return values, nil
}

func flatten(v any) (any, error) {
	return onList(func(items []any) (any, error) {
		flat := value.NewList()
		for _, item := range items {
			if inner, ok := item.(*value.List); ok {
				flat.Append(inner.Items...)
			} else {
				flat.Append(item)
			}
		}
		return flat, nil
	})(v)
}

func index(i int) query {
	return onList(func(items []any) (any, error) {
		if i < -len(items) || i >= len(items) {
			return nil, nil
		}
		return items[(i+len(items))%len(items)], nil
	})
}

func slice(bounds [3]*int) query {
	step := 1
	if bounds[2] != nil {
		step = *bounds[2]
	}
	return onList(func(items []any) (any, error) {
		low, high := 0, len(items)
		ends := [2]int{low, high}
		if step == 0 {
			return nil, errors.New("the step of a slice cannot be zero")
		} else if step < 0 {
			low, high = -1, len(items)-1
			ends = [2]int{high, low}
		}
		for i, bound := range bounds[:2] {
			if bound != nil && *bound < 0 {
				ends[i] = max(*bound+len(items), low)
			} else if bound != nil {
				ends[i] = min(*bound, high)
			}
		}
		part := value.NewList()
		for i := ends[0]; step > 0 && i < ends[1] || step < 0 && i > ends[1]; i += step {
			part.Append(items[i])
		}
		return part, nil
	})
}

func evaluateAll(queries []query, v any) ([]any, error) {
	results := make([]any, len(queries))
	for i, q := range queries {
		var err error
		if results[i], err = q(v); err != nil {
			return nil, err
		}
	}
	return results, nil
}

func selectList(items []query) query {
	return func(v any) (any, error) {
		if v == nil {
			return nil, nil
		}
		results, err := evaluateAll(items, v)
		return &value.List{Items: results}, err
	}
}

func shortCircuit(left, right query, deciding bool) query {
	return func(v any) (any, error) {
		if result, err := left(v); err != nil || truth(result) == deciding {
			return result, err
		}
		return right(v)
	}
}

func comparison(operator string, left, right query) query {
	return func(v any) (any, error) {
		sides, err := evaluateAll([]query{left, right}, v)
		if err != nil {
			return nil, err
		}
		kind := typeOf(sides[0])
		alike := kind == typeOf(sides[1])
		if operator == "==" || operator == "!=" {
			return (alike && value.Equal(sides[0], sides[1])) == (operator == "=="), nil
		}
		if !alike || kind != "number" && kind != "string" {
			return nil, nil
		}
		order, err := value.Compare(sides[0], sides[1])
		return strings.Contains(operator, "<=>"[order+1:order+2]), err
	}
}
