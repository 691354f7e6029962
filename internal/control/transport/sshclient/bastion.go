package sshclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/pinch/pinch/internal/control/transport/remote"
	"github.com/pinch/pinch/internal/control/transport/settings"
)

// How long a failed login to a bastion answers for the hosts that come next. One wrong password must not become hundreds.
const (
	rememberOutage  = time.Second
	rememberRefusal = 30 * time.Second
)

// bastion is a server whose connection the hosts behind it share.
type bastion struct {
	pool   *Pool
	server *settings.Endpoint

	// turn is a lock that can be waited for with a context. It guards the rest.
	turn chan struct{}
	// clients holds the current connection last. Earlier ones are full, and may still be in use.
	clients    []*Client
	failure    error
	retryAfter time.Time
}

func (p *Pool) bastionFor(server *settings.Endpoint) *bastion {
	// Hosts share a login only if they would each have made the same one.
	identity, _ := json.Marshal(server)
	return p.bastions.get(string(identity), func() *bastion {
		return &bastion{pool: p, server: server, turn: make(chan struct{}, 1)}
	})
}

// connect returns the shared connection. It makes a new one if that is lost, or is the one given as full.
func (b *bastion) connect(ctx context.Context, full *Client) (*Client, error) {
	select {
	case b.turn <- struct{}{}:
		defer func() { <-b.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	b.clients = slices.DeleteFunc(b.clients, (*Client).isClosed)
	if n := len(b.clients); n > 0 && b.clients[n-1] != full {
		return b.clients[n-1], nil
	}
	if time.Now().Before(b.retryAfter) {
		return nil, b.failure
	}
	client, err := b.pool.Dial(ctx, b.server)
	if err == nil {
		b.clients = append(b.clients, client)
		return client, nil
	}
	b.failure = fmt.Errorf("the bastion: %w", err)
	if _, outage := errors.AsType[Transient](err); outage {
		b.retryAfter = time.Now().Add(rememberOutage)
	} else if ctx.Err() == nil {
		b.retryAfter = time.Now().Add(rememberRefusal)
	}
	return nil, b.failure
}

// runProxy runs a command on the bastion that leads to a host. sshd allows only MaxSessions of them on a connection.
func (b *bastion) runProxy(ctx context.Context, via *Client, command string) (net.Conn, error) {
	for {
		conn, err := startProxy(func(stdout, stderr io.Writer) (remote.Process, error) {
			return via.start(command, Session{}, stdout, stderr)
		})
		if _, refused := errors.AsType[*ssh.OpenChannelError](err); !refused || !via.hadSession.Load() {
			return conn, err
		}
		if via, err = b.connect(ctx, via); err != nil {
			return nil, err
		}
	}
}

func (b *bastion) close() {
	b.turn <- struct{}{}
	defer func() { <-b.turn }()
	for _, client := range b.clients {
		_ = client.Close()
	}
}
