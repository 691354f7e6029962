package transport

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"log/slog"
	"sync"

	"github.com/pinch/pinch/internal/control/transport/posix"
	"github.com/pinch/pinch/internal/control/transport/settings"
	"github.com/pinch/pinch/internal/lang/value"
)

// shellConn is the part of a Conn that is the same for every way of reaching a POSIX shell.
type shellConn struct {
	dialer   *Dialer
	settings *settings.Settings
	host     posix.Host
	// force has PreFlight apply only to the first thing that is done on a connection.
	force    sync.Once
	deferred bool
}

func (d *Dialer) newShellConn(s *settings.Settings, runner posix.Runner, log *slog.Logger) *shellConn {
	c := &shellConn{dialer: d, settings: s, host: posix.Host{
		Runner: runner, Terminal: s.TTY, Path: s.SetPath, Umask: (*uint32)(s.Umask), Timeout: s.Timeout.Duration, Log: log,
	}}
	// roster_defaults often turn sudo on for all, and a host where root logs in may not have it.
	alreadyRoot := s.Server != nil && s.Server.User == "root" && cmp.Or(s.SudoUser, "root") == "root"
	if s.Sudo && !alreadyRoot {
		c.host.Sudo = &posix.Sudo{User: s.SudoUser, Password: string(cmp.Or(s.SudoPassword, s.Password)), KeepAgent: s.ForwardAgent}
	}
	return c
}

func (c *shellConn) StartAgent(ctx context.Context) (io.ReadWriteCloser, error) {
	binaries, err := c.dialer.agents(ctx)
	if err != nil {
		return nil, err
	}
	agent := posix.Agent{Binaries: binaries, Dir: c.settings.ThinDir, Wipe: c.dialer.Wipe}
	if c.dialer.RandomDir {
		agent.Suffix, agent.Wipe = "."+rand.Text()[:8], true
	}
	return c.host.StartAgent(ctx, agent, c.takeBootstrap())
}

// Shell bootstraps only on request: with no agent left behind, every contact would be the first.
func (c *shellConn) Shell(ctx context.Context, command string) (ShellResult, error) {
	if bootstrap := c.takeBootstrap(); bootstrap.Forced && !bootstrap.Deferred {
		if err := c.host.Bootstrap(ctx, bootstrap); err != nil {
			return ShellResult{}, err
		}
	}
	return c.host.Shell(ctx, command)
}

func (c *shellConn) DeferBootstrap() { c.deferred = true }

func (c *shellConn) takeBootstrap() posix.Bootstrap {
	bootstrap := c.bootstrap()
	c.force.Do(func() { bootstrap.Forced = c.dialer.PreFlight })
	return bootstrap
}

func (c *shellConn) bootstrap() posix.Bootstrap {
	s, path := c.settings, c.dialer.resolver.Path
	bootstrap := posix.Bootstrap{
		Before: s.PreflightCommands, Script: path(s.PreFlight), Args: s.PreFlightArgs, After: s.InlineScript,
		Deferred: c.deferred,
	}
	for local, remote := range s.FileMap.All() {
		bootstrap.Files = append(bootstrap.Files, posix.Copy{Local: path(value.Str(local)), Remote: value.Str(remote)})
	}
	return bootstrap
}
