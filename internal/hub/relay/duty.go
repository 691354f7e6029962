package relay

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/logline"
	"github.com/pinch/pinch/internal/wire"
)

const (
	// shelfLife is how long a copy of an order stays good. NATS delivers, after an outage, all that was sent during it.
	shelfLife = silence
	// memory is how long a finished order is remembered after it was last repeated: longer than a caller's last copy is good.
	memory = 2 * (silence + shelfLife)
)

// Task is an order as its hub gets it.
type Task struct {
	Errand fleet.Errand
	// Log and Progress reach the caller.
	Log      *slog.Logger
	Progress func(host, activity string)
	// Stopped ends when the job should stop after the running state.
	Stopped context.Context
}

// duty is an order that this hub has taken.
type duty struct {
	stop, kill context.CancelFunc
	forget     *time.Timer // nil while it runs
	outcome    *fleet.Outcome
	sending    sync.Mutex
}

func (r *Relay) obey(from string, l letter) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	d := r.duties[l.ID]
	if l.Thanks {
		if d != nil {
			d.outcome = nil
		}
		return
	}
	if d == nil {
		if time.Since(time.Unix(l.Order.Beat, 0)) < shelfLife {
			r.begin(from, l.ID, *l.Order)
		}
		return
	}
	d.signal(l.Order.Signal)
	if d.forget != nil {
		d.forget.Reset(memory)
	}
	go r.answer(from, l.ID, d, d.outcome)
}

func (d *duty) signal(signal wire.Signal) {
	switch signal {
	case wire.Stop:
		d.stop()
	case wire.Kill:
		d.kill()
	}
}

func (r *Relay) begin(from, id string, order Order) {
	ctx, kill := context.WithCancel(r.life)
	stopped, stop := context.WithCancel(context.Background())
	d := &duty{stop: stop, kill: kill}
	d.signal(order.Signal)
	r.duties[id] = d
	task := Task{
		Errand: order.Errand, Stopped: stopped,
		Progress: func(_, activity string) { _ = r.post.send(from, letter{ID: id, Progress: &activity}) },
		Log: logline.New(order.LogLevel, func(level slog.Level, text string) {
			_ = r.post.send(from, letter{ID: order.Caller, Log: &wire.LogLine{Level: level, Text: text}})
		}),
	}
	go func() { // attend is what a closing hub waits for
		defer kill()
		outcome := r.attend(ctx, task)
		r.mutex.Lock()
		d.outcome = &outcome
		d.forget = time.AfterFunc(memory, func() {
			r.mutex.Lock()
			defer r.mutex.Unlock()
			delete(r.duties, id)
		})
		r.mutex.Unlock()
		d.sending.Lock()
		defer d.sending.Unlock()
		r.reply(from, id, &outcome)
	}()
}

// answer replies to a repeated order, unless a reply is still on its way out.
func (r *Relay) answer(to, id string, d *duty, outcome *fleet.Outcome) {
	if d.sending.TryLock() {
		defer d.sending.Unlock()
		r.reply(to, id, outcome)
	}
}

func (r *Relay) reply(to, id string, outcome *fleet.Outcome) {
	if err := r.post.send(to, letter{ID: id, Outcome: outcome}); err != nil {
		_ = r.post.send(to, letter{ID: id, Outcome: &fleet.Outcome{Report: fleet.CutOff("", err).Report()}})
	}
}
