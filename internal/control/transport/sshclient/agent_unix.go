//go:build unix

package sshclient

import (
	"io"
	"net"

	"golang.org/x/crypto/ssh/agent"
)

func dialAgent(socket string) (io.ReadWriteCloser, error) { return net.Dial("unix", socket) }

func (c *Client) forwardAgent() error { return agent.ForwardToRemote(c.ssh, c.server.AgentSocket) }
