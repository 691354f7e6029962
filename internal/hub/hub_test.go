package hub

import (
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/hub/pki"
	"github.com/pinch/pinch/internal/hub/store"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/wire"
	"github.com/pinch/pinch/internal/wire/dial"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want %q", err, part)
	}
}

func startIn(t *testing.T, dir string, options ...any) (*Hub, error) {
	t.Helper()
	overrides := value.NewDict(append([]any{"config_dir", dir, "cachedir", "cache", "hub_listen", "127.0.0.1:0"}, options...)...)
	c, err := config.Load(config.Request{WorkDir: dir, Command: "salt-ssh", Overrides: overrides})
	must(t, err)
	return Start(t.Context(), c, slog.New(slog.DiscardHandler))
}

func start(t *testing.T, options ...any) *Hub {
	t.Helper()
	h, err := startIn(t, t.TempDir(), options...)
	must(t, err)
	t.Cleanup(h.Close)
	return h
}

// stranger is a host with a new key.
func stranger(t *testing.T, h *Hub) *dial.Client {
	t.Helper()
	_, key, _ := ed25519.GenerateKey(nil)
	identity, err := dial.Identity(key)
	must(t, err)
	client, err := dial.NewClient(h.Address.String(), h.CA, identity, nil)
	must(t, err)
	return client
}

// knock dials, and hangs up as if the reply had been lost.
func knock(t *testing.T, client *dial.Client, id, token string) error {
	conn, err := client.Dial(t.Context(), dial.Hello{ID: id, Token: token})
	if err == nil {
		conn.Close()
	}
	return err
}

func issue(t *testing.T, h *Hub, id string) hubclient.Ticket {
	t.Helper()
	ticket, err := h.NewToken(t.Context(), hubclient.Grant{Host: id})
	must(t, err)
	return ticket
}

func TestOneKeyWinsAToken(t *testing.T) {
	h := start(t)
	ticket := issue(t, h, "web")
	var winners []*dial.Client
	var mutex sync.Mutex
	var racing sync.WaitGroup
	for range 10 {
		client := stranger(t, h)
		racing.Go(func() {
			if knock(t, client, "web", ticket.Secret) == nil {
				mutex.Lock()
				defer mutex.Unlock()
				winners = append(winners, client)
			}
		})
	}
	if racing.Wait(); len(winners) != 1 {
		t.Fatalf("%d keys got in", len(winners))
	}
	must(t, knock(t, winners[0], "web", ticket.Secret)) // its reply was lost
	must(t, knock(t, winners[0], "web", ""))
	must(t, h.Decide(t.Context(), hubclient.Decision{ID: "web", State: hubclient.Deleted}))
	wantError(t, knock(t, winners[0], "web", ticket.Secret), "revoked")
}

func TestOldTokenCannotBringGrainsBack(t *testing.T) {
	h := start(t)
	client := stranger(t, h)
	old, err := h.NewToken(t.Context(), hubclient.Grant{Host: "web", Grains: wire.Value{Any: value.NewDict("role", "db")}})
	must(t, err)
	for _, secret := range []string{old.Secret, issue(t, h, "web").Secret, old.Secret} {
		must(t, knock(t, client, "web", secret))
	}
	if grains := h.keys.Get("web").Grains.Dict(); grains.Len() > 0 {
		t.Errorf("the host has %s again", value.Repr(grains))
	}
}

func TestLostReplyKeepsFirstStates(t *testing.T) {
	h := start(t)
	client := stranger(t, h)
	ticket, err := h.NewToken(t.Context(), hubclient.Grant{Host: "web", Apply: []string{"first"}})
	must(t, err)
	events, err := h.Events(t.Context())
	must(t, err)
	deaf, err := client.Dial(t.Context(), dial.Hello{ID: "web", Token: ticket.Secret})
	must(t, err)
	defer deaf.Close()
	time.Sleep(500 * time.Millisecond) // time enough, as a rule, for a hub to spend them

	conn, err := client.Dial(t.Context(), dial.Hello{ID: "web", Token: ticket.Secret})
	must(t, err)
	handlers := wire.Handlers{}
	wire.RunJob.HandleStream(handlers, func(context.Context, wire.Peer, wire.Job) (wire.Empty, func(*wire.Stream), error) {
		return wire.Empty{}, func(stream *wire.Stream) {
			_ = stream.Send(wire.Event{Return: &wire.Return{Value: wire.Value{Any: "applied"}}})
		}, nil
	})
	defer wire.Answer(conn, handlers).Close()
	for event, err := range events {
		if must(t, err); strings.HasSuffix(event.Tag, "/ret/web") {
			if returned := event.Data.Dict().Get("return"); returned != "applied" {
				t.Errorf("the first states returned %s", value.Repr(returned))
			}
			return
		}
	}
	t.Error("the events ended")
}

