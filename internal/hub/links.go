package hub

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/wire/dial"
)

// link is a tunnel that this hub holds.
type link struct {
	*fleet.Link
	// fingerprint is that of an enrolled host's key. A host of the roster has the fields that it was dialled with.
	fingerprint, fields string
	presence            hubclient.Presence
	cut                 context.CancelFunc
}

// links are by the hosts' IDs.
type links struct {
	mutex sync.RWMutex
	byID  map[string]*link
}

func (s *links) get(id string) *link {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return s.byID[id]
}

func (s *links) all() map[string]*link {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return maps.Clone(s.byID)
}

// add cuts the link that it replaces, which a host that has restarted leaves behind.
func (s *links) add(id string, l *link) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.byID == nil {
		s.byID = map[string]*link{}
	}
	if old := s.byID[id]; old != nil {
		old.cut()
	}
	s.byID[id] = l
}

func (s *links) remove(id string, l *link) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.byID[id] == l {
		delete(s.byID, id)
	}
}

func (h *Hub) holdEnrolled(a applicant, conn *dial.Conn) {
	l := &link{Link: fleet.Attach(conn), fingerprint: a.fingerprint, presence: hubclient.Presence{Address: a.address, Platform: a.Platform, Agent: a.Agent}}
	h.hold(h.life, a.ID, l, func() { h.applyFirstStates(a.ID, conn) })
}

// hold makes a link known, calls ready, and returns when the link or ctx has ended.
func (h *Hub) hold(ctx context.Context, id string, l *link, ready func()) {
	defer l.Close()
	ctx, l.cut = context.WithCancel(ctx)
	defer l.cut()
	l.presence.Hub, l.presence.HubName, l.presence.Since = h.id, h.machine, time.Now()
	h.links.add(id, l)
	if l.fingerprint != "" {
		h.enforceKey(id) // which may have changed since it was admitted
	}
	if ctx.Err() == nil {
		h.log.Info("connected", "host", id)
		h.notePresent(id, l, true)
		h.announce("salt/minion/"+id+"/start", id, value.NewDict("id", id))
		ready()
	}
	select {
	case <-l.Done():
	case <-ctx.Done():
	}
	h.links.remove(id, l)
	if h.life.Err() == nil { // else the next hub to notice says so
		h.log.Info("disconnected", "host", id)
		h.noteLost(id, func(p *hubclient.Presence) bool { return p.Hub == h.id && p.Since.Equal(l.presence.Since) })
	}
}

// notePresent records that a link holds a host. Unless it is new, it leaves any other's record alone.
func (h *Hub) notePresent(id string, l *link, isNew bool) {
	wasAbsent := false
	err := h.presence.Change(h.life, id, func(old *hubclient.Presence) (*hubclient.Presence, error) {
		if h.links.get(id) != l || old != nil && !isNew {
			return old, nil
		}
		wasAbsent = wasAbsent || old == nil || old.Hub != h.id
		return new(l.presence), nil
	})
	if err == nil && wasAbsent {
		h.announce("salt/presence/change", id, value.NewDict("new", []string{id}, "lost", []string{}))
	}
}

func (h *Hub) noteLost(id string, stale func(*hubclient.Presence) bool) {
	if lost, _ := h.presence.DeleteIf(h.life, id, stale); lost { // reconcile tries again
		h.announce("salt/presence/change", id, value.NewDict("new", []string{}, "lost", []string{id}))
	}
}

// reconcile mends presence after a hub's death, or a failure to write.
func (h *Hub) reconcile(context.Context) {
	for id, p := range h.presence.All() {
		stale := func(p *hubclient.Presence) bool { return !h.isAlive(p.Hub) || p.Hub == h.id && h.links.get(id) == nil }
		if stale(p) && h.life.Err() == nil {
			h.noteLost(id, stale)
		}
	}
	for id, l := range h.links.all() {
		if h.presence.Get(id) == nil && time.Since(l.presence.Since) > beatEvery && h.life.Err() == nil {
			h.notePresent(id, l, false)
		}
	}
}

func (h *Hub) announce(tag, host string, data *value.Dict) {
	if err := h.journal.Announce(tag, host, data); err != nil {
		h.log.Warn("the event " + tag + " was lost: " + err.Error())
	}
}
