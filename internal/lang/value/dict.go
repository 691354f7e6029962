package value

import (
	"iter"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"
	"sync"
)

// Dict is Python's dict: it keeps insertion order, and 1, 1.0 and True are one key.
// A nil *Dict reads as empty. Concurrent reads are safe.
type Dict struct {
	// Ordered marks what is an OrderedDict in Salt, whose keys the yaml filter does not sort.
	Ordered bool

	entries []entry
	index   map[any]int // nil while a scan is faster
	deleted int
}

type entry struct {
	key, hash, value any
}

// lazy is a value that is computed when first read.
type lazy func() any

// tombstone is the hash of a deleted entry.
type tombstone struct{}

// scanLimit is above the size of a state's result, since a run holds many and an index would double each.
const scanLimit = 14

// NewDict returns a dict of alternating keys and values, each converted by Of.
func NewDict(pairs ...any) *Dict {
	dict := &Dict{entries: slices.Grow([]entry(nil), len(pairs)/2)}
	for pair := range slices.Chunk(pairs, 2) {
		dict.Set(pair[0], pair[1])
	}
	return dict
}

// Len returns the number of keys.
func (d *Dict) Len() int {
	if d == nil {
		return 0
	}
	return len(d.entries) - d.deleted
}

// Lookup returns a key's value, and whether it is there.
func (d *Dict) Lookup(key any) (any, bool) {
	i := d.find(hashOf(key))
	if i < 0 {
		return nil, false
	}
	return d.entries[i].read(), true
}

// Get returns a key's value, or nil.
func (d *Dict) Get(key any) any {
	v, _ := d.Lookup(key)
	return v
}

// Has reports whether the key is there.
func (d *Dict) Has(key any) bool { return d.find(hashOf(key)) >= 0 }

// Text returns a key's value as text, or "" if it is missing or None.
func (d *Dict) Text(key any) string {
	if v := d.Get(key); v != nil {
		return Str(v)
	}
	return ""
}

// Dict returns a key's value if that is a dict, else nil.
func (d *Dict) Dict(key any) *Dict {
	dict, _ := d.Get(key).(*Dict)
	return dict
}

// Set stores a value, converted by Of. Check a user's key with Hashable first.
func (d *Dict) Set(key, v any) { d.store(Of(key), Of(v)) }

// SetLazy stores a value that is computed once, when it is first read.
func (d *Dict) SetLazy(key string, compute func() any) {
	d.store(key, lazy(sync.OnceValue(func() any { return Of(compute()) })))
}

// IsLazy reports whether SetLazy stored the key, so that reading it may be slow.
func (d *Dict) IsLazy(key any) bool {
	i := d.find(hashOf(key))
	if i < 0 {
		return false
	}
	_, ok := d.entries[i].value.(lazy)
	return ok
}

// Delete removes a key, and reports whether it was there.
func (d *Dict) Delete(key any) bool {
	hash := hashOf(key)
	i := d.find(hash)
	if i < 0 {
		return false
	}
	d.entries[i] = entry{hash: tombstone{}}
	d.deleted++
	delete(d.index, hash)
	return true
}

// Clear removes every key.
func (d *Dict) Clear() { *d = Dict{Ordered: d.Ordered} }

// All yields the keys and values in order. Keys may be deleted meanwhile.
func (d *Dict) All() iter.Seq2[any, any] {
	return func(yield func(any, any) bool) {
		for e := range d.live() {
			if !yield(e.key, e.read()) {
				return
			}
		}
	}
}

// Keys returns the keys in order.
func (d *Dict) Keys() []any {
	keys := make([]any, 0, d.Len())
	for e := range d.live() {
		keys = append(keys, e.key)
	}
	return keys
}

// Names returns the keys in order, as text.
func (d *Dict) Names() []string { return Strings(d.Keys()) }

// Clone returns a shallow copy, which is never nil.
func (d *Dict) Clone() *Dict {
	if d == nil {
		return &Dict{}
	}
	return &Dict{Ordered: d.Ordered, entries: slices.Clone(d.entries), index: maps.Clone(d.index), deleted: d.deleted}
}

// Update is Python's dict.update.
func (d *Dict) Update(other *Dict) {
	for e := range other.live() {
		d.store(e.key, e.value)
	}
}

func (d *Dict) live() iter.Seq[entry] {
	return func(yield func(entry) bool) {
		if d == nil {
			return
		}
		for _, e := range d.entries {
			if _, gone := e.hash.(tombstone); !gone && !yield(e) {
				return
			}
		}
	}
}

func (e entry) read() any {
	if compute, ok := e.value.(lazy); ok {
		return compute()
	}
	return e.value
}

func (d *Dict) find(hash any) int {
	if d == nil {
		return -1
	}
	if d.index == nil {
		return slices.IndexFunc(d.entries, func(e entry) bool { return e.hash == hash })
	}
	if i, ok := d.index[hash]; ok {
		return i
	}
	return -1
}

func (d *Dict) store(key, v any) {
	hash := hashOf(key)
	if i := d.find(hash); i >= 0 {
		d.entries[i].value = v
		return
	}
	if d.deleted > scanLimit && d.deleted > d.Len() {
		*d = Dict{Ordered: d.Ordered, entries: slices.Collect(d.live())}
	}
	d.entries = append(d.entries, entry{key, hash, v})
	if d.index != nil {
		d.index[hash] = len(d.entries) - 1
	} else if len(d.entries) > scanLimit {
		d.index = make(map[any]int, len(d.entries))
		for i, e := range d.entries {
			d.index[e.hash] = i
		}
	}
}

// Hashable reports whether Python accepts v as a key. A tuple with a vast number of parts is refused too.
func Hashable(v any) bool {
	parts := 10_000
	return hashable(v, &parts)
}

func hashable(v any, parts *int) bool {
	switch v := v.(type) {
	case *List, *Dict, *Set:
		return false
	case Tuple:
		*parts -= len(v)
		return *parts >= 0 && !slices.ContainsFunc(v, func(item any) bool { return !hashable(item, parts) })
	}
	return true
}

// spelling stands in for a key that Go cannot compare.
type spelling string

func hashOf(key any) any {
	switch k := key.(type) {
	case string, int64, nil, Bytes:
		return key
	case int:
		return int64(k)
	case bool:
		return boolToInt(k)
	case float64:
		if k != math.Trunc(k) || math.IsInf(k, 0) {
			return key
		}
		whole, _ := big.NewFloat(k).Int(nil)
		return hashOf(Of(whole))
	case Tuple:
		if !Hashable(k) {
			break
		}
		parts := make([]string, len(k))
		for i, item := range k {
			switch hash := hashOf(item).(type) {
			case spelling:
				parts[i] = string(hash)
			default:
				parts[i] = Repr(hash)
			}
		}
		return spelling("(" + strings.Join(parts, ",") + ")")
	}
	return spelling(Repr(key))
}

func boolToInt(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// Set is Python's set, except that it keeps insertion order.
type Set struct{ members Dict }

// NewSet returns a set of the items.
func NewSet(items ...any) *Set {
	set := &Set{}
	for _, item := range items {
		set.Add(item)
	}
	return set
}

// Add puts an item in the set.
func (s *Set) Add(item any) { s.members.Set(item, nil) }

// Remove takes an item out, and reports whether it was there.
func (s *Set) Remove(item any) bool { return s.members.Delete(item) }

// Has reports whether the item is in the set.
func (s *Set) Has(item any) bool { return s.members.Has(item) }

// Len returns the number of items.
func (s *Set) Len() int { return s.members.Len() }

// Items returns the items in order.
func (s *Set) Items() []any { return s.members.Keys() }
