package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"time"

	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/hub"
	"github.com/pinch/pinch/internal/hub/store"
	"github.com/pinch/pinch/internal/lang/lazy"
)

// maxSessions is how many one user can have. One more ends the oldest.
const maxSessions = 100

var userName = lazy.Regexp(`^\w[\w.@-]{0,63}$`)

// account is stored under the user's name.
type account struct {
	hubclient.User
	Hash string
}

// session is stored under its token's hash. It names its account by the hash, and so ends with it.
type session struct {
	Account string
	Expires time.Time
}

// accounts is a hubclient.Users. All the hubs of a cluster share them.
type accounts struct {
	users    *store.Table[account]
	sessions *store.Table[session]
	lifetime time.Duration
	ca       string
	log      *slog.Logger
}

func openAccounts(ctx context.Context, h *hub.Hub, log *slog.Logger, lifetime time.Duration) (_ *accounts, err error) {
	a := &accounts{lifetime: lifetime, ca: h.CA, log: log}
	if a.users, err = store.OpenTable[account](ctx, h.Store, "users"); err != nil {
		return nil, err
	}
	a.sessions, err = store.OpenTable[session](ctx, h.Store, "sessions")
	return a, err
}

// newSecret is hexadecimal, as salt-api's tokens are.
func newSecret() string {
	var secret [20]byte
	_, _ = rand.Read(secret[:]) // it never fails
	return hex.EncodeToString(secret[:])
}

// hashOf needs no salt or stretching, since nobody chooses a secret.
func hashOf(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

func (a *accounts) AddUser(ctx context.Context, user hubclient.User) (string, error) {
	if !userName().MatchString(user.Name) {
		return "", fmt.Errorf("a user's name is up to 64 letters, digits and . _ @ -, not '%s'", user.Name)
	}
	secret := newSecret()
	added := &account{user, hashOf(secret)}
	err := a.users.Change(ctx, user.Name, func(old *account) (*account, error) {
		if old != nil && old.Hash != added.Hash {
			return nil, fmt.Errorf("there is already a user '%s'; remove it first", user.Name)
		}
		return added, nil
	})
	if err != nil {
		return "", err
	}
	a.log.Info("audit: the user " + user.Name + " was added")
	return secret, nil
}

func (a *accounts) RemoveUser(ctx context.Context, name string) error {
	if a.users.Get(name) == nil {
		return hubclient.Error(fs.ErrNotExist, fmt.Sprintf("there is no user '%s'", name))
	}
	_, err := a.users.DeleteIf(ctx, name, func(*account) bool { return true })
	if err == nil {
		a.log.Info("audit: the user " + name + " was removed")
	}
	return err
}

func (a *accounts) Users(context.Context) (users []hubclient.User, _ error) {
	for _, account := range a.users.All() {
		users = append(users, account.User)
	}
	slices.SortFunc(users, func(a, b hubclient.User) int { return cmp.Compare(a.Name, b.Name) })
	return users, nil
}

func (a *accounts) CA(context.Context) (string, error) { return a.ca, nil }

// byHash returns the account whose secret has a hash, or nil.
func (a *accounts) byHash(hash string) *account {
	for _, account := range a.users.All() {
		if account.Hash == hash {
			return account
		}
	}
	return nil
}

// bySession returns the account of a live session, or nil.
func (a *accounts) bySession(hash string) *account {
	if s := a.sessions.Get(hash); s != nil && time.Now().Before(s.Expires) {
		return a.byHash(s.Account)
	}
	return nil
}

func (a *accounts) beginSession(ctx context.Context, of *account) (token string, expires time.Time, err error) {
	token, expires = newSecret(), time.Now().Add(a.lifetime)
	return token, expires, errors.Join(a.makeRoom(ctx, of), a.sessions.Put(ctx, hashOf(token), session{of.Hash, expires}))
}

func (a *accounts) endSession(ctx context.Context, hash string) error {
	_, err := a.sessions.DeleteIf(ctx, hash, func(*session) bool { return true })
	return err
}

// makeRoom deletes the sessions that are over, and those of an account that leave it no room for another.
func (a *accounts) makeRoom(ctx context.Context, of *account) error {
	all := a.sessions.All()
	var own, over []string
	for hash, s := range all {
		if time.Now().After(s.Expires) {
			over = append(over, hash)
		} else if s.Account == of.Hash {
			own = append(own, hash)
		}
	}
	slices.SortFunc(own, func(a, b string) int { return all[a].Expires.Compare(all[b].Expires) })
	over = append(over, own[:max(0, len(own)+1-maxSessions)]...)
	for _, hash := range over {
		if err := a.endSession(ctx, hash); err != nil {
			return err
		}
	}
	if len(over) > 0 {
		_ = a.sessions.Compact(ctx) // or the next time
	}
	return nil
}
