// Package winrm runs commands on Windows through WS-Management (DSP0226) and its remote shell (MS-WSMV), with their
// input and output as streams.
package winrm

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pinch/pinch/internal/control/transport/settings"
	"github.com/pinch/pinch/internal/control/transport/sshclient"
)

const (
	// usualEnvelope fits the default of every release of Windows. A host passes on nothing of a message until it has
	// all of it, so on a slow link a larger one would look like silence to the agent.
	usualEnvelope = 150 << 10
	// leastEnvelope is the least that WS-Management allows.
	leastEnvelope = 8 << 10
	// farewell bounds each step of cleaning up, on a link that may be cut.
	farewell = 5 * time.Second
)

// Client is a remote shell on one host. It is safe for concurrent use.
type Client struct {
	pool   *sshclient.Pool
	server *settings.WinRMServer
	tls    *tls.Config
	// envelope is the size of the largest message. It shrinks to what the server takes.
	envelope atomic.Int64
	// silent is set when a connection is given up as cut.
	silent atomic.Bool

	// closing ends with Close.
	closing context.Context
	shut    context.CancelFunc

	// turn is full from a command's start until it is freed on the host, and guards shell. MS-WSMV allows a shell
	// one Send at a time, and no new command until the last has been signalled.
	turn  chan struct{}
	shell string

	mutex sync.Mutex
	idle  []*link
}

// Dial logs in to a host and opens a shell there. The pool gives the way to it, which may lead through a bastion.
func Dial(ctx context.Context, pool *sshclient.Pool, server *settings.WinRMServer) (*Client, error) {
	if server.Password == "" {
		return nil, fmt.Errorf("WinRM needs the password of %s: set passwd, or run with --askpass", server.User)
	}
	c := &Client{pool: pool, server: server, turn: make(chan struct{}, 1)}
	c.envelope.Store(usualEnvelope)
	if server.HTTPS {
		var err error
		if c.tls, err = tlsConfig(server); err != nil {
			return nil, err
		}
	}
	began := time.Now()
	first, err := c.login(ctx, server.Timeout)
	if errors.Is(err, errOnlyBasic) {
		basic := *server
		basic.Auth, c.server = settings.Basic, &basic
		first, err = c.login(ctx, server.Timeout)
	}
	if err != nil {
		return nil, err
	}
	c.release(first)
	if err := c.openShell(ctx); err != nil {
		c.closeLinks()
		return nil, err
	}
	c.closing, c.shut = context.WithCancel(context.WithoutCancel(ctx))
	pool.Log.Debug("logged in", "server", server.User+"@"+server.URL(), "took", time.Since(began))
	return c, nil
}

// Close stops a command that does not end by itself, and deletes the shell.
func (c *Client) Close() error {
	c.shut()
	c.turn <- struct{}{}
	defer c.endTurn()
	defer c.closeLinks()
	if c.shell == "" {
		return nil
	}
	err := c.cleanUp(request{action: transferURI + "/Delete", shell: c.shell})
	c.shell = ""
	if err != nil {
		// The run is over, and the host drops an idle shell by itself.
		c.pool.Log.Debug("could not delete the remote shell", "server", c.server.Address(), "error", err)
	}
	return nil
}

func (c *Client) endTurn() { <-c.turn }

// openShell is not given up with its context at once, because a shell whose ID never arrives cannot be deleted.
func (c *Client) openShell(ctx context.Context) error {
	patient, cancel := lingering(ctx, time.Second)
	defer cancel()
	r, err := c.call(patient, request{
		action: transferURI + "/Create", timeout: min(c.stepTimeout(), operationTimeout),
		options: [][2]string{{"WINRS_NOPROFILE", "FALSE"}, {"WINRS_CODEPAGE", "65001"}},
		// A shell that a cut link leaves behind counts against the user's quota: by default, for two hours.
		body: `<rsp:Shell><rsp:InputStreams>stdin</rsp:InputStreams><rsp:OutputStreams>stdout stderr</rsp:OutputStreams>` +
			`<rsp:IdleTimeOut>PT180S</rsp:IdleTimeOut></rsp:Shell>`,
	})
	if _, refused := errors.AsType[*fault](err); refused && c.nextStep(err) == "" {
		// The service answers before Windows is ready to run anything, and while it shuts down.
		return sshclient.Transient{Cause: c.explain("open a shell", err)}
	} else if err != nil {
		return c.explain("open a shell", err)
	}
	if c.shell = cmp.Or(r.ShellID, r.Selector); c.shell == "" {
		return fmt.Errorf("%s did not name the shell that it opened", c.server.Address())
	}
	return nil
}

