package api

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/lang/value"
)

const (
	sessionCookie = "session_id"
	// An address may fail failureBurst times at once, and then once in failureEvery.
	failureBurst = 10
	failureEvery = 5 * time.Second
	maxAddresses = 10_000
	// recheckEvery is how long a stream can outlast its credential.
	recheckEvery = time.Second
)

var (
	errUnknown = statusError{http.StatusUnauthorized, "the credentials are missing, wrong or expired"}
	errTooMany = statusError{http.StatusTooManyRequests, "too many wrong credentials came from this address; wait a minute"}
)

// attempts counts the failures of each address.
type attempts struct {
	mutex     sync.Mutex
	byAddress map[string]*rate.Limiter
}

// try checks a secret, unless the address has failed too often.
func (a *attempts) try(address string, check func() *account) (*account, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	failures := a.byAddress[address]
	if failures != nil && failures.Tokens() < 1 {
		return nil, errTooMany
	}
	if found := check(); found != nil {
		return found, nil
	}
	if failures == nil {
		if a.byAddress == nil || len(a.byAddress) >= maxAddresses {
			a.byAddress = map[string]*rate.Limiter{}
		}
		failures = rate.NewLimiter(rate.Every(failureEvery), failureBurst)
		a.byAddress[address] = failures
	}
	failures.Allow()
	return nil, errUnknown
}

// byToken takes a session's token or a user's secret. A session goes on whoever else fails from its address.
func (s *Server) byToken(c *call, token string) (*account, error) {
	if found := s.accounts.bySession(hashOf(token)); found != nil {
		c.session = hashOf(token)
		return found, nil
	}
	return s.attempts.try(c.address, func() *account { return s.accounts.byHash(hashOf(token)) })
}

func (s *Server) byPassword(c *call, chunk *value.Dict) (*account, error) {
	return s.attempts.try(c.address, func() *account {
		if found := s.accounts.byHash(hashOf(chunk.Text("password"))); found != nil && found.Name == chunk.Text("username") {
			return found
		}
		return nil
	})
}

func (s *Server) identify(c *call) (*account, error) {
	r := c.request
	if bearer, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		return s.byToken(c, bearer)
	} else if token := r.Header.Get(hubclient.TokenHeader); token != "" {
		return s.byToken(c, token)
	}
	// Only a session's token goes in a cookie or an address, where it may be kept.
	var token string
	if r.URL.Path == "/events" {
		token = cmp.Or(r.URL.Query().Get("token"), r.URL.Query().Get("salt_token"))
	}
	if cookie, err := r.Cookie(sessionCookie); err == nil {
		token = cmp.Or(token, cookie.Value)
	}
	if found := s.accounts.bySession(hashOf(token)); found != nil {
		c.session = hashOf(token)
		return found, nil
	}
	return nil, errUnknown
}

func (s *Server) authenticated(serve func(*call, scoped) error) func(*call) error {
	return func(c *call) error {
		who, err := s.identify(c)
		if err != nil {
			return err
		}
		return s.serveAs(c, who, serve)
	}
}

// serveAs gives a handler the hub as a user may see it, for as long as the credential lasts.
func (s *Server) serveAs(c *call, who *account, serve func(*call, scoped) error) error {
	c.user = who.Name
	ctx, cancel := context.WithCancelCause(c.request.Context())
	defer cancel(nil)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(recheckEvery):
			}
			if s.accounts.byHash(who.Hash) == nil || c.session != "" && s.accounts.bySession(c.session) == nil {
				cancel(errUnknown)
			}
		}
	}()
	c.request = c.request.WithContext(ctx)
	return serve(c, scoped{s.hub, scope(who.User), c.audit})
}

func askToLogIn(c *call) error {
	c.Header().Set("WWW-Authenticate", "Session")
	return c.reply(http.StatusOK, "status", nil, "return", "Please log in")
}

func (s *Server) logIn(c *call) error {
	chunks, err := c.chunks()
	if err != nil {
		return err
	}
	who, err := s.byPassword(c, chunks[0])
	if err != nil {
		return err
	}
	c.user = who.Name
	token, expires, err := s.accounts.beginSession(c.request.Context(), who)
	if err != nil {
		return statusError{http.StatusServiceUnavailable, err.Error()}
	}
	c.Header().Set(hubclient.TokenHeader, token)
	c.setCookie(token, int(s.accounts.lifetime.Seconds()))
	seconds := func(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }
	return c.reply(http.StatusOK, "return", value.NewList(value.NewDict(
		"token", token, "start", seconds(expires.Add(-s.accounts.lifetime)), "expire", seconds(expires),
		"user", who.Name, "eauth", cmp.Or(chunks[0].Text("eauth"), "auto"), "perms", scope(who.User).describe(),
	)))
}

func (s *Server) logOut(c *call, _ scoped) error {
	if c.session == "" {
		return statusError{http.StatusBadRequest, "this is the user's own secret, not a session; `pinch api remove` ends it"}
	}
	if err := s.accounts.endSession(c.request.Context(), c.session); err != nil {
		return statusError{http.StatusServiceUnavailable, err.Error()}
	}
	c.setCookie("", -1)
	return c.reply(http.StatusOK, "return", "Your token has been cleared")
}

func (c *call) setCookie(token string, seconds int) {
	http.SetCookie(c, &http.Cookie{
		Name: sessionCookie, Value: token, Path: "/", MaxAge: seconds, HttpOnly: true, Secure: c.request.TLS != nil, SameSite: http.SameSiteStrictMode,
	})
}

// runWithCredentials is /run, whose credentials are in the body.
func (s *Server) runWithCredentials(c *call) error {
	chunks, err := c.chunks()
	if err != nil {
		return err
	}
	var who *account
	for _, chunk := range chunks {
		var next *account
		if chunk.Has("token") {
			next, err = s.byToken(c, chunk.Text("token"))
		} else {
			next, err = s.byPassword(c, chunk)
		}
		if err != nil {
			return err
		} else if who != nil && who.Hash != next.Hash {
			return statusError{http.StatusBadRequest, "all the commands of a request must be of one user"}
		}
		who = next
	}
	return s.serveAs(c, who, runAll)
}
