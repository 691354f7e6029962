package sshclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/pinch/pinch/internal/control/transport/remote"
	"github.com/pinch/pinch/internal/control/transport/settings"
)

// Client is a connection on which a user has logged in.
type Client struct {
	// Key is the public key that logged in, as in authorized_keys, or "" if none did.
	Key string
	// Near says that the server is on the local network.
	Near bool

	pool   *Pool
	server *settings.Endpoint
	ssh    *ssh.Client
	closed chan struct{}
	// silent is set when the link is given up as cut.
	silent atomic.Bool

	opening    sync.Mutex
	hadSession atomic.Bool
}

func newClient(pool *Pool, server *settings.Endpoint, link *link, client *ssh.Client, auth *authenticator, near bool) *Client {
	c := &Client{Key: auth.acceptedKey(), Near: near, pool: pool, server: server, ssh: client, closed: make(chan struct{})}
	go func() {
		_ = client.Wait()
		close(c.closed)
	}()
	go c.keepAlive(link)
	return c
}

// keepAlive prods a quiet server, and closes the connection if it stays quiet.
func (c *Client) keepAlive(link *link) {
	ticker := time.NewTicker(c.server.AliveInterval)
	defer ticker.Stop()
	for quiet := 0; ; {
		select {
		case <-c.closed:
			return
		case <-ticker.C:
		}
		if quiet++; link.heard.Swap(false) {
			quiet = 0
		}
		if quiet >= c.server.AliveCount {
			c.silent.Store(true)
			_ = c.ssh.Close()
			return
		}
		// Any answer will do, a refusal too. On a cut link this waits until the connection is closed.
		go func() { _, _, _ = c.ssh.SendRequest("keepalive@openssh.com", true, nil) }()
	}
}

// Close ends the connection.
func (c *Client) Close() error {
	if err := c.ssh.Close(); err != nil && !errors.Is(err, net.ErrClosed) && !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (c *Client) isClosed() bool {
	select {
	case <-c.closed:
		return true
	default:
		return false
	}
}

// lost describes the end of the connection.
func (c *Client) lost() error {
	if c.silent.Load() {
		silence := c.server.AliveInterval * time.Duration(c.server.AliveCount)
		return fmt.Errorf("%s stopped answering: nothing came from it for %s", c.server.Address(), silence)
	}
	return fmt.Errorf("%s closed the connection", c.server.Address())
}

// SaysWindows reports whether the server's greeting is that of OpenSSH for Windows.
func (c *Client) SaysWindows() bool {
	return bytes.Contains(c.ssh.ServerVersion(), []byte("_for_Windows"))
}

// Held returns the public keys that could be offered to the server, as in authorized_keys.
func (c *Client) Held() []string {
	chosen, others, _, _ := c.pool.keys.identities(c.server.Credentials)
	var keys []string
	for _, id := range append(chosen, others...) {
		if line := authorizedKey(id.public); !slices.Contains(keys, line) {
			keys = append(keys, line)
		}
	}
	return keys
}

// Session says what each command on a connection gets.
type Session struct {
	Terminal, ForwardAgent bool
}

// Runner returns a way to start commands. Only one on a connection may forward the agent.
func (c *Client) Runner(session Session) (Runner, error) {
	if session.ForwardAgent {
		if err := c.forwardAgent(); err != nil {
			return Runner{}, fmt.Errorf("forwarding ssh-agent: %w", err)
		}
	}
	return Runner{c, session}, nil
}

// Runner starts commands on a connection.
type Runner struct {
	client  *Client
	session Session
}

// WithoutTerminal returns a Runner whose commands get no terminal.
func (r Runner) WithoutTerminal() Runner {
	r.session.Terminal = false
	return r
}

// Start implements remote.Runner. The library's requests cannot be given up on, except by closing the connection.
func (r Runner) Start(ctx context.Context, line string, stdout, stderr io.Writer) (remote.Process, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	timeout := r.client.server.Timeout
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the host did not start a session within %s", timeout))
	defer cancel()
	unbind := context.AfterFunc(ctx, func() { _ = r.client.Close() })
	process, err := r.client.start(line, r.session, stdout, stderr)
	if !unbind() {
		return nil, context.Cause(ctx)
	}
	return process, err
}

func (c *Client) start(line string, wanted Session, stdout, stderr io.Writer) (remote.Process, error) {
	session, err := c.openSession()
	if err != nil {
		return nil, err
	}
	session.Stdout, session.Stderr = stdout, stderr
	stdin, err := session.StdinPipe()
	if err == nil && wanted.ForwardAgent && agent.RequestAgentForwarding(session) != nil {
		c.pool.Log.Warn("the host does not allow forwarding ssh-agent", "server", c.server.String())
	}
	if err == nil && wanted.Terminal {
		err = session.RequestPty("dumb", 24, 80, ssh.TerminalModes{ssh.ECHO: 0})
	}
	if err == nil {
		err = session.Start(line)
	}
	if err != nil {
		_ = session.Close()
		return nil, fmt.Errorf("the host refused a command or its terminal: %w", err)
	}
	return &process{WriteCloser: stdin, client: c, session: session}, nil
}

func (c *Client) openSession() (*ssh.Session, error) {
	// One at a time, so that a refusal for being full comes after hadSession is set.
	c.opening.Lock()
	defer c.opening.Unlock()
	session, err := c.ssh.NewSession()
	if _, refused := errors.AsType[*ssh.OpenChannelError](err); refused {
		return nil, fmt.Errorf("%s refused a session: %w", c.server.Address(), err)
	}
	if err != nil {
		return nil, c.lost()
	}
	c.hadSession.Store(true)
	return session, nil
}

// process is a command running over SSH.
type process struct {
	io.WriteCloser
	client  *Client
	session *ssh.Session
}

func (p *process) Wait() (int, error) {
	err := p.session.Wait()
	if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
		return exit.ExitStatus(), nil
	}
	if err != nil {
		return 0, p.client.lost()
	}
	return 0, nil
}

func (p *process) Hangup()    { _ = p.session.Close() }
func (p *process) Terminate() { _ = p.session.Signal(ssh.SIGTERM) }
