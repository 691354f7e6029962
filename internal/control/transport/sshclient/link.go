package sshclient

import (
	"net"
	"sync/atomic"
)

// link is the connection under an SSH session.
type link struct {
	net.Conn
	beforeRead func()
	// heard is set by each read, and ended by a read or write that fails.
	heard, ended atomic.Bool
}

func newLink(conn net.Conn) *link {
	return &link{Conn: conn, beforeRead: quickAck(conn)}
}

func (l *link) Read(p []byte) (int, error) {
	l.beforeRead()
	n, err := l.Conn.Read(p)
	l.heard.Store(true)
	if err != nil {
		l.ended.Store(true)
	}
	return n, err
}

func (l *link) Write(p []byte) (int, error) {
	n, err := l.Conn.Write(p)
	if err != nil {
		l.ended.Store(true)
	}
	return n, err
}

// complaint returns what a proxy command had to say about its failure, if the link is one.
func (l *link) complaint() string {
	if proxy, ok := l.Conn.(*proxyConn); ok {
		return proxy.complaint()
	}
	return ""
}
