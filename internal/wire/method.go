package wire

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"
)

// Method names an exchange, and fixes the types of its request and reply.
type Method[Request, Reply any] string

// Peer is the other side of one job.
type Peer struct {
	*Tunnel
	job uint32
}

// NewJob returns the peer for a job that the controller is about to start.
func (t *Tunnel) NewJob() Peer { return Peer{t, t.lastJob.Add(1)} }

// Serve has the handlers answer this job's requests, until stop is called.
func (p Peer) Serve(handlers Handlers) (stop func()) {
	p.handlers.Store(p.job, handlers)
	return func() { p.handlers.Delete(p.job) }
}

// Handlers answer requests, by the method's name.
type Handlers map[string]func(ctx context.Context, peer Peer, stream *Stream) error

type header struct {
	Method string
	Job    uint32
}

// status precedes a reply, which follows only if there is no error.
type status struct {
	Error   string `cbor:",omitempty"`
	Missing bool   `cbor:",omitempty"`
}

type remoteError struct{ status }

func (e remoteError) Error() string        { return e.status.Error }
func (e remoteError) Is(target error) bool { return e.Missing && target == fs.ErrNotExist }

// Call makes an exchange that ends with its reply.
func (m Method[Request, Reply]) Call(ctx context.Context, peer Peer, request Request) (Reply, error) {
	reply, stream, err := m.Open(ctx, peer, request)
	if err == nil {
		_ = stream.Close() // all was read
	}
	return reply, err
}

// Open makes an exchange that goes on after its reply. The caller closes the stream.
func (m Method[Request, Reply]) Open(ctx context.Context, peer Peer, request Request) (reply Reply, _ *Stream, err error) {
	conn, err := peer.session.OpenStream()
	if err != nil {
		return reply, nil, peer.Explain(err)
	}
	stream := &Stream{Conn: conn}
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
	var outcome status
	if err = stream.Send(header{string(m), peer.job}, request); err == nil {
		err = stream.Receive(&outcome)
	}
	if err == nil && outcome.Error == "" {
		if err = stream.Receive(&reply); err == nil {
			return reply, stream, nil
		}
	}
	_ = conn.Close()
	switch {
	case ctx.Err() != nil:
		return reply, nil, context.Cause(ctx)
	case err == nil:
		return reply, nil, remoteError{outcome}
	}
	return reply, nil, peer.Explain(err)
}

// Handle adds the handler of an exchange that ends with its reply. Its context ends with the tunnel.
func (m Method[Request, Reply]) Handle(handlers Handlers, handle func(context.Context, Request) (Reply, error)) {
	m.HandleStream(handlers, func(ctx context.Context, _ Peer, request Request) (Reply, func(*Stream), error) {
		reply, err := handle(ctx, request)
		return reply, nil, err
	})
}

// HandleStream adds the handler of an exchange that goes on. The function that it returns carries on after the reply.
func (m Method[Request, Reply]) HandleStream(handlers Handlers, handle func(context.Context, Peer, Request) (Reply, func(*Stream), error)) {
	handlers[string(m)] = func(ctx context.Context, peer Peer, stream *Stream) error {
		var request Request
		if err := receive(stream, &request, peer.limit); err != nil {
			return err
		}
		reply, carryOn, err := handle(ctx, peer, request)
		if err != nil {
			return err
		}
		err = stream.Send(status{}, reply)
		if carryOn != nil {
			carryOn(stream)
		}
		return err
	}
}

func (t *Tunnel) serve(ctx context.Context, stream *Stream) {
	if err := t.dispatch(ctx, stream); err != nil {
		_ = stream.Send(status{err.Error(), errors.Is(err, fs.ErrNotExist)}) // the peer may be gone
	}
}

func (t *Tunnel) dispatch(ctx context.Context, stream *Stream) (err error) {
	defer func() {
		// One host's request must not cost the others their results.
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error, which is a bug in Pinch: %v", fault)
		}
	}()
	var request header
	if err := receive(stream, &request, t.limit); err != nil {
		return err
	}
	for _, job := range []uint32{request.Job, 0} {
		if handlers, ok := t.handlers.Load(job); ok {
			if handle := handlers.(Handlers)[request.Method]; handle != nil {
				return handle(ctx, Peer{t, request.Job}, stream)
			}
		}
	}
	return fmt.Errorf("the other side does not answer %q for this job", request.Method)
}
