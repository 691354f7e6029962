package hub

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pinch/pinch/internal/control/agents"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/wire/dial"
)

const (
	// maxDownloads is for enrolled hosts, and as many again for strangers.
	maxDownloads        = 32
	downloadsPerAddress = 4
	downloadTimeout     = 10 * time.Minute
	// A client that takes longer than stallTimeout over one piece is cut off.
	downloadPiece = 256 << 10
	stallTimeout  = 30 * time.Second
)

// slots bounds how many do something at once.
type slots chan struct{}

func (s slots) during(ctx context.Context, do func()) {
	select {
	case s <- struct{}{}:
		defer func() { <-s }()
		do()
	case <-ctx.Done():
	}
}

// downloads serves the agents, which hold no secret, to anyone. Strangers cannot keep an enrolled host waiting,
// and one address cannot keep the other strangers waiting.
type downloads struct {
	agents              agents.Source
	log                 *slog.Logger
	isEnrolled          func(*http.Request) bool
	enrolled, strangers slots

	mutex     sync.Mutex
	byNetwork map[netip.Prefix]*share
}

// share is the slots of one address, for as long as it has requests.
type share struct {
	slots
	requests int
}

func newDownloads(source agents.Source, log *slog.Logger, isEnrolled func(*http.Request) bool) *downloads {
	return &downloads{
		agents: source, log: log, isEnrolled: isEnrolled,
		enrolled: make(slots, maxDownloads), strangers: make(slots, maxDownloads), byNetwork: map[netip.Prefix]*share{},
	}
}

// showsAcceptedKey reports whether a request comes from an enrolled host.
func (h *Hub) showsAcceptedKey(r *http.Request) bool {
	if r.TLS == nil || len(r.TLS.PeerCertificates) == 0 {
		return false
	}
	fingerprint := dial.Fingerprint(r.TLS.PeerCertificates[0])
	for _, key := range h.keys.All() {
		if key.Fingerprint == fingerprint && key.State == hubclient.Accepted {
			return true
		}
	}
	return false
}

func (d *downloads) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx := r.Context()
	binaries, err := d.agents(ctx)
	if err != nil {
		d.unreadable(w, err)
		return
	}
	platform := strings.Replace(r.PathValue("platform"), "-", "/", 1)
	i := slices.IndexFunc(binaries, func(b agents.Binary) bool { return b.Platform == platform })
	if i < 0 {
		http.Error(w, "the hub has no agent for that platform; a release has one for every supported platform, and so has its agent repository", http.StatusNotFound)
		return
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{}) // which would end the wait for a slot
	send := func() { d.send(w, binaries[i]) }
	if d.isEnrolled(r) {
		d.enrolled.during(ctx, send)
		return
	}
	own, done := d.shareOf(r.RemoteAddr)
	defer done()
	own.during(ctx, func() { d.strangers.during(ctx, send) })
}

// shareOf takes a whole /64 for one address, since one IPv6 machine has them all.
func (d *downloads) shareOf(remote string) (_ slots, done func()) {
	address, _ := netip.ParseAddrPort(remote)
	ip := address.Addr().Unmap()
	network, _ := ip.Prefix(min(ip.BitLen(), 64))
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.byNetwork[network] == nil {
		d.byNetwork[network] = &share{slots: make(slots, downloadsPerAddress)}
	}
	own := d.byNetwork[network]
	own.requests++
	return own.slots, func() {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		if own.requests--; own.requests == 0 {
			delete(d.byNetwork, network)
		}
	}
}

func (d *downloads) send(w http.ResponseWriter, agent agents.Binary) {
	program, err := agent.Open()
	if err != nil {
		d.unreadable(w, err)
		return
	}
	defer program.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.FormatInt(agent.Size, 10))
	w.Header().Set(dial.DigestHeader, agent.SHA256)
	for began := time.Now(); err == nil && time.Since(began) < downloadTimeout; { // after an error, the host sees that it is short
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(stallTimeout))
		_, err = io.CopyN(w, program, downloadPiece)
	}
}

// unreadable keeps the cause, which names the hub's folders and servers, from whoever asked.
func (d *downloads) unreadable(w http.ResponseWriter, cause error) {
	d.log.Error("a host could not be given its agent: " + cause.Error())
	http.Error(w, "the hub cannot read its agent; the hub's log says why", http.StatusInternalServerError)
}
