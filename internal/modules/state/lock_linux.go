package state

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode"
)

// socketLock is a socket in the abstract namespace, which tells each caller about its holder.
type socketLock struct {
	net.Listener
	answering sync.WaitGroup
}

func tryLock(name, about string) (io.Closer, error) {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: "@" + name})
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, errLocked
	} else if err != nil {
		return nil, err
	}
	lock := &socketLock{Listener: listener}
	lock.answering.Go(func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = io.WriteString(caller, about) // the caller may have gone
			_ = caller.Close()
		}
	})
	return lock, nil
}

func (l *socketLock) Close() error {
	defer l.answering.Wait()
	return l.Listener.Close()
}

func dialLock(ctx context.Context, name string) (net.Conn, error) {
	return (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "unix", "@"+name)
}

func isLocked(ctx context.Context, name string) bool {
	conn, err := dialLock(ctx, name)
	if err == nil {
		_ = conn.Close()
	}
	return !errors.Is(err, syscall.ECONNREFUSED)
}

// holderOf returns what it can learn of the holder, to end a sentence with.
// The process and the user come from the kernel, and the rest is the holder's own word.
func holderOf(ctx context.Context, name string) (holder string) {
	conn, err := dialLock(ctx, name)
	if err != nil {
		return ""
	}
	defer conn.Close()
	if raw, err := conn.(*net.UnixConn).SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			if peer, err := syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil {
				holder = fmt.Sprintf(": PID %d of user %d", peer.Pid, peer.Uid)
			}
		})
	}
	_ = conn.SetReadDeadline(time.Now().Add(time.Second))
	about, _ := io.ReadAll(io.LimitReader(conn, 200))
	words := strings.FieldsFunc(string(about), func(r rune) bool { return !unicode.IsPrint(r) })
	return strings.Join(append([]string{holder}, words...), ", ")
}
