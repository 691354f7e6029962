package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/lang/value"
)

// staleAfter is how long a pending key is kept, and a token after it expires. A host that still dials is pending again.
const staleAfter = 24 * time.Hour

// Keys implements hubclient.Hub.
func (h *Hub) Keys(context.Context) (keys []hubclient.Key, _ error) {
	for _, key := range h.keys.All() {
		keys = append(keys, *key)
	}
	slices.SortFunc(keys, func(a, b hubclient.Key) int { return cmp.Compare(a.ID, b.ID) })
	return keys, nil
}

// Decide implements hubclient.Hub.
func (h *Hub) Decide(ctx context.Context, d hubclient.Decision) error {
	if !slices.Contains([]hubclient.KeyState{hubclient.Accepted, hubclient.Rejected, hubclient.Deleted}, d.State) {
		return fmt.Errorf("a key can be accepted, rejected or deleted, not '%s'", d.State)
	}
	found := false
	err := h.keys.Change(ctx, d.ID, func(key *hubclient.Key) (*hubclient.Key, error) {
		switch {
		case key == nil && found && d.State == hubclient.Deleted:
			return nil, nil
		case key == nil:
			return nil, hubclient.Error(fs.ErrNotExist, fmt.Sprintf("there is no key for '%s'", d.ID))
		case d.Fingerprint != "" && !strings.EqualFold(d.Fingerprint, key.Fingerprint):
			return nil, fmt.Errorf("the key for %s is now %s, so it was left as it is", d.ID, key.Fingerprint)
		}
		if found = true; d.State == hubclient.Deleted {
			return nil, h.revokeUsed(ctx, key)
		}
		key = new(*key)
		key.State = d.State
		return key, nil
	})
	if err == nil {
		act := map[hubclient.KeyState]string{hubclient.Accepted: "accept", hubclient.Rejected: "reject", hubclient.Deleted: "delete"}[d.State]
		h.log.Info("its key was "+string(d.State), "host", d.ID)
		h.announce("salt/key", d.ID, value.NewDict("id", d.ID, "act", act, "result", true))
	}
	return err
}

// revokeUsed deletes the tokens that a key has used, with which it could come back.
func (h *Hub) revokeUsed(ctx context.Context, key *hubclient.Key) (err error) {
	if key.Token != "" {
		err = h.RevokeToken(ctx, key.Token)
	}
	for id, t := range h.tokens.All() {
		if t.Host == key.ID && t.UsedBy == key.Fingerprint {
			err = errors.Join(err, h.RevokeToken(ctx, id))
		}
	}
	return err
}

// enforceKey cuts the connection of a key that is no longer accepted.
func (h *Hub) enforceKey(id string) {
	if l := h.links.get(id); l != nil && l.fingerprint != "" && !h.accepts(id, l.fingerprint) {
		l.cut()
	}
	if key := h.keys.Get(id); key == nil || key.State == hubclient.Rejected {
		h.mine.Forget(id)
	}
}

func (h *Hub) accepts(id, fingerprint string) bool {
	return applicant{fingerprint: fingerprint}.holds(h.keys.Get(id), hubclient.Accepted)
}

// prune deletes what has gone stale.
func (h *Hub) prune(ctx context.Context) {
	staleKey := func(key *hubclient.Key) bool {
		return key.State == hubclient.Pending && time.Since(key.Since) > staleAfter
	}
	staleToken := func(t *token) bool { return time.Since(t.Expires) > staleAfter }
	for id, key := range h.keys.All() {
		if staleKey(key) {
			_, _ = h.keys.DeleteIf(ctx, id, staleKey) // or the next time
		}
	}
	for id, t := range h.tokens.All() {
		if staleToken(t) {
			_, _ = h.tokens.DeleteIf(ctx, id, staleToken)
		}
	}
	if err := errors.Join(h.keys.Compact(ctx), h.tokens.Compact(ctx), h.presence.Compact(ctx), h.members.Compact(ctx)); err != nil {
		h.log.Debug("compacting the store: " + err.Error())
	}
}
