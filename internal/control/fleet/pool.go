package fleet

import (
	"context"
	"sync"

	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/lang/value"
)

// pool gives all the jobs that a host has at one time a single connection.
type pool struct {
	mutex   sync.Mutex
	leases  map[string]*lease
	keep    bool // even while a host has no job
	pending sync.WaitGroup
}

type lease struct {
	users   int
	ready   chan struct{}
	session *session
	err     error
}

// KeepConnections has each host keep its connection until the fleet is closed.
func (f *Fleet) KeepConnections() {
	f.pool.mutex.Lock()
	defer f.pool.mutex.Unlock()
	f.pool.keep = true
}

// acquire returns a connection to a host, and the function that gives it back.
func (f *Fleet) acquire(ctx context.Context, host roster.Host, call Call) (*session, func(), error) {
	if s, err := f.held(host); s != nil || err != nil {
		return s, func() {}, err
	}
	p, fields := &f.pool, host.Fields
	key := value.Repr(value.Tuple{
		host.ID, fields.Get("host"), fields.Get("port"), fields.Get("user"), fields.Get("sudo"), fields.Get("sudo_user"), call.Shell == "",
	})
	p.mutex.Lock()
	l := p.leases[key]
	fresh := l == nil || l.broken()
	if fresh {
		if l != nil && l.users == 0 {
			p.retire(key, l)
		}
		l = &lease{ready: make(chan struct{})}
		p.leases[key] = l
	}
	l.users++
	p.mutex.Unlock()
	if fresh {
		func() {
			defer close(l.ready)
			l.err = errNotStarted // should connecting panic
			l.session, l.err = f.connect(ctx, host, call)
		}()
	}
	<-l.ready
	return l.session, func() { p.release(key, l) }, l.err
}

func (l *lease) broken() bool {
	return closed(l.ready) && (l.err != nil || l.session.tunnel != nil && closed(l.session.tunnel.Done()))
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func (p *pool) release(key string, l *lease) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if l.users--; l.users == 0 && (!p.keep || l.broken()) {
		p.retire(key, l)
	}
}

// retire closes a connection in the background: its last user may be one of its own handlers, which closing waits for.
func (p *pool) retire(key string, l *lease) {
	if p.leases[key] == l {
		delete(p.leases, key)
	}
	if l.session != nil {
		p.pending.Go(l.session.close)
	}
}

func (p *pool) close() {
	p.mutex.Lock()
	p.keep = false
	for key, l := range p.leases {
		if l.users == 0 {
			p.retire(key, l)
		}
	}
	p.mutex.Unlock()
	p.pending.Wait()
}
