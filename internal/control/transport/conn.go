package transport

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/pinch/pinch/internal/control/transport/posix"
	"github.com/pinch/pinch/internal/control/transport/remote"
	"github.com/pinch/pinch/internal/control/transport/settings"
	"github.com/pinch/pinch/internal/control/transport/windows"
	"github.com/pinch/pinch/internal/lang/value"
)

// shellHost is a machine as one family of shells sees it.
type shellHost interface {
	remote.Worker
	StartAgent(ctx context.Context, agent remote.Agent, bootstrap remote.Bootstrap) (io.ReadWriteCloser, error)
	Shell(ctx context.Context, command string) (remote.Result, error)
}

// shellConn is the part of a Conn that is the same for every way of reaching a shell.
type shellConn struct {
	dialer   *Dialer
	settings *settings.Settings
	posix    posix.Host
	windows  windows.Host
	// onWindows says which of the two the host is. If guessed is set, the host may prove that wrong.
	onWindows atomic.Bool
	guessed   bool
	// force has PreFlight apply only to the first thing that is done on a connection.
	force    sync.Once
	deferred bool
}

// newShellConn takes the host for a POSIX one, unless its shell_type says otherwise.
func (d *Dialer) newShellConn(s *settings.Settings, runner remote.Runner, log *slog.Logger) *shellConn {
	c := &shellConn{dialer: d, settings: s}
	c.posix = posix.Host{Runner: runner, Terminal: s.TTY, Path: s.SetPath, Umask: (*uint32)(s.Umask), Timeout: s.Timeout.Duration, Log: log}
	// roster_defaults often turn sudo on for all, and a host where root logs in may not have it.
	alreadyRoot := s.Server != nil && s.Server.User == "root" && cmp.Or(s.SudoUser, "root") == "root"
	if s.Sudo && !alreadyRoot {
		c.posix.Sudo = &posix.Sudo{User: s.SudoUser, Password: string(cmp.Or(s.SudoPassword, s.Password)), KeepAgent: s.ForwardAgent}
	}
	c.windows = windows.Host{Runner: runner, ShellType: string(s.ShellType), Path: s.SetPath, Timeout: s.Timeout.Duration, Log: log}
	c.onWindows.Store(s.ShellType == settings.Cmd || s.ShellType == settings.PowerShell)
	return c
}

// newWindowsConn is newShellConn for a way in that only Windows has.
func (d *Dialer) newWindowsConn(s *settings.Settings, runner remote.Runner, log *slog.Logger) *shellConn {
	c := d.newShellConn(s, runner, log)
	c.onWindows.Store(true)
	return c
}

// use does some work on the host, and again in the other family of shells if the host shows that it has one of those.
func (c *shellConn) use(work func(shellHost) error) error {
	onWindows := c.onWindows.Load()
	err := c.useAs(onWindows, work)
	if failed, _ := errors.AsType[remote.StartError](err); !failed.OtherFamily || !c.guessed {
		return err
	}
	c.posix.Log.Debug("trying the other family of shells", "after", err)
	again := c.useAs(!onWindows, work)
	if _, failed := errors.AsType[remote.StartError](again); failed {
		return err
	}
	c.onWindows.Store(!onWindows)
	return again
}

func (c *shellConn) useAs(onWindows bool, work func(shellHost) error) error {
	s := c.settings
	switch {
	case !onWindows:
		return work(&c.posix)
	case s.Sudo && cmp.Or(s.SudoUser, "root") != "root":
		// Plain sudo asks for no more than an administrator's login has, but this asks for less.
		return fmt.Errorf("the sudo_user %s cannot be used on Windows, which has no sudo; log in as that user, or set 'sudo: False' for this host", s.SudoUser)
	}
	return work(&c.windows)
}

func (c *shellConn) StartAgent(ctx context.Context) (io.ReadWriteCloser, error) {
	binaries, err := c.dialer.agents(ctx)
	if err != nil {
		return nil, err
	}
	agent := remote.Agent{Binaries: binaries, Dir: c.settings.ThinDir, Wipe: c.dialer.Wipe}
	if c.dialer.RandomDir {
		agent.Suffix, agent.Wipe = "."+rand.Text()[:8], true
	}
	bootstrap := c.takeBootstrap()
	var stream io.ReadWriteCloser
	err = c.use(func(host shellHost) (err error) {
		stream, err = host.StartAgent(ctx, agent, bootstrap)
		return err
	})
	return stream, err
}

// Shell bootstraps only on request: with no agent left behind, every contact would be the first.
func (c *shellConn) Shell(ctx context.Context, command string) (result ShellResult, err error) {
	bootstrap := c.takeBootstrap()
	err = c.use(func(host shellHost) (err error) {
		if bootstrap.Forced && !bootstrap.Deferred {
			if err := bootstrap.Do(ctx, host); err != nil {
				return err
			}
		}
		result, err = host.Shell(ctx, command)
		return err
	})
	return result, err
}

// probe shows that the host runs commands.
func (c *shellConn) probe(ctx context.Context) error {
	if c.onWindows.Load() {
		return c.windows.Run(ctx, "exit 0")
	}
	return c.asLogin().Run(ctx, "true")
}

// asLogin returns the POSIX host without sudo.
func (c *shellConn) asLogin() *posix.Host {
	host := c.posix
	host.Sudo = nil
	return &host
}

func (c *shellConn) DeferBootstrap() { c.deferred = true }

func (c *shellConn) takeBootstrap() remote.Bootstrap {
	bootstrap := c.bootstrap()
	c.force.Do(func() { bootstrap.Forced = c.dialer.PreFlight })
	return bootstrap
}

func (c *shellConn) bootstrap() remote.Bootstrap {
	s, path := c.settings, c.dialer.resolver.Path
	bootstrap := remote.Bootstrap{
		Before: s.PreflightCommands, Script: path(s.PreFlight), Args: s.PreFlightArgs, After: s.InlineScript,
		Deferred: c.deferred,
	}
	for local, target := range s.FileMap.All() {
		bootstrap.Files = append(bootstrap.Files, remote.Copy{Local: path(value.Str(local)), Remote: value.Str(target)})
	}
	return bootstrap
}
