package filters

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
)

// maxItems bounds a list that can be far larger than what it is made from.
const maxItems = 10_000_000

var errTooMany = fmt.Errorf("would make more than %d items", maxItems)

// tupleFilters are zip and Python's itertools. They give lists where Python gives iterators.
func tupleFilters() map[string]Filter {
	return map[string]Filter{
		"zip":         zipping(slices.Min[[]int]),
		"zip_longest": zipping(slices.Max[[]int]),
		"compress":    total(compress),
		"product":     product,

		"permutations":                  choosing(permutations),
		"combinations":                  choosing(combinations),
		"combinations_with_replacement": choosing(multisets),
	}
}

// pools decodes the positional arguments as sequences, and the named ones as options.
func pools[Options any](args value.Args) ([]sequence, Options, error) {
	options, err := bind.Call[Options](value.Args{Named: args.Named})
	all := make([]sequence, len(args.Positional))
	for i, arg := range args.Positional {
		err = errors.Join(err, all[i].UnmarshalValue(arg))
	}
	return all, options, err
}

func zipping(length func([]int) int) Filter {
	return func(args value.Args) (any, error) {
		all, options, err := pools[struct {
			Fill any `arg:"fillvalue"`
		}](args)
		if err != nil || len(all) == 0 {
			return nil, err
		}
		lengths := make([]int, len(all))
		for i, pool := range all {
			lengths[i] = len(pool)
		}
		rows := value.NewList()
		for i := range length(lengths) {
			row := slices.Repeat(value.Tuple{options.Fill}, len(all))
			for column, pool := range all {
				if i < len(pool) {
					row[column] = pool[i]
				}
			}
			rows.Append(row)
		}
		return rows, nil
	}
}

type compressArgs struct {
	Items     sequence `arg:"data,required"`
	Selectors sequence `arg:"selectors,required"`
}

func compress(a compressArgs) []any {
	var selected []any
	for i := range min(len(a.Items), len(a.Selectors)) {
		if value.Truth(a.Selectors[i]) {
			selected = append(selected, a.Items[i])
		}
	}
	return selected
}

func product(args value.Args) (any, error) {
	all, options, err := pools[struct {
		Repeat int16 `arg:"repeat" default:"1"`
	}](args)
	if err != nil {
		return nil, err
	}
	rows, err := tuples(slices.Repeat(all, max(int(options.Repeat), 0)), func([]int, int) bool { return true })
	return value.Of(rows), err
}

// rule reports whether a tuple that has the items at the indexes chosen may go on with the one at next.
type rule func(chosen []int, next int) bool

func permutations(_, _ int) rule {
	return func(chosen []int, next int) bool { return !slices.Contains(chosen, next) }
}

func combinations(count, length int) rule {
	return func(chosen []int, next int) bool {
		return (len(chosen) == 0 || next > chosen[len(chosen)-1]) && count-next >= length-len(chosen)
	}
}

func multisets(_, _ int) rule {
	return func(chosen []int, next int) bool { return len(chosen) == 0 || next >= chosen[len(chosen)-1] }
}

func choosing(ruleFor func(count, length int) rule) Filter {
	type args struct {
		Items  sequence `arg:"iterable,required"`
		Length *int16   `arg:"r"`
	}
	return typed(func(a args) (*value.List, error) {
		length := len(a.Items)
		if a.Length != nil {
			length = int(*a.Length)
		}
		if length < 0 {
			return nil, errors.New("the length cannot be negative")
		}
		return tuples(slices.Repeat([]sequence{a.Items}, length), ruleFor(len(a.Items), length))
	})
}

// tuples returns each way to take an item from every pool that the rule allows.
func tuples(all []sequence, allows rule) (*value.List, error) {
	list, work := value.NewList(), 0
	var extend func(chosen []int)
	extend = func(chosen []int) {
		if work += len(chosen); len(chosen) == len(all) {
			row := make(value.Tuple, len(all))
			for i, index := range chosen {
				row[i] = all[i][index]
			}
			list.Append(row)
			return
		}
		for next := range all[len(chosen)] {
			if work <= maxItems && allows(chosen, next) {
				extend(append(chosen, next))
			}
		}
	}
	if extend(nil); work > maxItems {
		return nil, errTooMany
	}
	return list, nil
}
