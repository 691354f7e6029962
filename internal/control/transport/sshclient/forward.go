package sshclient

import (
	"context"
	"fmt"
	"io"
	"net"

	"github.com/pinch/pinch/internal/control/transport/settings"
)

// Forward has the server listen on a port for as long as the connection lasts.
func (c *Client) Forward(forward settings.Forward) error {
	listener, err := c.ssh.Listen("tcp", forward.Remote)
	if err != nil {
		return fmt.Errorf("the host would not listen on %s for a remote port forward; is the port in use, or forwarding forbidden?", forward.Remote)
	}
	go func() {
		for {
			remote, err := listener.Accept()
			if err != nil {
				return
			}
			go c.relay(remote, forward.Local)
		}
	}()
	return nil
}

func (c *Client) relay(remote net.Conn, address string) {
	defer remote.Close()
	ctx, cancel := context.WithTimeout(context.Background(), c.server.Timeout)
	defer cancel()
	local, err := c.pool.DialContext(ctx, "tcp", address)
	if err != nil {
		c.pool.Log.Warn("a remote port forward failed", "server", c.server.String(), "error", err)
		return
	}
	defer local.Close()
	finished := make(chan struct{}, 2)
	pour := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		if half, ok := to.(interface{ CloseWrite() error }); ok {
			_ = half.CloseWrite()
		}
		finished <- struct{}{}
	}
	go pour(local, remote)
	go pour(remote, local)
	for range 2 {
		select {
		case <-finished:
		case <-c.closed:
		}
	}
}
