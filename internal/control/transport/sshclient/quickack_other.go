//go:build !linux

package sshclient

import "net"

func quickAck(net.Conn) func() {
	return func() {}
}
