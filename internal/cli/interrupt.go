package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
)

var errInterrupted = errors.New("interrupted by the operator")

// catchInterrupts makes the first interrupt close a.stopping, the second end the context, and the third end the program.
func (a *app) catchInterrupts(parent context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(parent)
	stopping := make(chan struct{})
	a.stopping = stopping
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer signal.Stop(signals)
		select {
		case <-signals:
			close(stopping)
			a.console.notice("pinch: stopping once the running states finish; interrupt again to stop them too")
		case <-ctx.Done():
			return
		}
		select {
		case <-signals:
			cancel(errInterrupted)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

func (a *app) interrupted() bool {
	select {
	case <-a.stopping:
		return true
	default:
		return false
	}
}
