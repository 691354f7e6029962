package sshauth

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/authkeys"
)

// batch adds the keys of later present states to this write, and returns which state each key's ID is for.
// A state with a fault is left out, to report it in its own turn.
func (w *write) batch(ctx context.Context, others []*compile.Chunk) map[string]*compile.Chunk {
	batched := map[string]*compile.Chunk{}
	current, _ := w.file.Keys() // the write itself reports a file that cannot be read
	for _, chunk := range others {
		if same, _ := manages(ctx, w.job, chunk, w.file); !same || chunk.Function != "present" {
			continue
		}
		other, err := bind.Fields[Present](chunk.Args)
		if err != nil || strings.HasPrefix(other.Source, "/") { // a state in between may yet write that file
			continue
		}
		keys, err := other.keys(ctx, jobFor(w.job, chunk))
		if err != nil || slices.ContainsFunc(keys, authkeys.Among(w.edit.Want)) {
			continue
		}
		w.edit.Want = slices.Concat(w.edit.Want, other.tolerate(keys, current))
		for _, key := range keys {
			batched[key.ID()] = chunk
		}
	}
	return batched
}

// followers returns the later states of this module that are as sure to run as this one is.
func followers(job *engine.Job) []*compile.Chunk {
	if job.Step == nil || job.Step.Selective {
		return nil
	}
	var sure []*compile.Chunk
	for _, chunk := range job.Step.Run {
		if chunk.Module == "ssh_auth" && chunk != job.Step.Chunk && job.Step.Result(chunk) == nil && unconditional(chunk, job.Step.Chunk) {
			sure = append(sure, chunk)
		}
	}
	return sure
}

// unconditional reports whether nothing can hold a chunk back, once another has started.
func unconditional(chunk, started *compile.Chunk) bool {
	for _, name := range chunk.Args.Names() {
		switch name {
		case "name", "user", "config", "enc", "comment", "options", "source", "exclusive", "allow_lockout", "fingerprint_hash_type",
			"order", "aggregate", "failhard", "require_in", "watch_in", "onchanges_in", "listen_in":
		case "require":
			if !value.Equal(chunk.Args.Get(name), started.Args.Get(name)) {
				return false
			}
		default:
			if !strings.HasPrefix(name, "__") {
				return false
			}
		}
	}
	return true
}

// credits holds the changes that were made for states before their turn. Each state
// reports its own, so that whatever watches it reacts as it would without batching.
type credits struct {
	mutex sync.Mutex
	owed  map[*compile.Chunk][]authkeys.Change
}

type creditsKey struct{}

func creditsOf(job *engine.Job) *credits { return engine.Shared[credits](job, creditsKey{}) }

func (c *credits) holds(chunk *compile.Chunk) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return len(c.owed[chunk]) > 0
}

// settle puts aside the changes that a state made for others, and returns those that it should report.
func (c *credits) settle(chunk *compile.Chunk, made []authkeys.Change, batched map[string]*compile.Chunk) []authkeys.Change {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.owed == nil {
		c.owed = map[*compile.Chunk][]authkeys.Change{}
	}
	own := c.owed[chunk]
	delete(c.owed, chunk)
	for _, change := range made {
		if other, ok := batched[change.Key.ID()]; ok {
			c.owed[other] = append(c.owed[other], change)
		} else {
			own = append(own, change)
		}
	}
	return own
}
