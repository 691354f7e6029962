package sshauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/modules/internal/authkeys"
	"github.com/pinch/pinch/internal/modules/state"
)

type highstateKey struct{}

// strangers returns a test for the keys that no state declares for a file, or nil if it holds none.
// It looks no further than it must, so a run with nothing to remove compiles nothing more.
func strangers(ctx context.Context, job *engine.Job, store authkeys.Store, current, own []authkeys.Key) (func(authkeys.Key) bool, error) {
	declared := slices.Clone(own)
	settled := func() bool { return len(slices.DeleteFunc(slices.Clone(current), authkeys.Among(declared))) == 0 }
	if settled() {
		return nil, nil
	}
	if job.Step != nil {
		keys, err := declaredBy(ctx, job, job.Step.Run, store)
		if declared = append(declared, keys...); err != nil || settled() {
			return nil, err
		}
	}
	if job.Step == nil || !job.Step.Whole {
		chunks, err := engine.Cached(job, highstateKey{}, func() ([]*compile.Chunk, error) { return state.Highstate(ctx, job) })
		if err != nil {
			return nil, fmt.Errorf("the host's highstate, which may declare more keys, does not render: %w", err)
		}
		keys, err := declaredBy(ctx, job, chunks, store)
		if declared = append(declared, keys...); err != nil {
			return nil, err
		}
	}
	known := authkeys.Among(declared)
	return func(key authkeys.Key) bool { return !known(key) }, nil
}

// declaredBy returns the keys that some states want in a file.
func declaredBy(ctx context.Context, job *engine.Job, chunks []*compile.Chunk, store authkeys.Store) ([]authkeys.Key, error) {
	var all []authkeys.Key
	for _, chunk := range chunks {
		same, err := manages(ctx, job, chunk, store)
		var keys []authkeys.Key
		switch {
		case same && chunk.Function == "present":
			keys, err = keysOf[Present](ctx, job, chunk)
		case same && chunk.Function == "manage":
			keys, err = keysOf[Manage](ctx, job, chunk)
		}
		if err != nil {
			return nil, fmt.Errorf("the keys of the state '%s' in %s cannot be read: %w", chunk.ID, chunk.SLS, err)
		}
		all = append(all, keys...)
	}
	return all, nil
}

type declarer interface {
	keys(ctx context.Context, job *engine.Job) ([]authkeys.Key, error)
}

func keysOf[S declarer](ctx context.Context, job *engine.Job, chunk *compile.Chunk) ([]authkeys.Key, error) {
	sibling, err := bind.Fields[S](chunk.Args)
	if err != nil {
		return nil, err
	}
	return sibling.keys(ctx, jobFor(job, chunk))
}

// jobFor returns a job in which salt:// means another chunk's environment.
func jobFor(job *engine.Job, chunk *compile.Chunk) *engine.Job {
	derived := *job
	derived.Step = &engine.Step{Chunk: chunk}
	return &derived
}

// manages reports whether a chunk adds keys to a file, by whatever name.
func manages(ctx context.Context, job *engine.Job, chunk *compile.Chunk, store authkeys.Store) (bool, error) {
	if chunk.Module != "ssh_auth" || chunk.Function == "absent" {
		return false, nil
	}
	target := Target{User: chunk.Args.Text("user"), Config: cmp.Or(chunk.Args.Text("config"), authkeys.DefaultConfig)}
	if target.User == "" || strings.Contains(target.User+target.Config, "__slot__:") {
		return false, errors.New("its user or its file is not known yet")
	}
	locate := func() (string, error) {
		other, err := target.store(ctx, job, true)
		if errors.Is(err, host.ErrNoAccount) {
			return "", nil
		}
		return other.Path(), err
	}
	// With many users, looking each one up for every state would dominate the run.
	// A state may have just created this file's own user, so that one is never remembered.
	if target.User == store.User() {
		path, err := locate()
		return path == store.Path(), err
	}
	path, err := engine.Cached(job, target, locate)
	return path == store.Path(), err
}
