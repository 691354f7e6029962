package hub

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/lang/value"
)

const (
	// rosterEvery is how often the roster is read for hosts with `persist: true`, unless a hub comes or goes first.
	rosterEvery  = time.Minute
	longestPause = time.Minute
)

// keeper keeps one host's tunnel open, for as long as its fields stay the same.
type keeper struct {
	fields string
	end    context.CancelFunc
}

// holdPersistent holds a tunnel to each host of the roster that asks for it and falls to this hub.
func (h *Hub) holdPersistent() {
	keepers := map[string]keeper{}
	var read time.Time
	var hosts []roster.Host
	for ok := true; ok; ok = pause(h.life, beatEvery) {
		if time.Since(read) > rosterEvery {
			read = time.Now()
			if all, err := h.everyone(h.life, slog.New(slog.DiscardHandler)); err == nil {
				hosts = persistent(all)
			} else if h.life.Err() == nil {
				h.log.Error("reading the roster: " + err.Error())
			}
		}
		kept := map[string]keeper{}
		for _, host := range hosts {
			fields := value.Repr(host.Fields)
			if holder, _ := h.holder(host); holder != h.id {
				continue
			} else if old, ok := keepers[host.ID]; ok && old.fields == fields {
				kept[host.ID] = old
				delete(keepers, host.ID)
				continue
			}
			ctx, end := context.WithCancel(h.life)
			kept[host.ID] = keeper{fields, end}
			h.chores.start(func() { h.keep(ctx, host) })
		}
		for _, unwanted := range keepers {
			unwanted.end()
		}
		keepers = kept
	}
}

func persistent(all []roster.Host) (hosts []roster.Host) {
	for _, host := range all {
		if value.Truth(host.Fields.Get("persist")) && !fleet.IsEnrolled(host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// keep dials a host whenever it has no tunnel.
func (h *Hub) keep(ctx context.Context, host roster.Host) {
	said := ""
	for wait := time.Second; ; wait = min(2*wait, longestPause) {
		if key := h.keys.Get(host.ID); key != nil && h.accepts(host.ID, key.Fingerprint) {
			return // it has enrolled since, and dials in
		}
		held, err := fleet.Dial(ctx, h.config, fleet.Options{Log: h.log}, host)
		if err == nil {
			h.hold(ctx, host.ID, &link{Link: held, fields: value.Repr(host.Fields)}, func() {})
			said, wait = "", time.Second
		} else if err.Error() != said && ctx.Err() == nil {
			said = err.Error()
			h.log.Warn("cannot hold its tunnel open: "+said, "host", host.ID)
		}
		if !pause(ctx, wait/2+rand.N(wait/2)) {
			return
		}
	}
}
