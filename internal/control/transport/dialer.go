// Package transport reaches hosts, over SSH or WinRM or through a local command, and yields streams to their agents.
package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/pinch/pinch/internal/control/agents"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/control/transport/remote"
	"github.com/pinch/pinch/internal/control/transport/settings"
	"github.com/pinch/pinch/internal/control/transport/sshclient"
	"github.com/pinch/pinch/internal/lang/value"
)

// Conn is a way into one host. Errors do not name the host's ID; the caller does.
type Conn interface {
	// StartAgent starts an agent and returns its stream. The context bounds only the start.
	// If the agent crashes or the link is cut, Read returns the cause in place of io.EOF.
	StartAgent(ctx context.Context) (io.ReadWriteCloser, error)
	// Shell runs a command, through sudo if the host has that, and uploads nothing. Its output is bounded.
	Shell(ctx context.Context, command string) (ShellResult, error)
	// DeferBootstrap leaves the host's bootstrap to a later connection. Call it first, for a run that changes nothing.
	DeferBootstrap()
	// Login says how the controller got in.
	Login() Login
	// Close ends the connection. Close the agent's stream first.
	Close() error
}

// ShellResult is the outcome of a command.
type ShellResult = remote.Result

// Login describes a login over SSH or WinRM, and is empty for other transports. Keys are written as in authorized_keys.
type Login struct {
	User string
	// Key logged in. It is empty if a password did.
	Key string
	// Held are all the keys that the controller could offer this host.
	Held []string
}

// HostKeyPolicy says what to do about a host's key.
type HostKeyPolicy = sshclient.HostKeyPolicy

// The policies: refuse an unknown key or ask about it, record it, or check nothing.
const (
	Strict    = sshclient.Strict
	AcceptNew = sshclient.AcceptNew
	Unchecked = sshclient.Unchecked
)

// Dialer connects to hosts. Its zero value works. It is safe for concurrent use once its fields are set.
// It reads keys and known hosts once, so use a new one for each run.
type Dialer struct {
	// Dir is where relative paths in a host's fields start.
	Dir string
	// DefaultKey is the private key for hosts that name none. It need not exist.
	DefaultKey string
	// SSHConfigFile is ~/.ssh/config if empty, and "none" turns it off.
	SSHConfigFile string
	HostKeys      HostKeyPolicy
	// Ask puts a question to the user, never two at once. It is nil when there is no terminal.
	Ask func(question string, secret bool) (string, error)
	// KeyDeploy adds the controller's key to authorized_keys on hosts that another credential logged in to.
	KeyDeploy bool

	// Agents is agents.Builtin() if nil.
	Agents agents.Source
	// Wipe leaves no agent on the host.
	Wipe bool
	// RandomDir uploads the agent to a new folder even if one is cached, and wipes it.
	RandomDir bool
	// PreFlight bootstraps hosts even if this is not the first contact.
	PreFlight bool

	// DialContext, if set, makes every network connection.
	DialContext func(ctx context.Context, network, address string) (net.Conn, error)
	Log         *slog.Logger

	setup    sync.Once
	pool     sshclient.Pool
	resolver settings.Resolver
	agents   agents.Source
}

func (d *Dialer) init() {
	d.setup.Do(func() {
		d.resolver.Dir, d.resolver.DefaultKey, d.resolver.SSHConfigFile = d.Dir, d.DefaultKey, d.SSHConfigFile
		d.pool.HostKeys, d.pool.Ask, d.pool.Dir = d.HostKeys, d.Ask, d.Dir
		d.pool.Log = cmp.Or(d.Log, slog.New(slog.DiscardHandler))
		if d.pool.DialContext = d.DialContext; d.DialContext == nil {
			d.pool.DialContext = new(net.Dialer).DialContext
		}
		if d.agents = d.Agents; d.Agents == nil {
			d.agents = agents.Builtin()
		}
	})
}

// Close ends the connections that hosts shared.
func (d *Dialer) Close() error {
	d.pool.Close()
	return nil
}

// Resolve returns a host's fields after aliases, ssh_options, OpenSSH's configuration and the defaults,
// with secrets masked. It uses no network.
func (d *Dialer) Resolve(ctx context.Context, host roster.Host) (*value.Dict, error) {
	d.init()
	resolved, err := d.resolver.Resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	return resolved.Describe(host.Fields), nil
}

// Unknown returns a warning for each of a host's fields and SSH options that would have no effect.
func Unknown(fields *value.Dict) []string {
	return settings.Unknown(fields)
}

// Connect logs in to a host. The context bounds only that.
func (d *Dialer) Connect(ctx context.Context, host roster.Host) (Conn, error) {
	d.init()
	resolved, err := d.resolver.Resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	log := d.pool.Log.With("host", host.ID)
	connect := d.connectCommand
	switch resolved.Type {
	case settings.SSH:
		connect = d.connectSSH
	case settings.WinRM:
		connect = d.connectWinRM
	}
	// Hashing the program itself, when that is the agent, takes about as long as a login. StartAgent reports a failure.
	go func() { _, _ = d.agents(ctx) }()

	deadline := time.Now().Add(resolved.Timeout.Duration)
	for pause := 250 * time.Millisecond; ; pause = min(2*pause, 3*time.Second) {
		conn, err := connect(ctx, resolved, log)
		if _, transient := errors.AsType[sshclient.Transient](err); !transient || !resolved.Timeout.Retry {
			return conn, err
		}
		if time.Until(deadline) <= 0 {
			return nil, fmt.Errorf("gave up waiting after %s: %w", resolved.Timeout.Duration, err)
		}
		log.Info("waiting for the host", "after", err)
		select {
		case <-time.After(min(pause, time.Until(deadline))):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		if server := resolved.Endpoint(); server != nil {
			const lastChance = 2 * time.Second
			server.Timeout = min(server.Timeout, max(time.Until(deadline), lastChance))
		}
	}
}
