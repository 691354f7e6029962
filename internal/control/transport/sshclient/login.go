package sshclient

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/pinch/pinch/internal/control/transport/remote"
	"github.com/pinch/pinch/internal/control/transport/settings"
)

// A server is on the local network if it connects and logs in within these times. Behind a forwarded port, only the second tells.
const (
	nearConnect = 3 * time.Millisecond
	nearLogin   = 150 * time.Millisecond
)

// attempt is one try at logging in.
type attempt struct {
	pool   *Pool
	server *settings.Endpoint
	// clock runs out at the server's timeout. It stops while the user is being asked something.
	clock *time.Timer
	// greeted is set once the server has shown a host key, and hostKeyErr if that was refused.
	greeted    bool
	hostKeyErr error
}

func (p *Pool) login(ctx context.Context, server *settings.Endpoint) (*Client, error) {
	a := &attempt{pool: p, server: server}
	config, auth, err := a.configure()
	if err != nil {
		return nil, err
	}
	open, err := p.opener(ctx, server)
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	a.clock = time.AfterFunc(server.Timeout, func() {
		cancel(Transient{fmt.Errorf("%s did not answer within %s", server.Address(), server.Timeout.Round(time.Millisecond))})
	})
	defer a.clock.Stop()
	began := time.Now()
	conn, err := a.reach(ctx, open)
	if err != nil {
		return nil, err
	}
	_, direct := conn.(*net.TCPConn)
	near := direct && time.Since(began) < nearConnect

	link := newLink(conn)
	unbind := context.AfterFunc(ctx, func() { _ = link.Close() })
	secured, channels, requests, err := ssh.NewClientConn(link, server.Address(), config)
	if !unbind() {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, a.explain(err, auth, link)
	}
	near = near && time.Since(began) < nearLogin
	p.Log.Debug("logged in", "server", server.String(), "took", time.Since(began))
	return newClient(p, server, link, ssh.NewClient(secured, channels, requests), auth, near), nil
}

// reach connects to the server. TCP tries a silent address ever more seldom, so one that is booting gets short attempts.
func (a *attempt) reach(ctx context.Context, open func(context.Context) (net.Conn, error)) (net.Conn, error) {
	if a.server.Booting {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, 8*time.Second, Transient{fmt.Errorf("%s did not answer", a.server.Address())})
		defer cancel()
	}
	conn, err := open(ctx)
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return conn, err
}

func (a *attempt) configure() (*ssh.ClientConfig, *authenticator, error) {
	auth, err := a.authenticator()
	if err != nil {
		return nil, nil, err
	}
	verify, preferred, err := a.hostKeyCheck()
	if err != nil {
		return nil, nil, err
	}
	config := &ssh.ClientConfig{
		User:          a.server.User,
		ClientVersion: "SSH-2.0-Pinch",
		AuthCallback:  auth.next,
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			err := verify(key)
			if !a.greeted {
				a.greeted, a.hostKeyErr = true, err
			}
			return err
		},
	}
	return config, auth, chooseAlgorithms(config, a.server, preferred)
}

func (a *attempt) canAsk() bool {
	return a.pool.Ask != nil && !a.server.Batch
}

// offClock does something that may wait for the user, one at a time across all hosts.
func (a *attempt) offClock(do func()) {
	if a.clock.Stop() {
		defer a.clock.Reset(a.server.Timeout)
	}
	a.pool.asking.Lock()
	defer a.pool.asking.Unlock()
	do()
}

// explain turns a failed handshake into its cause.
func (a *attempt) explain(err error, auth *authenticator, link *link) error {
	address := a.server.Address()
	if mismatch, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok {
		return fmt.Errorf("%s offers no %s that is enabled here, only %s; ssh_options can enable older ones",
			address, mismatch.What, remote.Excerpt(fmt.Sprint(mismatch.RequestedAlgorithms)))
	}
	complaint := link.complaint()
	switch {
	case a.hostKeyErr != nil:
		return a.hostKeyErr
	case auth.started:
		return auth.explain(err)
	case complaint != "":
		return Transient{fmt.Errorf("the proxy command for %s failed: %s", address, complaint)}
	case !a.greeted && link.ended.Load():
		return Transient{fmt.Errorf("%s %w; is it an SSH server, and does it allow this machine?", address, errDropped)}
	}
	return Transient{fmt.Errorf("could not start SSH with %s: %s", address, remote.Excerpt(err.Error()))}
}
