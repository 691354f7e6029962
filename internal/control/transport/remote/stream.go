package remote

import (
	"errors"
	"fmt"
	"io"
	"sync"
)

// stream is the tunnel to a running agent.
type stream struct {
	session *Session
	closing sync.Once
}

// Stream turns a session in which the agent has started into its stream.
func (s *Session) Stream() io.ReadWriteCloser {
	s.unbind()
	return &stream{session: s}
}

// Read returns the cause in place of io.EOF if the agent crashed or the link was cut.
func (t *stream) Read(p []byte) (int, error) {
	n, err := t.session.stdout.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	ending := t.session.ended()
	exit, exited := errors.AsType[*ExitError](ending)
	switch {
	case !exited:
		return n, ending
	case exit.Status != 0:
		return n, fmt.Errorf("the agent %w", exit)
	}
	return n, io.EOF
}

func (t *stream) Write(p []byte) (int, error) {
	return t.session.stdin.Write(p)
}

func (t *stream) Close() error {
	t.closing.Do(t.session.Close)
	return nil
}