func TestPendingKeys(t *testing.T) {
	h := start(t, "hub_max_pending", 2)
	first, second := stranger(t, h), stranger(t, h)
	wantError(t, knock(t, first, "a", ""), "waiting")
	wantError(t, knock(t, second, "a", ""), "another key")
	wantError(t, knock(t, second, "b", ""), "waiting")
	wantError(t, knock(t, second, "c", ""), "full")
	wantError(t, knock(t, second, "../c", ""), "not a host's ID")

	shown := h.keys.Get("a").Fingerprint
	must(t, knock(t, second, "a", issue(t, h, "a").Secret)) // a pending key cannot keep the rightful host out
	wantError(t, h.Decide(t.Context(), hubclient.Decision{ID: "a", Fingerprint: shown, State: hubclient.Rejected}), "left as it is")

	must(t, h.Decide(t.Context(), hubclient.Decision{ID: "b", State: hubclient.Rejected}))
	wantError(t, knock(t, second, "b", issue(t, h, "b").Secret), "rejected")
	if err := hubclient.Local(h.config).Decide(t.Context(), hubclient.Decision{ID: "z", State: hubclient.Accepted}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("accepting no key gave %v", err)
	}
}

func TestStrangersAreRationed(t *testing.T) {
	h := start(t)
	known, other := stranger(t, h), stranger(t, h)
	must(t, knock(t, known, "known", issue(t, h, "known").Secret))
	for n := 0; !strings.Contains(fmt.Sprint(knock(t, other, "new", "mistyped")), "too many"); n++ {
		if n > 20*addressBurst {
			t.Fatal("attempts are not limited")
		}
	}
	must(t, knock(t, known, "known", ""))
	must(t, knock(t, other, "new", issue(t, h, "new").Secret))
}

func TestHostsPortServesNothingElse(t *testing.T) {
	client := stranger(t, start(t))
	for path, want := range map[string]int{
		"GET /healthz": 200, "GET /agents/plan9-mips": 404, "GET /": 404, "GET /metrics": 404, "POST /login": 404, "POST " + hubclient.Prefix + "keys": 404,
	} {
		method, path, _ := strings.Cut(path, " ")
		request, err := http.NewRequest(method, client.URL+path, nil)
		must(t, err)
		response, err := client.HTTP.Do(request)
		must(t, err)
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("%s gave %d, want %d", path, response.StatusCode, want)
		}
	}
}

func TestStoreAcrossStarts(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("long", 30)) // for a socket's path
	must(t, os.Mkdir(dir, 0o700))
	h, err := startIn(t, dir)
	must(t, err)
	ticket, err := hubclient.Local(h.config).NewToken(t.Context(), hubclient.Grant{Host: "web"})
	must(t, err)
	_, err = startIn(t, dir)
	wantError(t, err, "already running")
	_, err = startIn(t, dir, "hub_dir", ".")
	wantError(t, err, "holds other files")
	h.Close()

	var stored strings.Builder
	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		stored.Write(data)
		return err
	}))
	if strings.Contains(stored.String(), ticket.Secret) || !strings.Contains(stored.String(), `"Host":"web"`) {
		t.Error("the token should be stored, without its secret")
	}

	_, err = startIn(t, dir, ownCertificate(t)...)
	wantError(t, err, "hosts pin another CA")
	h, err = startIn(t, dir)
	must(t, err)
	if h.CA != ticket.CA {
		t.Error("the CA changed")
	}
	must(t, knock(t, stranger(t, h), "web", ticket.Secret))
	format, err := store.OpenTable[int](t.Context(), h.Store, "format")
	must(t, err)
	must(t, format.Put(t.Context(), "version", store.FormatVersion+1))
	h.Close()
	_, err = startIn(t, dir)
	wantError(t, err, "format version 2")
}

// ownCertificate returns the options for a chain of another CA.
func ownCertificate(t *testing.T) []any {
	ca, err := pki.NewAuthority()
	must(t, err)
	certificate, err := ca.Issue(nil)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	must(t, err)
	path := filepath.Join(t.TempDir(), "hub.pem")
	must(t, os.WriteFile(path, fmt.Appendf(nil, "%s%s%s", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}),
		ca.Certificate, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})), 0o600))
	return []any{"hub_tls_cert", path, "hub_tls_key", path, "hub_tls_ca", path}
}

func TestOwnCertificate(t *testing.T) {
	h := start(t, ownCertificate(t)...)
	ticket := issue(t, h, "web")
	if strings.Contains(ticket.CA, "PRIVATE") {
		t.Fatal("hosts would be given the hub's key")
	}
	must(t, knock(t, stranger(t, h), "web", ticket.Secret))
}

func TestMalformedURLKeepsItsPassword(t *testing.T) {
	_, err := startIn(t, t.TempDir(), "nats_url", "nats://hub:hunter2%zz@127.0.0.1:0")
	if wantError(t, err, "not a list of URLs"); strings.Contains(fmt.Sprint(err), "hunter2") {
		t.Errorf("the error has the password: %v", err)
	}
}

func TestEvents(t *testing.T) {
	h := start(t)
	events, err := hubclient.Local(h.config).Events(t.Context())
	must(t, err)
	must(t, knock(t, stranger(t, h), "web", issue(t, h, "web").Secret))
	want := []string{
		"salt/auth {'id': 'web', 'act': 'accept', 'result': True}", "salt/presence/change {'new': ['web'], 'lost': []}",
		"salt/minion/web/start {'id': 'web'}", "salt/presence/change {'new': [], 'lost': ['web']}",
	}
	for event, err := range events {
		must(t, err)
		if got := event.Tag + " " + value.Repr(event.Data.Any); got != want[0] {
			t.Fatalf("got %s, want %s", got, want[0])
		}
		if want = want[1:]; len(want) == 0 {
			return
		}
	}
	t.Errorf("the events ended before %s", want)
}
