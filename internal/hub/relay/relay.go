// Package relay lets one hub have another carry out an errand on a host that the other holds.
//
// The caller repeats its order until it has the outcome. An order goes to one run of one hub and is never redirected,
// and that hub remembers it for longer than a copy stays good, so it is carried out at most once whatever is lost, late or killed.
package relay

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/logline"
	"github.com/pinch/pinch/internal/wire"
)

const (
	repeatEvery = 2 * time.Second
	// silence is how long a caller waits for any word on an order.
	silence = 2 * time.Minute
	// killGrace is how long it waits once the job is killed.
	killGrace = 10 * time.Second
)

// ErrHubLost is the error of an errand whose hub has stopped.
var ErrHubLost = errors.New("the hub that held the host has stopped")

// letter is a message about the order ID, or a log line for the caller ID. With no other field, the order is in hand.
type letter struct {
	ID       string
	Order    *Order         `cbor:",omitempty"`
	Progress *string        `cbor:",omitempty"`
	Log      *wire.LogLine  `cbor:",omitempty"`
	Outcome  *fleet.Outcome `cbor:",omitempty"`
	Thanks   bool           `cbor:",omitempty"`
}

// Order is an errand, with how its job stands.
type Order struct {
	Errand   fleet.Errand
	Caller   string
	LogLevel slog.Level
	Signal   wire.Signal
	// Beat is the last one that the caller has heard from the order's hub, and so dates this copy by that hub's own clock.
	Beat int64
}

// Relay is one hub's end.
type Relay struct {
	post   post
	life   context.Context
	beatOf func(hub string) time.Time
	attend func(context.Context, Task) fleet.Outcome

	callers sync.Map // by ID, each *Caller
	waiting sync.Map // by the order's ID, each *wait

	mutex  sync.Mutex
	duties map[string]*duty
}

// New starts a hub's end. Orders are carried out with attend, in a context that is derived from life.
// beatOf gives the time of a hub's last beat, which is zero if it has stopped.
func New(life context.Context, conn *nats.Conn, self string, beatOf func(hub string) time.Time, attend func(context.Context, Task) fleet.Outcome) (*Relay, error) {
	r := &Relay{post: post{conn: conn, self: self, partial: map[string][]byte{}}, life: life, beatOf: beatOf, attend: attend, duties: map[string]*duty{}}
	return r, r.post.listen(r.deliver)
}

func (r *Relay) deliver(from string, l letter) {
	if l.Order != nil || l.Thanks {
		r.obey(from, l)
	} else if caller, ok := r.callers.Load(l.ID); ok && l.Log != nil {
		caller.(*Caller).log.Log(r.life, l.Log.Level, l.Log.Text)
	} else if waiting, ok := r.waiting.Load(l.ID); ok {
		waiting.(*wait).hear(l)
	}
}

// Caller sends one job's errands.
type Caller struct {
	relay    *Relay
	id       string
	log      *slog.Logger
	stopping <-chan struct{}
}

// NewCaller returns a caller whose errands log there, which must not wait, and stop when told. Close it after them.
func (r *Relay) NewCaller(log *slog.Logger, stopping <-chan struct{}) *Caller {
	c := &Caller{relay: r, id: rand.Text(), log: log, stopping: stopping}
	r.callers.Store(c.id, c)
	return c
}

// Close forgets the caller.
func (c *Caller) Close() { c.relay.callers.Delete(c.id) }

type wait struct {
	news    chan letter
	outcome chan *fleet.Outcome
}

func (w *wait) hear(l letter) {
	if l.Outcome != nil {
		offer(w.outcome, l.Outcome)
	} else {
		offer(w.news, l)
	}
}

func offer[T any](to chan T, item T) {
	select {
	case to <- item:
	default:
	}
}

// Forward has a hub carry out an errand. After an error, its outcome is unknown.
func (c *Caller) Forward(ctx context.Context, hub string, errand fleet.Errand, progress func(string)) (fleet.Outcome, error) {
	r, id, w := c.relay, rand.Text(), &wait{make(chan letter, 16), make(chan *fleet.Outcome, 1)}
	r.waiting.Store(id, w)
	defer r.waiting.Delete(id)
	order := Order{Errand: errand, Caller: c.id, LogLevel: logline.Lowest(ctx, c.log)}
	repeat, giveUp := time.NewTicker(repeatEvery), time.NewTimer(silence)
	stopping, killed := c.stopping, ctx.Done()
	for send := true; ; {
		if send {
			order.Beat = r.beatOf(hub).Unix()
			if err := r.post.send(hub, letter{ID: id, Order: &order}); err != nil {
				return fleet.Refused(err), nil
			}
		}
		send = true
		select {
		case outcome := <-w.outcome:
			_ = r.post.send(hub, letter{ID: id, Thanks: true}) // it holds no value that could fail to encode
			return *outcome, nil
		case l := <-w.news:
			if send = false; l.Progress != nil {
				progress(*l.Progress)
			}
			if order.Signal != wire.Kill {
				giveUp.Reset(silence)
			}
		case <-stopping:
			stopping, order.Signal = nil, wire.Stop
		case <-killed:
			stopping, killed, order.Signal = nil, nil, wire.Kill
			giveUp.Reset(killGrace)
		case <-repeat.C:
			if r.beatOf(hub).IsZero() {
				return fleet.Outcome{}, ErrHubLost
			}
		case <-giveUp.C:
			return fleet.Outcome{}, errors.New("the hub that holds the host does not answer")
		}
	}
}
