package sshclient

import (
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/sys/windows"
)

// dialAgent reaches a named pipe, such as that of Windows's own ssh-agent, or else a socket.
func dialAgent(socket string) (io.ReadWriteCloser, error) {
	if !strings.HasPrefix(strings.ToLower(filepath.ToSlash(socket)), "//./pipe/") {
		return net.Dial("unix", socket)
	}
	name, err := windows.UTF16PtrFromString(socket)
	if err != nil {
		return nil, err
	}
	// Whoever made the pipe may learn who this user is, but not act as them.
	const flags = windows.SECURITY_SQOS_PRESENT | windows.SECURITY_IDENTIFICATION | windows.FILE_FLAG_OVERLAPPED
	for deadline := time.Now().Add(2 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		pipe, err := windows.CreateFile(name, windows.GENERIC_READ|windows.GENERIC_WRITE, 0, nil, windows.OPEN_EXISTING, flags, 0)
		if err == nil {
			return os.NewFile(uintptr(pipe), socket), nil
		}
		if !errors.Is(err, windows.ERROR_PIPE_BUSY) || time.Now().After(deadline) {
			return nil, &fs.PathError{Op: "open", Path: socket, Err: err}
		}
	}
}

func (c *Client) forwardAgent() error {
	conn, err := dialAgent(c.server.AgentSocket)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // The pipe is only the default, and no agent is running.
	} else if err != nil {
		return err
	}
	go func() {
		<-c.closed
		_ = conn.Close()
	}()
	return agent.ForwardToAgent(c.ssh, agent.NewClient(conn))
}
