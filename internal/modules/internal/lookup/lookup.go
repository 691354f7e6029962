// Package lookup holds what grains, pillar and options share: nested keys with defaults, and lookup tables.
package lookup

import (
	"errors"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
)

// Fallback returns a `default` argument, which is empty text unless it was given.
func Fallback(given bind.Optional) any {
	if given.Given {
		return given.Value
	}
	return ""
}

// Get returns the value at a nested key, or the fallback.
func Get(root, key any, delimiter string, fallback any) any {
	if found, ok := data.TraverseKey(root, key, delimiter); ok {
		return found
	}
	return fallback
}

// Each returns the values at several nested keys, by key.
func Each(root *value.Dict, keys []any, delimiter string, fallback any) (*value.Dict, error) {
	found := value.NewDict()
	for _, key := range keys {
		if !value.Hashable(key) {
			return nil, errors.New("give each key as an argument of its own")
		}
		found.Set(key, Get(root, key, delimiter, fallback))
	}
	return found, nil
}

// Layers are the last arguments of filter_by.
type Layers struct {
	// A mapping to merge over the entry that was chosen.
	Merge any `arg:"merge"`
	// The key of the entry to choose when none matches.
	Default any `arg:"default" default:"default"`
	// The key of an entry to merge the chosen one over.
	Base any `arg:"base"`
}

// Filter chooses the table's first entry whose key, a glob, matches the value at a nested key of root.
func (l Layers) Filter(table, root *value.Dict, key any) (any, error) {
	chosen := choose(table, Get(root, key, "", value.NewList()))
	if chosen == nil {
		chosen = table.Get(l.Default)
	}
	if base, ok := table.Lookup(l.Base); ok && value.Truth(l.Base) {
		common, isMapping := base.(*value.Dict)
		entry, entryIsMapping := chosen.(*value.Dict)
		switch {
		case chosen == nil:
			chosen = base
		case isMapping && !entryIsMapping:
			return nil, errors.New("the base entry is a mapping, so the chosen entry must be one too")
		case isMapping:
			common = value.DeepCopy(common)
			data.Update(common, entry, false)
			chosen = common
		}
	}
	return MergeOver(chosen, l.Merge, false)
}

func choose(table *value.Dict, subject any) any {
	subjects := []any{subject}
	if list, ok := subject.(*value.List); ok {
		subjects = list.Items
	}
	for _, subject := range subjects {
		for pattern, entry := range table.All() {
			if pyre.Fnmatch(value.Str(pattern), value.Str(subject)) {
				if entry != nil {
					return entry
				}
				break
			}
		}
	}
	return nil
}

// MergeOver applies a `merge` argument to a table's entry. It changes the entry itself, which map.jinja files rely on.
func MergeOver(entry, merge any, mergeLists bool) (any, error) {
	if !value.Truth(merge) {
		return entry, nil
	}
	over, ok := merge.(*value.Dict)
	if !ok {
		return nil, errors.New("the argument 'merge' must be a mapping, not this " + value.TypeName(merge))
	}
	if entry == nil {
		return over, nil
	}
	under, ok := entry.(*value.Dict)
	if !ok {
		return nil, errors.New("cannot merge over the chosen entry, which is this " + value.TypeName(entry))
	}
	data.Update(under, value.DeepCopy(over), mergeLists)
	return under, nil
}
