package hub

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/wire/dial"
)

const defaultLifetime = 24 * time.Hour

// token is stored under its secret's hash.
type token struct {
	hubclient.Grant
	Expires time.Time
	// UsedBy is the fingerprint of the one key that may present it, again if the reply was lost.
	UsedBy string
}

// hashOf needs no salt or stretching, since a secret is 128 random bits.
func hashOf(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

// NewToken implements hubclient.Hub.
func (h *Hub) NewToken(ctx context.Context, grant hubclient.Grant) (hubclient.Ticket, error) {
	if err := checkGrant(grant); err != nil {
		return hubclient.Ticket{}, err
	}
	ticket := hubclient.Ticket{Secret: rand.Text(), Expires: time.Now().Add(cmp.Or(grant.Lifetime, defaultLifetime)), CA: h.CA}
	ticket.ID = hashOf(ticket.Secret)
	return ticket, h.tokens.Put(ctx, ticket.ID, token{Grant: grant, Expires: ticket.Expires})
}

func checkGrant(grant hubclient.Grant) error {
	switch {
	case grant.Lifetime < 0:
		return fmt.Errorf("a token cannot last for %s", grant.Lifetime)
	case grant.Grains.Any != nil && value.TypeName(grant.Grains.Any) != "dict":
		return errors.New("a token's grains are a mapping")
	case grant.Grains.Dict().Has("id"):
		return errors.New("the grain id is always the host's ID")
	case slices.ContainsFunc(grant.Apply, func(name string) bool { return strings.TrimSpace(name) == "" }):
		return errors.New("the name of a first state is empty")
	case len(grant.Apply) > 1 && slices.Contains(grant.Apply, hubclient.Highstate):
		return errors.New("the first states are either highstate or SLS files, not both")
	}
	return dial.CheckID(grant.Host)
}

// RevokeToken implements hubclient.Hub.
func (h *Hub) RevokeToken(ctx context.Context, id string) error {
	_, err := h.tokens.DeleteIf(ctx, id, func(*token) bool { return true })
	return err
}

// check says why a token, which may be nil, is no good to an applicant.
func (t *token) check(a applicant) error {
	switch {
	case t == nil:
		return forbidden("the token is unknown, or was revoked")
	case t.Host != a.ID:
		return forbidden("the token is for another ID")
	case t.UsedBy != "" && t.UsedBy != a.fingerprint:
		return forbidden("the token has been used")
	case t.UsedBy == "" && time.Now().After(t.Expires):
		return forbidden("the token has expired")
	}
	return nil
}

// redeem binds a token to a key, and then accepts that key. A hub that dies between the two leaves the host able to try again.
func (h *Hub) redeem(ctx context.Context, a applicant) error {
	id := hashOf(a.Token)
	var grant hubclient.Grant
	err := h.tokens.Change(ctx, id, func(t *token) (*token, error) {
		if err := cmp.Or(t.check(a), a.blockedBy(h.keys.Get(a.ID))); err != nil {
			return nil, err
		}
		grant = t.Grant
		return &token{t.Grant, t.Expires, a.fingerprint}, nil
	})
	if err != nil {
		return err
	}
	err = h.keys.Change(ctx, a.ID, func(key *hubclient.Key) (*hubclient.Key, error) {
		if err := a.blockedBy(key); err != nil || a.holds(key, hubclient.Accepted) && key.Token == id {
			return key, err
		}
		next := a.key(hubclient.Accepted)
		next.Token, next.Grains, next.Apply = id, grant.Grains, grant.Apply
		if key != nil && key.Token != "" { // with which the host could take its old grains back
			return next, h.RevokeToken(ctx, key.Token)
		}
		return next, nil
	})
	if err == nil {
		h.log.Info("enrolled with a token, from "+a.address, "host", a.ID)
		h.announce("salt/auth", a.ID, value.NewDict("id", a.ID, "act", "accept", "result", true))
	}
	return err
}
