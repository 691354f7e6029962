package grains

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/value"
)

// assignment gives a nested grain a value.
type assignment struct {
	key, delimiter     string
	value              any
	force, destructive bool
}

func (a assignment) deletes() bool { return a.value == nil && a.destructive }

// plan returns the top-level grain as it would become, or nil if nothing would change.
func (a assignment) plan(grains *value.Dict) (*value.Dict, error) {
	old, exists := data.Traverse(grains, a.key, a.delimiter)
	switch {
	case a.deletes() && !exists, !a.deletes() && exists && value.Equal(old, a.value):
		return nil, nil
	case a.force || old == nil:
	case isCompound(old):
		return nil, fmt.Errorf("the grain '%s' holds a list or a mapping; use force=True to replace it", a.key)
	case isCompound(a.value):
		return nil, fmt.Errorf("the grain '%s' holds a plain value; use force=True to replace it with a list or a mapping", a.key)
	}
	parts, v := strings.Split(a.key, a.delimiter), a.value
	for last := len(parts) - 1; last > 0; last-- {
		parentKey := strings.Join(parts[:last], a.delimiter)
		parent, ok := data.Traverse(grains, parentKey, a.delimiter)
		if !ok {
			parent = value.NewDict()
		}
		if v = a.nest(value.DeepCopy(parent), parts[last], v); v == nil {
			return nil, fmt.Errorf("the grain '%s' holds a plain value; use force=True to nest '%s' in it", parentKey, parts[last])
		}
	}
	return value.NewDict(parts[0], v), nil
}

// nest puts v under a key of parent and returns the result, or nil if that would lose the parent's value.
func (a assignment) nest(parent any, key string, v any) any {
	put := func(mapping *value.Dict) *value.Dict {
		if v == nil && a.destructive {
			mapping.Delete(key)
		} else {
			mapping.Set(key, v)
		}
		return mapping
	}
	switch parent := parent.(type) {
	case *value.Dict:
		return put(parent)
	case *value.List:
		i := slices.IndexFunc(parent.Items, func(item any) bool {
			mapping, _ := item.(*value.Dict)
			return value.Equal(item, key) || mapping.Has(key)
		})
		if i < 0 {
			parent.Append(put(value.NewDict()))
		} else {
			mapping, _ := parent.Items[i].(*value.Dict)
			parent.Items[i] = put(mapping.Clone())
		}
		return parent
	}
	if a.force || value.Equal(parent, key) {
		return put(value.NewDict())
	}
	return nil
}

func isCompound(v any) bool {
	switch v.(type) {
	case *value.Dict, *value.List:
		return true
	}
	return false
}

// listAt returns the items of a list grain, of which a missing one has none.
// With convert, None counts as no items, and any other value as one.
func listAt(grains *value.Dict, key, delimiter string, convert bool) ([]any, error) {
	old, exists := data.Traverse(grains, key, delimiter)
	switch list, ok := old.(*value.List); {
	case ok:
		return slices.Clone(list.Items), nil
	case !exists || convert && old == nil:
		return nil, nil
	case convert:
		return []any{old}, nil
	}
	return nil, fmt.Errorf("the grain '%s' is not a list", key)
}

// planList is plan for a list grain's new items.
func planList(grains *value.Dict, key, delimiter string, items []any) (*value.Dict, error) {
	// Where the grain exists, force replaces it alone, and none of its parents.
	_, exists := data.Traverse(grains, key, delimiter)
	return assignment{key: key, delimiter: delimiter, value: value.ListOf(items), force: exists}.plan(grains)
}

// oneOrMany returns a list's items, or any other value as the only one.
func oneOrMany(v any) []any {
	if list, ok := v.(*value.List); ok {
		return list.Items
	}
	return []any{v}
}

// extend returns items followed by those of more that it lacks.
func extend(items, more []any) []any {
	for _, item := range more {
		if !value.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}
