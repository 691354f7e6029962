// Package sshclient logs in to SSH servers, directly or through others.
package sshclient

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"sync"
	"time"

	"github.com/pinch/pinch/internal/control/transport/settings"
)

const (
	// maxStartups stays well under the 10 unfinished logins at which sshd, by default, starts dropping connections.
	// It counts a login for a little longer than its client does.
	maxStartups = 6
	// maxDrops is how often to come back to a server that hangs up before its greeting, as a busy sshd does.
	maxDrops = 4
)

// HostKeyPolicy says what to do about a server's key.
type HostKeyPolicy int

// The policies. Each but Unchecked refuses a changed key, and none overrides the field host_key.
const (
	// Strict refuses an unknown key, unless the user accepts it when asked.
	Strict HostKeyPolicy = iota
	// AcceptNew records an unknown key.
	AcceptNew
	// Unchecked accepts any key and records none.
	Unchecked
)

// Pool makes connections, and holds what they share: keys, known hosts and bastions. It is safe for concurrent use.
type Pool struct {
	HostKeys HostKeyPolicy
	// Ask puts a question to the user. It is nil when there is nobody to ask.
	Ask func(question string, secret bool) (string, error)
	// DialContext makes every network connection.
	DialContext func(ctx context.Context, network, address string) (net.Conn, error)
	// Dir is where proxy commands run.
	Dir string
	Log *slog.Logger

	asking, generating sync.Mutex

	keys     keyring
	known    knownHosts
	startups memo[chan struct{}]
	bastions memo[*bastion]
}

// Close ends the connections to bastions and to ssh-agent.
func (p *Pool) Close() {
	for _, b := range p.bastions.drain() {
		b.close()
	}
	p.keys.close()
}

// Transient wraps a failure that a host which is still booting would give.
type Transient struct{ Cause error }

func (t Transient) Error() string { return t.Cause.Error() }
func (t Transient) Unwrap() error { return t.Cause }

// errDropped marks a connection that ended before the server said anything.
var errDropped = errors.New("closed the connection before any login")

// Dial logs in to a server.
func (p *Pool) Dial(ctx context.Context, server *settings.Endpoint) (*Client, error) {
	slots := p.startups.get(route(server), func() chan struct{} { return make(chan struct{}, maxStartups) })
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	for drops := 0; ; drops++ {
		client, err := p.login(ctx, server)
		if !errors.Is(err, errDropped) || drops == maxDrops {
			return client, err
		}
		p.Log.Debug("connecting again", "after", err)
		select {
		case <-time.After(50*time.Millisecond<<drops + rand.N(100*time.Millisecond<<drops)):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// route names a server by the way to it, since private addresses repeat behind different bastions.
func route(server *settings.Endpoint) string {
	if server.Via == nil {
		return server.Address() + " " + server.ProxyCommand
	}
	return fmt.Sprint(route(server.Via), ">", server.Address())
}

// memo holds values that are made once for each key.
type memo[T any] struct {
	mutex  sync.Mutex
	values map[string]func() T
}

func (m *memo[T]) get(key string, create func() T) T {
	m.mutex.Lock()
	if m.values == nil {
		m.values = map[string]func() T{}
	}
	if m.values[key] == nil {
		m.values[key] = sync.OnceValue(create)
	}
	value := m.values[key]
	m.mutex.Unlock()
	return value()
}

// drain forgets all the values, and returns them.
func (m *memo[T]) drain() []T {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	var values []T
	for _, value := range m.values {
		values = append(values, value())
	}
	m.values = nil
	return values
}
