package sshauth

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/authkeys"
)

// Present makes sure that a key may log in as a user, with the given options and comment.
type Present struct {
	Named
	// Exclusive removes every key that no state of this run, or of the host's highstate, declares for the file.
	Exclusive bool `arg:"exclusive"`
}

// Check implements engine.Checker.
func (s Present) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return s.Aggregate(ctx, job, nil)
}

// Aggregate implements engine.Aggregator. It only saves writes: it never removes a key.
func (s Present) Aggregate(ctx context.Context, job *engine.Job, others []*compile.Chunk) (engine.Plan, error) {
	keys, err := s.keys(ctx, job)
	if err != nil {
		return unready(err, s.Source)
	}
	store, err := s.store(ctx, job, false)
	if err != nil {
		return unready(err, "")
	}
	current, err := store.Keys()
	if err != nil {
		return engine.Plan{}, err
	}
	w := write{Present: s, job: job, file: store, own: s.tolerate(keys, current)}
	w.edit.Want = w.own
	if s.Exclusive {
		others = slices.Concat(others, followers(job))
		if w.edit.Drop, err = strangers(ctx, job, store, current, keys); err != nil {
			w.withheld = fmt.Errorf("no key was removed, because %w", err)
		}
	}
	return w.plan(ctx, others)
}

// tolerate accepts what Salt wrote for a key from a source, which is only the first word of its comment.
func (s Present) tolerate(keys, current []authkeys.Key) []authkeys.Key {
	for i, key := range keys {
		if key.Comment, _, _ = strings.Cut(key.Comment, " "); s.Source != "" && slices.Contains(current, key) {
			keys[i] = key
		}
	}
	return keys
}

// write is one present state's turn at a file.
type write struct {
	Present
	job      *engine.Job
	file     authkeys.Store
	own      []authkeys.Key
	edit     authkeys.Edit
	withheld error // why an exclusive state removes nothing
}

func (w write) plan(ctx context.Context, others []*compile.Chunk) (engine.Plan, error) {
	// Whether there is work is settled without the guard, which has to see the others' keys too.
	unguarded := w.file
	unguarded.AllowLockout = true
	changes, err := unguarded.Preview(ctx, w.job, w.edit)
	if err != nil {
		return unready(err, "")
	}
	plan := engine.Plan{Comment: "The key is already in " + w.file.Path(), Warnings: optionWarnings(w.own)}
	credits := creditsOf(w.job)
	if len(changes) == 0 && !credits.holds(w.chunk()) {
		plan.Warnings = append(plan.Warnings, standingWarnings(w.file)...)
		return plan, w.withheld
	}
	batched := w.batch(ctx, others)
	if _, err := w.file.Preview(ctx, w.job, w.edit); err != nil {
		return refused(ctx, w.job, w.file, w.edit, err)
	}
	plan.Comment = summary("Would change", w.file, changes)
	if w.Exclusive {
		plan.Preview = w.changes(changes)
	}
	if w.withheld != nil {
		plan.Rehearse = func(context.Context) (engine.Outcome, error) {
			return engine.Outcome{Changes: w.changes(changes)}, w.withheld
		}
	}
	plan.Apply = func(ctx context.Context) (engine.Outcome, error) {
		made, err := w.file.Commit(ctx, w.job, w.edit)
		if err != nil {
			return engine.Outcome{}, err
		}
		made = credits.settle(w.chunk(), made, batched)
		return engine.Outcome{Comment: summary("Changed", w.file, made), Changes: w.changes(made), Warnings: w.file.Warnings()}, w.withheld
	}
	return plan, nil
}

func (w write) chunk() *compile.Chunk {
	if w.job.Step == nil {
		return nil
	}
	return w.job.Step.Chunk
}

// changes lists the state's own keys as Salt does, and then each key that is removed.
func (w write) changes(changes []authkeys.Change) *value.Dict {
	listed, label := value.NewDict(), w.label(w.own)
	for _, change := range changes {
		if change.Action == authkeys.Removed {
			listed.Set(change.Key.Text, describe(change))
		} else if !listed.Has(label) {
			listed.Set(label, string(change.Action))
		}
	}
	return listed
}
