package hub

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pinch/pinch/internal/control/agents"
	"github.com/pinch/pinch/internal/wire/dial"
)

// stalledClient reads nothing, so a write to it lasts until its deadline.
type stalledClient struct {
	http.ResponseWriter
	deadline time.Time
	writing  *atomic.Int64
}

func (c *stalledClient) SetWriteDeadline(deadline time.Time) error {
	c.deadline = deadline
	return nil
}

func (c *stalledClient) Write([]byte) (int, error) {
	c.writing.Add(1)
	defer c.writing.Add(-1)
	time.Sleep(time.Until(c.deadline))
	return 0, os.ErrDeadlineExceeded
}

func TestSlowStrangersHoldUpNobodyElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		program := strings.Repeat("x", 3*downloadPiece+1)
		agent := agents.Binary{Platform: "linux/amd64", Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(program)), nil }}
		const enrolledHost = "192.0.2.200:1"
		d := newDownloads(
			func(context.Context) ([]agents.Binary, error) { return []agents.Binary{agent}, nil }, slog.New(slog.DiscardHandler),
			func(r *http.Request) bool { return r.RemoteAddr == enrolledHost },
		)
		get := func(w http.ResponseWriter, from string) {
			r := httptest.NewRequest(http.MethodGet, "/", nil)
			r.RemoteAddr = from
			r.SetPathValue("platform", "linux-amd64")
			d.ServeHTTP(w, r)
		}
		var stalled atomic.Int64
		stall := func(format string, want int64) {
			for n := range 2 * maxDownloads {
				go get(&stalledClient{ResponseWriter: httptest.NewRecorder(), writing: &stalled}, fmt.Sprintf(format, n))
			}
			if synctest.Wait(); stalled.Load() != want {
				t.Errorf("%d downloads are under way, want %d", stalled.Load(), want)
			}
		}
		waits := func(from string, atMost time.Duration) {
			began, w := time.Now(), httptest.NewRecorder()
			if get(w, from); time.Since(began) > atMost || w.Body.String() != program {
				t.Errorf("%s got %d bytes after %s", from, w.Body.Len(), time.Since(began))
			}
		}
		stall("192.0.2.1:%d", downloadsPerAddress)
		stall("[2001:db8::%d]:1", 2*downloadsPerAddress)
		waits("192.0.2.2:1", 0)
		stall("198.51.100.%d:1", maxDownloads)
		waits(enrolledHost, 0)
		waits("192.0.2.2:1", 2*stallTimeout)
		time.Sleep(time.Hour)
		if synctest.Wait(); len(d.byNetwork) > 0 {
			t.Errorf("%d addresses are remembered", len(d.byNetwork))
		}
	})
}

func TestOnlyAnAcceptedKeyDownloadsAsEnrolled(t *testing.T) {
	h := start(t)
	accepted, pending := stranger(t, h), stranger(t, h)
	must(t, knock(t, accepted, "web", issue(t, h, "web").Secret))
	wantError(t, knock(t, pending, "db", ""), "waiting")
	for _, client := range []*dial.Client{accepted, pending, stranger(t, h)} {
		shown := client.HTTP.Transport.(*http.Transport).TLSClientConfig.Certificates[0].Leaf
		if got := h.showsAcceptedKey(&http.Request{TLS: &tls.ConnectionState{PeerCertificates: []*x509.Certificate{shown}}}); got != (client == accepted) {
			t.Errorf("got %t for the key %s", got, dial.Fingerprint(shown))
		}
	}
	if h.showsAcceptedKey(&http.Request{TLS: &tls.ConnectionState{}}) {
		t.Error("no key passed for an accepted one")
	}
}
