package service

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pinch/pinch/internal/agent"
	"github.com/pinch/pinch/internal/wire/dial"
)

const (
	firstPause   = time.Second
	longestPause = time.Minute
	// pendingPause is short, since the operator who accepts a key expects the host at once.
	pendingPause = 5 * time.Second
	// stopGrace is how long running states have to finish when the service is stopped. One of them may be stopping it.
	stopGrace = 20 * time.Second
	restAfter = 2 * time.Second
)

// daemon is the running service.
type daemon struct {
	system   system
	log      *slog.Logger
	settings settings
	hello    dial.Hello

	jobs    atomic.Int64
	resting *time.Timer
	// last, once set, is done when no job is left, and ends the service.
	last atomic.Pointer[func() error]
	// ended has its outcome.
	ended chan error
	// changing is held to upgrade or remove the service.
	changing sync.Mutex
}

func run(ctx context.Context, system system, log *slog.Logger) (err error) {
	d := &daemon{system: system, log: log, ended: make(chan error, 1)}
	if d.settings, err = loadSettings(system.layout()); err != nil {
		return err
	}
	identity, err := loadIdentity(system.layout())
	if err != nil {
		return err
	}
	hubs, err := d.settings.clients(identity)
	if err != nil {
		return err
	}
	d.hello = dial.Hello{ID: d.settings.ID, Token: d.settings.Token, Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if d.hello.Agent, err = ownDigest(); err != nil {
		return err
	}
	d.resting = time.AfterFunc(restAfter, d.rest)
	defer d.resting.Stop()
	work, kill := context.WithCancel(context.WithoutCancel(ctx))
	var tunnels sync.WaitGroup
	defer tunnels.Wait()
	defer kill()
	tunnels.Go(func() { d.stayConnected(work, ctx.Done(), hubs, &tunnels) })
	select {
	case err := <-d.ended:
		return err
	case <-ctx.Done():
	}
	for deadline := time.Now().Add(stopGrace); d.jobs.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	return nil
}

func ownDigest() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer program.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, program)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// stayConnected tries the hubs in a random order, so that hosts spread over them, and pauses after each round.
func (d *daemon) stayConnected(ctx context.Context, stopping <-chan struct{}, hubs []*dial.Client, tunnels *sync.WaitGroup) {
	said := map[string]string{}
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		for _, i := range rand.Perm(len(hubs)) {
			hub := hubs[i]
			conn, err := hub.Dial(ctx, d.hello)
			if err == nil {
				clear(said)
				if d.serve(ctx, stopping, hub, conn, tunnels) > 10*firstPause {
					pause = firstPause
				}
				pause = min(pause, pendingPause)
				break
			}
			if errors.Is(err, dial.ErrPending) {
				pause = min(pause, pendingPause)
			}
			if said[hub.URL] != err.Error() && ctx.Err() == nil {
				said[hub.URL] = err.Error()
				d.log.Warn(fmt.Sprintf("%s: %v", hub.URL, err))
			}
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2)):
		case <-stopping:
			return
		case <-ctx.Done():
			return
		}
	}
}

// serve returns, with how long it lasted, when a connection ends. A state that is still running finishes meanwhile.
func (d *daemon) serve(ctx context.Context, stopping <-chan struct{}, hub *dial.Client, conn *dial.Conn, tunnels *sync.WaitGroup) time.Duration {
	began := time.Now()
	d.log.Info("connected to " + hub.URL)
	d.forgetToken()
	d.resting.Reset(restAfter)
	options := agent.Options{Stopping: stopping, Track: d.track, Functions: map[string]agent.Function{
		"agent.upgrade": func(ctx context.Context, preview bool) (any, error) { return d.upgrade(ctx, hub, preview) },
		"agent.remove":  d.remove,
	}}
	tunnels.Go(func() { _ = agent.Serve(ctx, conn, options) }) // its error is that of the context
	<-conn.Done()
	d.log.Info("disconnected from " + hub.URL)
	return time.Since(began)
}

func (d *daemon) forgetToken() {
	if d.hello.Token == "" {
		return
	}
	d.hello.Token = ""
	// An installer may have run again since the service started.
	current, err := loadSettings(d.system.layout())
	if err == nil && current.Token == d.settings.Token {
		current.Token = ""
		err = current.save(d.system.layout())
	}
	if err != nil {
		d.log.Warn("erasing the used token: " + err.Error())
	}
}

func (d *daemon) track() (done func()) {
	d.jobs.Add(1)
	return func() {
		if d.jobs.Add(-1) > 0 {
			return
		}
		if last := d.last.Swap(nil); last != nil {
			select {
			case d.ended <- (*last)():
			default:
			}
		}
		d.resting.Reset(restAfter)
	}
}

// rest gives memory back, since the next job may be days away.
func (d *daemon) rest() {
	if d.jobs.Load() == 0 {
		debug.FreeOSMemory()
		releaseProgram()
	}
}
