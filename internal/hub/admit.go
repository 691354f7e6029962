package hub

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/wire/dial"
)

// refusal is a reason to turn a host away, which it is told.
type refusal struct {
	status int
	reason string
}

func (r refusal) Error() string { return r.reason }

func forbidden(reason string) error { return refusal{http.StatusForbidden, reason} }

var (
	errPending  = refusal{http.StatusAccepted, dial.ErrPending.Error()}
	errTooMany  = refusal{http.StatusTooManyRequests, "too many attempts"}
	errTaken    = forbidden("another key holds this ID; `pinch key delete` frees it")
	errRejected = forbidden("the key was rejected")
	errStopping = refusal{http.StatusServiceUnavailable, "the hub is stopping"}
)

// applicant is a host that has dialled, and proved its key.
type applicant struct {
	dial.Hello
	fingerprint, address string
}

func (a applicant) key(state hubclient.KeyState) *hubclient.Key {
	return &hubclient.Key{ID: a.ID, State: state, Fingerprint: a.fingerprint, Address: a.address, Since: time.Now()}
}

func (a applicant) holds(key *hubclient.Key, state hubclient.KeyState) bool {
	return key != nil && key.Fingerprint == a.fingerprint && key.State == state
}

func (h *Hub) serveTunnel(w http.ResponseWriter, r *http.Request) {
	var a applicant
	var err error
	if a.Hello, a.fingerprint, err = dial.ReadHello(r); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	a.address, _, _ = net.SplitHostPort(r.RemoteAddr)
	err = h.admit(r.Context(), a)
	if refused, ok := errors.AsType[refusal](err); ok {
		http.Error(w, refused.reason, refused.status)
	} else if err != nil {
		h.log.Warn(err.Error(), "host", a.ID)
		http.Error(w, "the hub's store cannot be reached", http.StatusServiceUnavailable)
	} else if conn, err := dial.Accept(w, r); err == nil && !h.chores.start(func() { h.holdEnrolled(a, conn) }) {
		_ = conn.Close()
	}
}

// admit returns nil for a host whose key is accepted, by now.
func (h *Hub) admit(ctx context.Context, a applicant) error {
	key, offered := h.keys.Get(a.ID), h.tokens.Get(hashOf(a.Token))
	fresh := offered.check(a) == nil && (key == nil || key.Token != hashOf(a.Token))
	// What needs no write is answered from memory, and is not rationed.
	switch {
	case h.stopping.Err() != nil:
		return errStopping
	case a.holds(key, hubclient.Accepted) && !fresh:
		return nil
	case a.holds(key, hubclient.Rejected):
		return errRejected
	case a.holds(key, hubclient.Pending) && a.Token == "":
		return errPending
	case (!fresh || a.blockedBy(key) != nil) && !h.gate.allow(a.address):
		return errTooMany
	}
	var err error
	if a.Token != "" {
		err = h.redeem(ctx, a)
	} else {
		err = h.enqueue(ctx, a)
	}
	if errors.Is(err, errTaken) {
		h.noteDenied(ctx, a)
	}
	if refused, ok := errors.AsType[refusal](err); ok && refused != errPending {
		h.log.Warn(fmt.Sprintf("refused, from %s: %v", a.address, err), "host", a.ID)
	}
	return err
}

// blockedBy says why not even a token gives the applicant its ID. A key that is merely pending does not stand in the way.
func (a applicant) blockedBy(key *hubclient.Key) error {
	if a.holds(key, hubclient.Rejected) {
		return errRejected
	} else if key != nil && key.State == hubclient.Accepted && key.Fingerprint != a.fingerprint {
		return errTaken
	}
	return nil
}

// enqueue puts a host without a token on the pending list.
func (h *Hub) enqueue(ctx context.Context, a applicant) error {
	h.gate.queueing.Lock()
	defer h.gate.queueing.Unlock()
	var verdict error
	added := false
	err := h.keys.Change(ctx, a.ID, func(key *hubclient.Key) (*hubclient.Key, error) {
		switch verdict = errPending; {
		case key == nil && h.countPending() >= h.settings.MaxPending:
			verdict = refusal{http.StatusTooManyRequests, "the list of pending keys is full"}
		case key == nil:
			key, added = a.key(hubclient.Pending), true
		case key.Fingerprint != a.fingerprint:
			verdict = errTaken
		case key.State == hubclient.Rejected:
			verdict = errRejected
		case key.State == hubclient.Accepted:
			verdict = nil
		}
		return key, nil
	})
	if err != nil {
		return err
	}
	if added {
		h.log.Info("its key is pending, from "+a.address, "host", a.ID)
		h.announce("salt/auth", a.ID, value.NewDict("id", a.ID, "act", "pend", "result", true))
	}
	return verdict
}

func (h *Hub) countPending() (count int) {
	for _, key := range h.keys.All() {
		if key.State == hubclient.Pending {
			count++
		}
	}
	return count
}

// noteDenied lets the operator see that a second key has claimed an ID.
func (h *Hub) noteDenied(ctx context.Context, a applicant) {
	noted := false
	err := h.keys.Change(ctx, a.ID, func(key *hubclient.Key) (*hubclient.Key, error) {
		if noted = key != nil && key.Denied != a.fingerprint && key.Fingerprint != a.fingerprint; noted {
			key = new(*key)
			key.Denied = a.fingerprint
		}
		return key, nil
	})
	if err == nil && noted {
		h.announce("salt/auth", a.ID, value.NewDict("id", a.ID, "act", "denied", "result", false))
	}
}

// The attempts, each second and at once, that strangers may make: from one address, and in all.
const (
	addressRate, addressBurst = 2, 50
	totalRate, totalBurst     = 100, 1000
	maxAddresses              = 10_000
)

// gate rations the attempts of hosts that have neither a known key nor a good token.
type gate struct {
	queueing sync.Mutex

	mutex     sync.Mutex
	total     *rate.Limiter
	byAddress map[string]*rate.Limiter
}

func (g *gate) allow(address string) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.total == nil {
		g.total, g.byAddress = rate.NewLimiter(totalRate, totalBurst), map[string]*rate.Limiter{}
	}
	if g.byAddress[address] == nil {
		if len(g.byAddress) >= maxAddresses {
			clear(g.byAddress)
		}
		g.byAddress[address] = rate.NewLimiter(addressRate, addressBurst)
	}
	return g.byAddress[address].Allow() && g.total.Allow()
}
