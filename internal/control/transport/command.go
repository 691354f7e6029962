package transport

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"runtime"
	"slices"

	"github.com/pinch/pinch/internal/agent"
	"github.com/pinch/pinch/internal/control/transport/remote"
	"github.com/pinch/pinch/internal/control/transport/settings"
	"github.com/pinch/pinch/internal/control/transport/sshclient"
	"github.com/pinch/pinch/internal/control/transport/subprocess"
)

// commandConn reaches a host through a wrapper, or this machine through none. It holds nothing open.
type commandConn struct{ *shellConn }

func (d *Dialer) connectCommand(ctx context.Context, s *settings.Settings, log *slog.Logger) (Conn, error) {
	conn := commandConn{d.newShellConn(s, wrapper{argv: s.Command, dir: d.Dir}, log)}
	conn.posix.Indirect, conn.posix.Near = true, s.Type == settings.Local
	if s.Type == settings.Local && runtime.GOOS == "windows" {
		conn.windows.Runner = wrapper{argv: []string{"cmd", "/d", "/c"}, dir: d.Dir}
		conn.onWindows.Store(true)
	}
	if s.Timeout.Retry {
		// Only running something shows whether the host is up.
		if err := conn.probe(ctx); err != nil {
			return nil, sshclient.Transient{Cause: err}
		}
	}
	return conn, nil
}

func (c commandConn) StartAgent(ctx context.Context) (io.ReadWriteCloser, error) {
	// An agent in this process would share its user, PATH and umask.
	s := c.settings
	if s.Type != settings.Local || s.Sudo || s.SetPath != "" || s.Umask != nil || !c.bootstrap().Empty() {
		return c.shellConn.StartAgent(ctx)
	}
	ours, theirs := net.Pipe()
	go func() {
		defer theirs.Close()
		if err := agent.Serve(context.WithoutCancel(ctx), theirs, agent.Options{}); err != nil {
			c.posix.Log.Debug("the agent stopped", "error", err)
		}
	}()
	return ours, nil
}

func (commandConn) Login() Login { return Login{} }
func (commandConn) Close() error { return nil }

// wrapper is a command that runs its last argument on a host.
type wrapper struct {
	argv []string
	dir  string
}

// Start implements remote.Runner. The command line is one word, or words that need no quotes.
func (w wrapper) Start(_ context.Context, program string, stdout, stderr io.Writer) (remote.Process, error) {
	process, err := subprocess.Start(append(slices.Clone(w.argv), program), w.dir, stdout, stderr)
	if err != nil {
		return nil, fmt.Errorf("running the host's command: %w", err)
	}
	return process, nil
}
