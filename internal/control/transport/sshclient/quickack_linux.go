package sshclient

import (
	"net"

	"golang.org/x/sys/unix"
)

// quickAck returns a function to call before each read. sshd holds a small packet back until its last is acknowledged,
// and Linux delays acknowledgements by 40 ms unless it is told, again and again, not to.
func quickAck(conn net.Conn) func() {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return func() {}
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return func() {}
	}
	set := func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1) }
	return func() { _ = raw.Control(set) }
}
