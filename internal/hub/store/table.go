package store

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Table is small records by name, stored as JSON. Every hub has a copy in memory, which Get and All read.
// The copy has this hub's own changes at once, and another's as soon as NATS delivers them.
type Table[T any] struct {
	store  *Store
	bucket jetstream.KeyValue

	mutex sync.RWMutex
	rows  map[string]row[T]
	// watched is the last revision that NATS has delivered.
	watched  uint64
	onChange func(name string)
}

type row[T any] struct {
	record   *T // nil if this hub has deleted it
	revision uint64
}

// OpenTable returns a table, which is made if need be. Its name is a lower-case word.
func OpenTable[T any](ctx context.Context, s *Store, name string) (*Table[T], error) {
	t := &Table[T]{store: s, rows: map[string]row[T]{}, onChange: func(string) {}}
	err := s.retry(ctx, func(ctx context.Context) (err error) {
		if t.bucket, err = s.streams.KeyValue(ctx, "pinch_"+name); errors.Is(err, jetstream.ErrBucketNotFound) {
			t.bucket, err = s.streams.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: "pinch_" + name, Replicas: s.options.Replicas})
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("opening the table %s: %w", name, err)
	}
	loaded := make(chan struct{})
	s.watchers.Go(func() {
		for done := sync.OnceFunc(func() { close(loaded) }); s.life.Err() == nil; {
			t.watch(done)
			select {
			case <-time.After(time.Second):
			case <-s.life.Done():
			}
		}
	})
	select {
	case <-loaded:
		return t, nil
	case <-time.After(patience):
		return nil, fmt.Errorf("NATS did not send the table %s", name)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// watch keeps the copy current, for as long as NATS delivers.
func (t *Table[T]) watch(loaded func()) {
	ctx, cancel := context.WithCancel(t.store.life)
	defer cancel()
	slow := time.AfterFunc(2*attemptTimeout, cancel)
	watcher, err := t.bucket.WatchAll(ctx)
	if slow.Stop(); err != nil {
		return
	}
	for entry := range watcher.Updates() {
		if entry == nil {
			loaded()
			continue
		}
		name, _ := base64.RawURLEncoding.DecodeString(entry.Key())
		record, err := decode[T](entry)
		if err != nil {
			t.store.options.Log.Error(err.Error())
		}
		t.apply(string(name), row[T]{record, entry.Revision()}, true)
	}
}

func decode[T any](entry jetstream.KeyValueEntry) (*T, error) {
	if entry.Operation() != jetstream.KeyValuePut {
		return nil, nil
	}
	record := new(T)
	if err := json.Unmarshal(entry.Value(), record); err != nil {
		return nil, fmt.Errorf("the record %s in %s is damaged: %w", entry.Key(), entry.Bucket(), err)
	}
	return record, nil
}

// apply puts a row in the copy, unless that has a later one.
func (t *Table[T]) apply(name string, next row[T], delivered bool) {
	t.mutex.Lock()
	old := t.rows[name]
	deletes := next.record == nil && next.revision == old.revision
	later := deletes || next.revision > old.revision && next.revision > t.watched
	if delivered {
		t.watched = max(t.watched, next.revision)
	}
	if later && delivered && next.record == nil {
		delete(t.rows, name)
	} else if later {
		t.rows[name] = next
	}
	onChange := t.onChange
	t.mutex.Unlock()
	if later {
		onChange(name)
	}
}

// OnChange has a function called, from any goroutine, after each change to the copy. It must not wait.
func (t *Table[T]) OnChange(hear func(name string)) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.onChange = hear
}

// Get returns a record, which must not be changed, or nil.
func (t *Table[T]) Get(name string) *T {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	return t.rows[name].record
}

// All returns the records by name. They must not be changed.
func (t *Table[T]) All() map[string]*T {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	all := make(map[string]*T, len(t.rows))
	for name, row := range t.rows {
		if row.record != nil {
			all[name] = row.record
		}
	}
	return all
}

// Change replaces a record, as one step among all hubs, and returns once that is stored.
// The function gets the stored record or nil, and returns a new one, nil to delete it, or the same pointer to leave it.
// It may be called again, even with its own result, if a reply was lost.
func (t *Table[T]) Change(ctx context.Context, name string, change func(old *T) (*T, error)) error {
	if name == "" {
		return errors.New("a record needs a name")
	}
	key := base64.RawURLEncoding.EncodeToString([]byte(name))
	return t.store.retry(ctx, func(ctx context.Context) error {
		old, err := t.fetch(ctx, key)
		if err != nil {
			return err
		}
		next := row[T]{revision: old.revision}
		if next.record, err = change(old.record); err != nil {
			return final{err}
		}
		if next.record != old.record {
			if next.revision, err = t.write(ctx, key, next); err != nil {
				return err
			}
		}
		if next.revision > 0 {
			t.apply(name, next, false)
		}
		return nil
	})
}

func (t *Table[T]) fetch(ctx context.Context, key string) (row[T], error) {
	entry, err := t.bucket.Get(ctx, key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return row[T]{}, nil
	} else if err != nil {
		return row[T]{}, err
	}
	record, err := decode[T](entry)
	if err != nil {
		err = final{err}
	}
	return row[T]{record, entry.Revision()}, err
}

// write stores a row, if its revision is still the latest.
func (t *Table[T]) write(ctx context.Context, key string, next row[T]) (revision uint64, _ error) {
	if next.record == nil {
		return next.revision, t.bucket.Delete(ctx, key, jetstream.LastRevision(next.revision))
	}
	data, err := json.Marshal(next.record)
	if err != nil {
		return 0, final{err}
	}
	if next.revision == 0 {
		return t.bucket.Create(ctx, key, data)
	}
	return t.bucket.Update(ctx, key, data, next.revision)
}

// Put stores a record, whatever was there.
func (t *Table[T]) Put(ctx context.Context, name string, record T) error {
	return t.Change(ctx, name, func(*T) (*T, error) { return &record, nil })
}

// DeleteIf deletes a record if it meets a condition, and reports whether it did.
func (t *Table[T]) DeleteIf(ctx context.Context, name string, condition func(*T) bool) (deleted bool, err error) {
	err = t.Change(ctx, name, func(old *T) (*T, error) {
		if deleted = old != nil && condition(old); deleted {
			return nil, nil
		}
		return old, nil
	})
	return deleted && err == nil, err
}

// Compact drops what NATS keeps of records that were deleted long ago.
// A hub that is cut off from NATS for longer than that would never hear of their deletion.
func (t *Table[T]) Compact(ctx context.Context) error {
	return t.bucket.PurgeDeletes(ctx, jetstream.DeleteMarkersOlderThan(7*24*time.Hour))
}
