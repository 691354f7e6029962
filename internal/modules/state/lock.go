package state

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

// Each platform has its own tryLock and holderOf. Their lock is an object of the kernel's,
// so it needs no root, leaves no file, and ends with the process that holds it.

const hostLock = "pinch-state-run"

// errLocked is tryLock's error while another run holds the lock.
var errLocked = errors.New("locked")

// holding is a job's hold on the lock, which the runs nested in it share.
type holding struct {
	mutex sync.Mutex
	runs  int
	lock  io.Closer
}

type holdingKey struct{}

// lockName returns the name of the job's lock, or "" if it takes none. The option pinch_lock is false
// for none, and text for a lock of that name, which lets several stand-in hosts share a machine.
func lockName(job *engine.Job) string {
	setting := job.Opts.Get("pinch_lock")
	if name, ok := setting.(string); ok {
		return hostLock + "-" + name
	} else if setting == false {
		return ""
	}
	return hostLock
}

// exclusively makes a run while no other is under way on the host, and replies with its result or its fault.
func exclusively(ctx context.Context, job *engine.Job, args scope, run func() (engine.Return, error)) (engine.Return, error) {
	if lockName(job) == "" || args.Concurrent {
		return reply(run())
	}
	queue := value.Truth(job.Opts.Get("state_queue"))
	if args.Queue != nil {
		queue = *args.Queue
	}
	hold := engine.Shared[holding](job, holdingKey{})
	if err := hold.acquire(ctx, job, queue); err != nil {
		return reply(engine.Return{}, err)
	}
	defer hold.release()
	return reply(run())
}

func (h *holding) acquire(ctx context.Context, job *engine.Job, queue bool) (err error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.runs == 0 {
		if h.lock, err = waitForLock(ctx, job, queue); err != nil {
			return err
		}
		host.RemoveDeadScratch(os.TempDir())
		if host.Windows {
			host.RemoveDeadScratch(host.SystemRoot() + `\Temp`) // where other users' scripts go
		} else {
			host.RemoveDeadScratch("/var/tmp") // where archives go
		}
	}
	h.runs++
	return nil
}

func (h *holding) release() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.runs--; h.runs == 0 {
		_ = h.lock.Close() // nothing was written
	}
}

func waitForLock(ctx context.Context, job *engine.Job, queue bool) (io.Closer, error) {
	name := lockName(job)
	for first := true; ; first = false {
		lock, err := tryLock(name, describe(job))
		switch {
		case err == nil:
			return lock, nil
		case !errors.Is(err, errLocked):
			return nil, fmt.Errorf("taking the lock on state runs: %w", err)
		case !queue:
			return nil, fmt.Errorf("%s; try again later, or wait for it with queue=True", busy(ctx, name))
		case first:
			job.Log.Info(busy(ctx, name) + "; waiting for it")
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-job.Stopping:
			return nil, errors.New("stopped while waiting for another state run")
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// describe is what the holder tells whoever asks. Any user of the host may, so it leaves out the arguments.
func describe(job *engine.Job) string {
	about := "started at " + time.Now().Format(time.DateTime+" MST")
	if jid := job.Opts.Text("jid"); jid != "" {
		about += " as job " + jid
	}
	if job.Login.User != "" {
		about += " by a login as " + job.Login.User
	}
	return about
}

func busy(ctx context.Context, name string) string {
	return "another state run is under way on this host" + holderOf(ctx, name)
}

// running describes the state run that is under way on the host, in a list that is empty if there is none.
func running(ctx context.Context, job *engine.Job, args struct {
	// Concurrent makes the list empty.
	Concurrent bool `arg:"concurrent"`
}) ([]string, error) {
	name := lockName(job)
	if name == "" || args.Concurrent || !isLocked(ctx, name) {
		return nil, nil
	}
	return []string{busy(ctx, name)}, nil
}
