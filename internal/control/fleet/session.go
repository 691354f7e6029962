package fleet

import (
	"context"

	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/control/transport"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/wire"
)

// session is a connection to one host.
type session struct {
	conn   transport.Conn
	tunnel *wire.Tunnel // nil without an agent
}

func (f *Fleet) connect(parent context.Context, host roster.Host, call Call) (*session, error) {
	// No state is running yet, so the first interrupt already gives up.
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	connected := make(chan struct{})
	defer close(connected)
	go func() {
		select {
		case <-connected:
		case <-f.Stopping:
			cancel(errNotStarted)
		case <-parent.Done():
			cancel(errNotStarted)
		}
	}()

	conn, err := f.dialer.Connect(ctx, host)
	if err != nil {
		return nil, causeOr(ctx, err)
	}
	s := &session{conn: conn}
	if f.isPreview(host, call) {
		conn.DeferBootstrap()
	}
	if call.Shell == "" {
		stream, err := conn.StartAgent(ctx)
		if err != nil {
			s.close()
			return nil, causeOr(ctx, err)
		}
		s.tunnel = wire.Control(stream)
	}
	return s, nil
}

func causeOr(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return err
}

func (s *session) close() {
	if s.tunnel != nil {
		s.tunnel.Close()
	}
	_ = s.conn.Close() // every result is in by now
}

func (s *session) shell(ctx context.Context, command string) Result {
	done, err := s.conn.Shell(ctx, command)
	if err != nil {
		return failure(codeConnection, err)
	}
	return Result{Code: done.Code, Value: value.NewDict("stdout", done.Stdout, "stderr", done.Stderr, "retcode", done.Code)}
}
