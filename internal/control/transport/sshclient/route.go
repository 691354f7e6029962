package sshclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/pinch/pinch/internal/control/transport/remote"
	"github.com/pinch/pinch/internal/control/transport/settings"
	"github.com/pinch/pinch/internal/control/transport/subprocess"
)

// opener returns a function that connects to a server. It logs in to any bastion first, which has its own timeout.
func (p *Pool) opener(ctx context.Context, server *settings.Endpoint) (func(context.Context) (net.Conn, error), error) {
	switch {
	case server.ProxyCommand != "":
		return func(context.Context) (net.Conn, error) {
			return startProxy(func(stdout, stderr io.Writer) (remote.Process, error) {
				return subprocess.Start(subprocess.ShellCommand(server.ProxyCommand), p.Dir, stdout, stderr)
			})
		}, nil
	case server.Via == nil:
		return func(ctx context.Context) (net.Conn, error) { return p.dialDirect(ctx, server) }, nil
	}
	shared := p.bastionFor(server.Via)
	via, err := shared.connect(ctx, nil)
	if err != nil {
		return nil, err
	}
	if server.ViaCommand != "" {
		return func(ctx context.Context) (net.Conn, error) { return shared.runProxy(ctx, via, server.ViaCommand) }, nil
	}
	return func(ctx context.Context) (net.Conn, error) { return via.forwardTo(ctx, server.Address()) }, nil
}

// Opener returns a function that connects to a server of any protocol, by the way that one of SSH's would be reached.
// It logs in to any bastion first.
func (p *Pool) Opener(ctx context.Context, server *settings.Endpoint) (func(context.Context) (net.Conn, error), error) {
	open, err := p.opener(ctx, server)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (net.Conn, error) { return (&attempt{server: server}).reach(ctx, open) }, nil
}

func (p *Pool) dialDirect(ctx context.Context, server *settings.Endpoint) (net.Conn, error) {
	conn, err := p.DialContext(ctx, server.Network, server.Address())
	if err == nil {
		return conn, nil
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		err = failure.Err
	}
	if failure, ok := errors.AsType[*os.SyscallError](err); ok {
		err = failure.Err
	}
	return nil, Transient{fmt.Errorf("could not connect to %s: %w", server.Address(), err)}
}

func (c *Client) forwardTo(ctx context.Context, address string) (net.Conn, error) {
	conn, err := c.ssh.DialContext(ctx, "tcp", address)
	refusal, refused := errors.AsType[*ssh.OpenChannelError](err)
	switch {
	case err == nil:
		ours, theirs := net.Pipe()
		go pump(theirs, conn)
		go pump(conn, theirs)
		return ours, nil
	case !refused:
		return nil, Transient{fmt.Errorf("the bastion: %w", c.lost())}
	case refusal.Reason == ssh.Prohibited:
		return nil, fmt.Errorf("the bastion %s forbids forwarding to %s; ssh_gateway with ssh_gateway_command needs none",
			c.server.Address(), address)
	}
	return nil, Transient{fmt.Errorf("the bastion %s could not connect to %s: %s",
		c.server.Address(), address, remote.Excerpt(refusal.Message))}
}

// pump copies until either side ends, and then closes the target. A channel of a bastion's goes through a pipe this way
// because closing the channel itself ends no Read or Write until the bastion agrees.
func pump(to io.WriteCloser, from io.Reader) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}

// proxyConn is a connection made of a command's input and output.
type proxyConn struct {
	net.Conn
	process remote.Process
	stderr  *remote.Capture
	done    chan struct{}
}

func startProxy(start func(stdout, stderr io.Writer) (remote.Process, error)) (net.Conn, error) {
	ours, theirs := net.Pipe()
	proxy := &proxyConn{Conn: ours, stderr: remote.NewCapture(), done: make(chan struct{})}
	var err error
	if proxy.process, err = start(theirs, proxy.stderr); err != nil {
		return nil, err
	}
	go pump(proxy.process, theirs)
	go func() {
		if status, err := proxy.process.Wait(); err == nil && status != 0 {
			fmt.Fprintf(proxy.stderr, "(exit status %d)", status)
		}
		close(proxy.done)
		_ = theirs.Close()
	}()
	return proxy, nil
}

func (c *proxyConn) Close() error {
	defer c.process.Hangup()
	return c.Conn.Close()
}

func (c *proxyConn) complaint() string {
	select {
	case <-c.done:
	case <-time.After(time.Second):
	}
	return remote.Excerpt(c.stderr.String())
}
