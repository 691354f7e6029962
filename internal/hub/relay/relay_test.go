package relay

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/hub/store"
)

func connect(t *testing.T) *nats.Conn {
	s, err := store.Open(t.Context(), store.Options{Dir: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s.Conn
}

func TestRepeatedAndLateOrdersAreNotCarriedOut(t *testing.T) {
	conn := connect(t)
	var runs atomic.Int64
	join := func(name string) *Relay {
		r, err := New(t.Context(), conn, name, func(string) time.Time { return time.Now() }, func(_ context.Context, task Task) fleet.Outcome {
			runs.Add(1)
			return fleet.Outcome{Report: fleet.Report{Host: task.Errand.Host}}
		})
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	a, b := join("a"), join("b")
	fresh := letter{ID: "repeated", Order: &Order{Beat: time.Now().Unix()}}
	// This one has waited out an outage, and would have been forgotten had it run.
	late := letter{ID: "late", Order: &Order{Beat: time.Now().Add(silence - memory).Unix()}}
	for _, l := range []letter{fresh, late, fresh, fresh} {
		if err := a.post.send("b", l); err != nil {
			t.Fatal(err)
		}
	}
	caller := a.NewCaller(slog.New(slog.DiscardHandler), nil)
	defer caller.Close()
	if outcome, err := caller.Forward(t.Context(), "b", fleet.Errand{Host: "web"}, func(string) {}); err != nil || outcome.Host != "web" {
		t.Fatalf("got %+v, %v", outcome, err)
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if len(b.duties) != 2 || b.duties["late"] != nil || runs.Load() > 2 {
		t.Errorf("%d runs, of the orders %v", runs.Load(), b.duties)
	}
}
