package hub

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/hub/relay"
	"github.com/pinch/pinch/internal/lang/value"
)

const (
	beatEvery = 2 * time.Second
	// missedBeats is how many of its own beats a hub stores, with none of another's, before it takes that one for dead.
	// Counting beats needs no common clock, and blames nobody while the store itself is down.
	missedBeats = 5
)

// member is a hub's record, under its ID, for as long as it is taken for alive.
type member struct {
	Machine, Dir, Zone string
	Beat               time.Time
	// Trees is a digest of its states and pillar, or "".
	Trees string
	// Jobs are other hubs' jobs that it is running errands for.
	Jobs []string
}

// join makes the hub known to the others, and starts its upkeep.
func (h *Hub) join(ctx context.Context) (err error) {
	if h.relay, err = relay.New(h.life, h.Store.Conn, h.id, h.beatOf, h.attend); err != nil {
		return err
	}
	for id := range h.members.All() {
		// This hub has the folder's lock, so its last run there is over.
		if _, err := h.members.DeleteIf(ctx, id, h.sharesDir); err != nil {
			return err
		}
	}
	if err := h.storeBeat(ctx); err != nil {
		return err
	}
	missed := map[beat]int{}
	h.every(beatEvery, func(ctx context.Context) {
		if h.storeBeat(ctx) == nil {
			missed = h.buryDead(ctx, missed)
		}
	})
	h.every(beatEvery, h.reconcile)
	h.every(time.Hour, h.prune)
	h.every(treesEvery, (&treeWatch{hub: h}).look)
	return nil
}

func (h *Hub) sharesDir(m *member) bool {
	return m.Machine == h.machine && m.Dir == hubclient.Dir(h.config)
}

func (h *Hub) every(period time.Duration, chore func(context.Context)) {
	h.chores.start(func() {
		for pause(h.life, period) {
			chore(h.life)
		}
	})
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

func (h *Hub) storeBeat(ctx context.Context) error {
	self := member{Machine: h.machine, Dir: hubclient.Dir(h.config), Zone: h.settings.Zone, Beat: time.Now(), Jobs: h.visits.jobIDs()}
	if trees := h.trees.Load(); trees != nil {
		self.Trees = *trees
	}
	return h.members.Put(ctx, h.id, self)
}

// beat is one beat of one hub.
type beat struct {
	hub  string
	time int64
}

// buryDead counts how long each other hub's last beat has stood, and deletes the hubs whose has stood too long.
func (h *Hub) buryDead(ctx context.Context, missed map[beat]int) map[beat]int {
	counted := map[beat]int{}
	for id, m := range h.others() {
		last := beat{id, m.Beat.UnixNano()}
		if counted[last] = missed[last] + 1; counted[last] <= missedBeats {
			continue
		}
		if dead, _ := h.members.DeleteIf(ctx, id, func(now *member) bool { return now.Beat.Equal(m.Beat) }); dead {
			h.log.Warn("the hub on " + m.Machine + " has stopped")
		}
	}
	return counted
}

func (h *Hub) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	_, _ = h.members.DeleteIf(ctx, h.id, func(*member) bool { return true }) // else the others miss its beats
}

func (h *Hub) others() map[string]*member {
	others := h.members.All()
	maps.DeleteFunc(others, func(id string, m *member) bool { return id == h.id || h.relay == nil && h.sharesDir(m) })
	return others
}

func (h *Hub) isAlive(hub string) bool { return hub == h.id || h.members.Get(hub) != nil }

func (h *Hub) beatOf(hub string) time.Time {
	if m := h.members.Get(hub); m != nil {
		return m.Beat
	}
	return time.Time{}
}

// isRunning reports whether results may yet come for a job.
func (h *Hub) isRunning(id, taker string) bool {
	return h.isAlive(taker) || slices.Contains(h.visits.jobIDs(), id) ||
		slices.ContainsFunc(slices.Collect(maps.Values(h.others())), func(m *member) bool { return slices.Contains(m.Jobs, id) })
}

// holder returns the ID of the hub that runs a host's calls.
func (h *Hub) holder(host roster.Host) (string, error) {
	if fleet.IsEnrolled(host) {
		p, l := h.presence.Get(host.ID), h.links.get(host.ID)
		// A host that has just moved here is still on record at the hub that it left.
		if p != nil && h.isAlive(p.Hub) && (l == nil || p.Since.After(l.presence.Since)) {
			return p.Hub, nil
		}
		return h.id, nil
	}
	zones := map[string]string{h.id: h.settings.Zone}
	for id, m := range h.others() {
		zones[id] = m.Zone
	}
	zone := ""
	if given := host.Fields.Get("zone"); given != nil {
		zone = value.Str(given)
	}
	// Every hub picks the same one, so that a host's held tunnel and its mine are in one place.
	best, highest := "", ""
	for id, its := range zones {
		score := fmt.Sprintf("%t %x", its == zone, sha256.Sum256([]byte(id+host.ID)))
		if (its == zone || zone == "") && score > highest {
			best, highest = id, score
		}
	}
	if best == "" {
		return "", fmt.Errorf("no hub is running with --zone %s, so nothing was run", zone)
	}
	return best, nil
}
