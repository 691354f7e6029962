package data

import "github.com/pinch/pinch/internal/lang/value"

// Index answers Python's `in` for a list, in constant time for the items that can be hashed.
type Index struct {
	hashed value.Set
	others []any
}

// NewIndex returns an index of the items.
func NewIndex(items []any) *Index {
	index := &Index{}
	for _, item := range items {
		index.Add(item)
	}
	return index
}

// Add puts an item in the index.
func (x *Index) Add(item any) {
	if value.Hashable(item) {
		x.hashed.Add(item)
	} else {
		x.others = append(x.others, item)
	}
}

// Has reports whether an equal item was added.
func (x *Index) Has(item any) bool {
	if value.Hashable(item) {
		return x.hashed.Has(item)
	}
	return value.Contains(x.others, item)
}