// lingering returns a context that ends a while after its parent, with the same cause.
func lingering(parent context.Context, delay time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	unbind := context.AfterFunc(parent, func() { time.AfterFunc(delay, func() { cancel(context.Cause(parent)) }) })
	return ctx, func() {
		unbind()
		cancel(nil)
	}
}

// explain puts a fault in context, with the next step.
func (c *Client) explain(wish string, err error) error {
	if _, refused := errors.AsType[*fault](err); !refused {
		return err
	}
	return fmt.Errorf("%s would not %s: %w%s", c.server.Address(), wish, err, c.nextStep(err))
}

// nextStep says what to do about a fault, if it is one that needs the operator.
func (c *Client) nextStep(err error) string {
	switch {
	case errors.Is(err, errDenied):
		return fmt.Sprintf("; %s must be an administrator there, and a local one other than Administrator needs "+
			"LocalAccountTokenFilterPolicy set to 1", c.server.User)
	case errors.Is(err, errQuota):
		return `; wait for other sessions to end, or raise the quota under WSMan:\localhost`
	case errors.Is(err, errNoShells):
		return `; turn on WSMan:\localhost\Shell\AllowRemoteShellAccess or the policy that sets it, or use SSH or a hub`
	}
	return ""
}

// cleanUp makes a request that does no harm if it is repeated, or if its subject has gone.
func (c *Client) cleanUp(r request) error {
	limit := farewell
	if c.silent.Load() {
		limit = time.Second
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	_, err := c.call(ctx, r)
	if errors.Is(err, errHungUp) {
		c.closeLinks()
		_, err = c.call(ctx, r)
	}
	if errors.Is(err, errGone) {
		return nil
	}
	return err
}

// call makes a request of a fixed size, in as small an envelope as the server wants.
func (c *Client) call(ctx context.Context, r request) (*response, error) {
	for {
		size := int(c.envelope.Load())
		response, err := c.try(ctx, r, size)
		if !errors.Is(err, errTooLarge) || !c.shrink(ctx, size) {
			return response, err
		}
	}
}

// shrink makes envelopes smaller than one that the server refused, and reports whether to try again.
func (c *Client) shrink(ctx context.Context, refused int) bool {
	size := max(refused/2, leastEnvelope)
	r, err := c.try(ctx, request{action: transferURI + "/Get", resource: configURI}, leastEnvelope)
	_, withheld := errors.AsType[*fault](err) // Only an administrator may read the configuration.
	switch {
	case err == nil && r.MaxEnvelopeKB > 0 && r.MaxEnvelopeKB < refused>>10:
		size = max(r.MaxEnvelopeKB<<10, leastEnvelope)
	case !c.server.HTTPS && !withheld:
		return false // Nothing signs the status of a reply on HTTP, so the server may have taken the message.
	}
	c.envelope.CompareAndSwap(int64(refused), int64(size))
	return size < refused
}

// try sends a request once.
func (c *Client) try(ctx context.Context, r request, size int) (*response, error) {
	l, err := c.acquire(ctx)
	if err != nil {
		return nil, err
	}
	defer c.release(l)
	patience := cmp.Or(r.timeout, operationTimeout) + c.silence()/2
	began := time.Now()
	reply, err := l.post(ctx, r.envelope(c.server.URL(), size), patience)
	if err != nil {
		c.silent.CompareAndSwap(false, time.Since(began) >= patience)
		return nil, err
	}
	var parsed response
	switch err := xml.Unmarshal(reply.body, &parsed); {
	case err == nil && parsed.Fault != nil:
		return nil, parsed.Fault
	case err != nil || reply.status != http.StatusOK:
		return nil, statusError(c.server, reply)
	}
	return &parsed, nil
}

// silence is how long a link may be quiet before it counts as cut.
func (c *Client) silence() time.Duration {
	return c.server.AliveInterval * time.Duration(c.server.AliveCount)
}

// stepTimeout bounds what follows the first login, whose own timeout may be the last seconds of a long wait.
func (c *Client) stepTimeout() time.Duration { return max(c.server.Timeout, c.silence()) }

// acquire returns a connection for one request. Waiting for output occupies one, so a command has two.
func (c *Client) acquire(ctx context.Context) (*link, error) {
	c.mutex.Lock()
	for len(c.idle) > 0 {
		l := c.idle[len(c.idle)-1]
		if c.idle = c.idle[:len(c.idle)-1]; l.usable() {
			c.mutex.Unlock()
			return l, nil
		}
		l.close()
	}
	c.mutex.Unlock()
	return c.login(ctx, c.stepTimeout())
}

func (c *Client) release(l *link) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.idle = append(c.idle, l)
}

func (c *Client) closeLinks() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, l := range c.idle {
		l.close()
	}
	c.idle = nil
}
