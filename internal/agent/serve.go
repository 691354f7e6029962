// Package agent is the host's side of a tunnel.
package agent

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/modules"
	"github.com/pinch/pinch/internal/wire"
)

// Options adjust an agent.
type Options struct {
	// Stopping, once closed, has every job end after the state that it is on.
	Stopping <-chan struct{}
	// Functions are a service's own, by name.
	Functions map[string]Function
	// Track, if set, is called as a job starts, and what it returns once the controller has the result or is gone.
	Track func() (done func())
}

// Function is a function of the agent itself. Its only argument is test, which makes it a preview.
type Function func(ctx context.Context, preview bool) (any, error)

// Serve runs the jobs that arrive on a stream, until that ends. A job that loses its
// controller finishes the state that it is on; when ctx ends, that state is cut short too.
func Serve(ctx context.Context, stream io.ReadWriteCloser, opts Options) error {
	host.ActAsRoot()
	a := &agent{Options: opts, registry: sync.OnceValue(modules.Registry)}
	handlers := wire.Handlers{}
	wire.RunJob.HandleStream(handlers, func(_ context.Context, peer wire.Peer, request wire.Job) (wire.Empty, func(*wire.Stream), error) {
		// A host that nobody can log in to must still be upgraded by a newer hub.
		if request.Protocol != wire.Protocol && a.Functions[request.Function] == nil {
			return wire.Empty{}, nil, fmt.Errorf("the agent speaks protocol %d and the controller %d: use an agent of the controller's version",
				wire.Protocol, request.Protocol)
		}
		return wire.Empty{}, func(stream *wire.Stream) { a.run(ctx, peer, stream, request) }, nil
	})
	tunnel := wire.Answer(stream, handlers)
	defer tunnel.Close()
	a.registry() // while the first job is on its way
	select {
	case <-tunnel.Done():
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

type agent struct {
	Options
	registry func() *engine.Registry
}
