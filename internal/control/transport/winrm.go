package transport

import (
	"context"
	"log/slog"

	"github.com/pinch/pinch/internal/control/transport/settings"
	"github.com/pinch/pinch/internal/control/transport/winrm"
)

type winRMConn struct {
	*shellConn
	client *winrm.Client
}

func (d *Dialer) connectWinRM(ctx context.Context, s *settings.Settings, log *slog.Logger) (Conn, error) {
	client, err := winrm.Dial(ctx, &d.pool, s.Listener)
	if err != nil {
		return nil, err
	}
	return winRMConn{d.newWindowsConn(s, client, log), client}, nil
}

func (c winRMConn) Login() Login { return Login{User: c.settings.Listener.User} }
func (c winRMConn) Close() error { return c.client.Close() }
