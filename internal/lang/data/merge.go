package data

import (
	"fmt"

	"github.com/pinch/pinch/internal/lang/value"
)

// Update merges src into dest, and each mapping of src into dest's of the same key. With
// mergeLists, a list gains the items that it lacks. As in Salt, dest then shares src's values.
func Update(dest, src *value.Dict, mergeLists bool) {
	updater{mergeLists: mergeLists, open: map[[2]*value.Dict]bool{}}.update(dest, src)
}

type updater struct {
	mergeLists bool
	open       map[[2]*value.Dict]bool // a template can make mappings that contain themselves
}

func (u updater) update(dest, src *value.Dict) {
	pair := [2]*value.Dict{dest, src}
	if dest == src || u.open[pair] {
		return
	}
	u.open[pair] = true
	defer delete(u.open, pair)
	for _, key := range src.Keys() {
		if name, ok := key.(string); ok && src.IsLazy(key) && !dest.Has(key) {
			dest.SetLazy(name, func() any { return src.Get(key) })
			continue
		}
		switch v := src.Get(key).(type) {
		case *value.Dict:
			if old := dest.Dict(key); old != nil {
				u.update(old, v)
				continue
			}
		case *value.List:
			if old, ok := dest.Get(key).(*value.List); ok && u.mergeLists {
				dest.Set(key, extended(old, v))
				continue
			}
		}
		dest.Set(key, src.Get(key))
	}
}

// extended returns a copy of old with the items of more that old lacks.
func extended(old, more *value.List) *value.List {
	merged := value.DeepCopy(old)
	known := NewIndex(old.Items)
	for _, item := range more.Items {
		if !known.Has(item) {
			merged.Append(item)
		}
	}
	return merged
}

// Merge returns b merged over a, and changes neither. The strategies are Salt's:
//
//	smart, recurse, ""    as Update does
//	none                  the same, but lists are never merged
//	overwrite, aggregate  each of b's keys replaces a's
//	list                  a's keys; one that b also has holds a list of both values
func Merge(a, b *value.Dict, strategy string, mergeLists bool) (*value.Dict, error) {
	merged := value.DeepCopy(a.Clone())
	switch strategy {
	case "", "smart", "recurse":
		Update(merged, b, mergeLists)
	case "none":
		Update(merged, b, false)
	case "overwrite", "aggregate":
		merged.Update(b)
	case "list":
		for key, theirs := range b.All() {
			if mine, ok := merged.Lookup(key); ok {
				merged.Set(key, value.NewList(mine, theirs))
			}
		}
	default:
		return nil, fmt.Errorf("unknown merge strategy '%s'; use smart, recurse, overwrite, aggregate, list or none", strategy)
	}
	return merged, nil
}
