package transport

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/pinch/pinch/internal/control/transport/posix"
	"github.com/pinch/pinch/internal/control/transport/settings"
	"github.com/pinch/pinch/internal/control/transport/sshclient"
	"github.com/pinch/pinch/internal/control/transport/windows"
)

type sshConn struct {
	*shellConn
	client *sshclient.Client
}

func (d *Dialer) connectSSH(ctx context.Context, s *settings.Settings, log *slog.Logger) (Conn, error) {
	client, err := d.pool.Dial(ctx, s.Server)
	if err != nil {
		return nil, err
	}
	conn, err := d.prepareSSH(ctx, client, s, log)
	if err != nil {
		_ = client.Close()
		return nil, err
	}
	return conn, nil
}

func (d *Dialer) prepareSSH(ctx context.Context, client *sshclient.Client, s *settings.Settings, log *slog.Logger) (*sshConn, error) {
	runner, err := client.Runner(sshclient.Session{Terminal: s.TTY, ForwardAgent: s.ForwardAgent})
	if err != nil {
		return nil, err
	}
	conn := &sshConn{shellConn: d.newShellConn(s, runner, log), client: client}
	conn.posix.Near = client.Near && !s.TTY        // A terminal is slow on any network.
	conn.windows.Runner = runner.WithoutTerminal() // Windows's terminal redraws a screen, and cannot carry bytes.
	if conn.guessed = s.ShellType == ""; conn.guessed {
		conn.onWindows.Store(client.SaysWindows())
	}
	if d.KeyDeploy {
		if err := conn.deployKey(ctx); err != nil {
			return nil, fmt.Errorf("deploying the key: %w", err)
		}
	}
	for _, forward := range s.Forwards {
		if err := client.Forward(forward); err != nil {
			return nil, err
		}
	}
	return conn, nil
}

// authorize adds $key to authorized_keys unless it is there, even if the last line has no line break.
const authorize = `
umask 077
cd && mkdir -p .ssh && touch .ssh/authorized_keys || exit
grep -v '^[[:space:]]*#' .ssh/authorized_keys | grep -F "$key" >/dev/null && exit
{ [ -z "$(tail -c 1 .ssh/authorized_keys)" ] || echo; echo "$key pinch"; } >>.ssh/authorized_keys || exit
if command -v restorecon >/dev/null; then restorecon -F .ssh .ssh/authorized_keys || true; fi
`

func (c *sshConn) deployKey(ctx context.Context) error {
	key, err := c.dialer.pool.KeyToDeploy(c.settings.Server, c.dialer.resolver.Path(c.dialer.DefaultKey))
	if err != nil || key == c.client.Key {
		return err
	}
	return c.use(func(host shellHost) error {
		if onWindows, ok := host.(*windows.Host); ok {
			return onWindows.Authorize(ctx, key)
		}
		return c.asLogin().Run(ctx, "key="+posix.Quote(key)+authorize)
	})
}

func (c *sshConn) Login() Login {
	return Login{User: c.settings.Server.User, Key: c.client.Key, Held: c.client.Held()}
}

func (c *sshConn) Close() error {
	return c.client.Close()
}
