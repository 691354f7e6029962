package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"
)

// DefaultPatience is how long a peer may stay silent, where the transport does not say.
const DefaultPatience = 20 * time.Second

// Patient is a byte stream that needs a patience of its own, such as one that is polled.
type Patient interface {
	Patience() time.Duration
}

// These bound what a host can make a controller hold.
const (
	backlog          = 32
	controllerSlots  = 8
	controllerWindow = 1 << 20
)

const (
	agentSlots = 1024
	// agentWindow lets a file fill a long, fast link.
	agentWindow = 8 << 20
)

// Tunnel carries many jobs over one byte stream.
type Tunnel struct {
	link     *link
	session  *yamux.Session
	limit    int      // of a request's size
	handlers sync.Map // a job's number to its Handlers
	lastJob  atomic.Uint32
	running  sync.WaitGroup
}

// Control starts the controller's side of a tunnel, which then owns the stream.
func Control(stream io.ReadWriteCloser) *Tunnel {
	t := newTunnel(stream, yamux.Client, controllerWindow)
	t.limit = maxRequest
	t.start(controllerSlots)
	return t
}

// Answer starts the agent's side of a tunnel. The handlers take what belongs to no job yet.
func Answer(stream io.ReadWriteCloser, handlers Handlers) *Tunnel {
	t := newTunnel(stream, yamux.Server, agentWindow)
	t.limit = maxMessage
	t.handlers.Store(uint32(0), handlers)
	t.start(agentSlots)
	return t
}

func newTunnel(stream io.ReadWriteCloser, side func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error), window uint32) *Tunnel {
	t := &Tunnel{link: newLink(stream)}
	// yamux's own keep-alive gives up on a slow link that is busy with a file; watch does not.
	t.session, _ = side(t.link, &yamux.Config{ // fails only for an invalid configuration
		AcceptBacklog: backlog, MaxStreamWindowSize: window, LogOutput: io.Discard,
		KeepAliveInterval: time.Hour, ConnectionWriteTimeout: 5 * time.Minute,
	})
	return t
}

func (t *Tunnel) start(slots int) {
	t.running.Go(t.link.flush)
	t.running.Go(t.watch)
	t.running.Go(func() { t.accept(slots) })
}

// Close ends the tunnel, and waits for its handlers.
func (t *Tunnel) Close() {
	_ = t.session.Close() // always nil
	t.running.Wait()
}

// Done is closed when the tunnel has ended.
func (t *Tunnel) Done() <-chan struct{} { return t.session.CloseChan() }

// Explain replaces an error by the reason that the tunnel ended, if it has.
func (t *Tunnel) Explain(err error) error {
	if !t.session.IsClosed() {
		return err
	}
	cause := t.link.fail(io.ErrClosedPipe)
	switch {
	case errors.Is(cause, io.EOF):
		return errors.New("the connection was closed by the other side")
	case errors.Is(cause, io.ErrClosedPipe):
		return errors.New("the connection was closed, or the other side broke the protocol")
	}
	return fmt.Errorf("the connection was lost: %w", cause)
}

// watch sends heartbeats, and ends the tunnel when nothing at all arrives for too long.
func (t *Tunnel) watch() {
	const beats = 4
	patience := DefaultPatience
	if patient, ok := t.link.ReadWriteCloser.(Patient); ok {
		patience = cmp.Or(patient.Patience(), patience)
	}
	ticker := time.NewTicker(patience / beats)
	defer ticker.Stop()
	for silent := 0; silent < beats; {
		select {
		case <-t.Done():
			return
		case <-ticker.C:
		}
		if silent++; t.link.heard.Swap(false) {
			silent = 0
		}
		t.running.Go(func() { _, _ = t.session.Ping() }) // its answer counts like any other bytes
	}
	_ = t.link.fail(fmt.Errorf("nothing was heard for %s", patience))
	_ = t.session.Close()
}

func (t *Tunnel) accept(slots int) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	busy := make(chan struct{}, slots)
	for {
		select {
		case busy <- struct{}{}:
		case <-t.Done():
			return
		}
		conn, err := t.session.AcceptStream()
		if err != nil {
			return
		}
		t.running.Go(func() {
			t.serve(ctx, &Stream{Conn: conn})
			_ = conn.Close()
			// The slot stays taken until the peer lets go, or its unread bytes could pile up.
			_, _ = io.Copy(io.Discard, conn)
			<-busy
		})
	}
}
