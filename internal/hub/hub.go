// Package hub serves a Salt folder to hosts that dial in, and runs jobs on them and on the hosts of its roster.
//
// A Hub is a hubclient.Hub. Several on one NATS cluster are one service.
package hub

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"

	"github.com/pinch/pinch/internal/control/agents"
	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/control/jobs"
	"github.com/pinch/pinch/internal/hub/relay"
	"github.com/pinch/pinch/internal/hub/store"
)

const lockName = "hub.lock"

// Hub is a running hub.
type Hub struct {
	// Store is for tables of others' own: see store.OpenTable.
	Store *store.Store
	// Certificate is what the hub shows, and CA, which is PEM, what hosts pin.
	Certificate tls.Certificate
	CA          string
	// Address is where hosts' connections are taken.
	Address net.Addr
	// Local serves the socket on this machine, and takes handlers of others' own.
	Local *http.ServeMux
	// Counts are of the jobs on hosts that this hub took, and of their results.
	Counts struct{ Jobs, Succeeded, Failed atomic.Int64 }

	config   *config.Config
	settings settings
	log      *slog.Logger
	agents   agents.Source
	// id is new at each start, so that nothing meant for an earlier run is carried out again.
	id, machine string
	lock        *flock.Flock

	keys       *store.Table[hubclient.Key]
	tokens     *store.Table[token]
	presence   *store.Table[hubclient.Presence]
	members    *store.Table[member]
	journal    *store.Journal
	lastResult func(host string) *hubclient.LastResult
	relay      *relay.Relay

	gate   gate
	links  links
	mine   fleet.Mine
	visits visits
	runs   sync.Map // by handle, each *run
	trees  atomic.Pointer[string]

	// stopping ends when no more work is begun, and life when what runs is killed.
	stopping, life context.Context
	stop, kill     context.CancelFunc
	// jobs are the jobs and errands, and chores all else.
	jobs, chores tasks
	servers      []*http.Server
}

var _ hubclient.Hub = (*Hub)(nil)

// Start starts a hub for a configuration. When ctx ends, its running jobs are killed. Close it in any case.
func Start(ctx context.Context, c *config.Config, log *slog.Logger) (_ *Hub, err error) {
	h := &Hub{log: log, id: rand.Text()}
	if h.agents, err = agents.Configured(c); err != nil {
		return nil, err
	}
	if h.config, h.settings, err = readSettings(c); err != nil {
		return nil, err
	}
	if h.machine, err = os.Hostname(); err != nil {
		return nil, err
	}
	h.life, h.kill = context.WithCancel(ctx)
	h.stopping, h.stop = context.WithCancel(h.life)
	for _, step := range []func(context.Context) error{h.checkFolder, h.lockDir, h.openStore, h.takeCertificate, h.join, h.listen} {
		if err := step(h.life); err != nil {
			h.Close()
			return nil, err
		}
	}
	h.chores.start(h.holdPersistent)
	return h, nil
}

// checkFolder shows a fault in the configuration now, rather than at the first job.
func (h *Hub) checkFolder(ctx context.Context) error {
	f, err := fleet.Open(ctx, h.config, fleet.Options{Log: h.log})
	if err == nil {
		f.Close()
	}
	return err
}

func (h *Hub) lockDir(context.Context) error {
	dir := hubclient.Dir(h.config)
	if err := makePrivate(dir); err != nil {
		return fmt.Errorf("the hub's folder: %w; name another with the option hub_dir", err)
	}
	lock := flock.New(filepath.Join(dir, lockName))
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return fmt.Errorf("a hub is already running in %s; a second one needs its own, with the option hub_dir", dir)
	}
	h.lock = lock
	// By default the folder is inside a Salt tree, which is likely to be a repository.
	return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)
}

// makePrivate closes the folder to other users: it holds the CA's key, and its socket asks for no password.
func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	isOwn := func(entry os.DirEntry) bool { return entry.Name() == lockName }
	if len(entries) > 0 && !slices.ContainsFunc(entries, isOwn) && entries[0].Name() != "lost+found" {
		return fmt.Errorf("%s holds other files, and would be closed to other users", dir)
	}
	return os.Chmod(dir, 0o700)
}

func (h *Hub) openStore(ctx context.Context) (err error) {
	records, err := jobs.NewStore(h.config)
	if err != nil {
		return err
	}
	if h.Store, err = store.Open(ctx, h.settings.store(h.config, h.log)); err != nil {
		return err
	}
	if h.keys, err = store.OpenTable[hubclient.Key](ctx, h.Store, "keys"); err != nil {
		return err
	}
	h.keys.OnChange(h.enforceKey)
	if h.tokens, err = store.OpenTable[token](ctx, h.Store, "tokens"); err != nil {
		return err
	}
	if h.presence, err = store.OpenTable[hubclient.Presence](ctx, h.Store, "presence"); err != nil {
		return err
	}
	if h.members, err = store.OpenTable[member](ctx, h.Store, "hubs"); err != nil {
		return err
	}
	if h.journal, err = store.OpenJournal(ctx, h.Store, h.id, records.Keep(), h.isRunning); err != nil {
		return err
	}
	h.lastResult, err = h.journal.LastResults()
	return err
}

// Close lets the running states finish, unless Start's context ends, and then stops the hub.
func (h *Hub) Close() {
	h.stop()
	h.jobs.wait()
	h.closeServers()
	h.kill()
	h.chores.wait()
	if h.relay != nil {
		h.leave()
	}
	if h.Store != nil {
		h.Store.Close()
	}
	if h.lock != nil {
		_ = h.lock.Close() // exiting releases it too
	}
}

// tasks are goroutines that are waited for once, after which no more start.
type tasks struct {
	mutex   sync.Mutex
	closed  bool
	running sync.WaitGroup
}

// enter reports whether a task may run. If so, it must call running.Done.
func (t *tasks) enter() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if !t.closed {
		t.running.Add(1)
	}
	return !t.closed
}

func (t *tasks) start(task func()) bool {
	if !t.enter() {
		return false
	}
	go func() {
		defer t.running.Done()
		task()
	}()
	return true
}

func (t *tasks) wait() {
	t.mutex.Lock()
	t.closed = true
	t.mutex.Unlock()
	t.running.Wait()
}
