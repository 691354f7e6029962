// Package pinch runs Salt's functions and states on the hosts of a Salt folder, as the pinch command does.
//
// Open a [Client] on the folder, [Client.Select] some hosts, and [Selection.Run] a [Call] on them.
//
// A program that imports this package carries no agent for the hosts. Set the option agent_repo to a folder or URL that
// has them, such as the bin/agent-repo that `make build` writes. Hosts of type local need none.
package pinch

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/control/roster"
)

// Options say which folder a client works in. Values in them are read as encoding/json would write them.
type Options struct {
	// Dir stands for the working directory: it is where a Saltfile is looked for, and where relative paths start.
	Dir string
	// Config holds master options, such as config_dir or ssh_max_procs. They override the folder's.
	Config map[string]any
	// Roster, if it is not nil, replaces the folder's roster. It maps each host's ID to its fields.
	Roster map[string]map[string]any
	// Log gets warnings and the hosts' log lines. It may be nil.
	Log *slog.Logger
}

// Client is an open Salt folder. It is safe for concurrent use.
type Client fleet.Sealed[*fleet.Fleet]

// Open reads a folder's configuration. It reaches no host.
func Open(ctx context.Context, options Options) (*Client, error) {
	overrides, err := saltDict(options.Config)
	if err != nil {
		return nil, fmt.Errorf("the configuration: %w", err)
	}
	c, err := config.Load(config.Request{WorkDir: options.Dir, Command: "salt-ssh", Overrides: overrides})
	if err != nil {
		return nil, err
	}
	settings := fleet.Options{Log: cmp.Or(options.Log, slog.New(slog.DiscardHandler))}
	if settings.Roster, err = saltDict(options.Roster); err != nil {
		return nil, fmt.Errorf("the roster: %w", err)
	}
	f, err := fleet.Open(ctx, c, settings)
	if err != nil {
		return nil, err
	}
	return new(Client(fleet.Seal(f))), nil
}

func (c *Client) fleet() *fleet.Fleet { return fleet.Sealed[*fleet.Fleet](*c).Open() }

// Close ends the client's connections. Call it once every run has ended.
func (c *Client) Close() { c.fleet().Close() }

// Target picks hosts from the roster.
type Target struct {
	// Expr is the pattern, such as "web*".
	Expr string
	// Kind is how to read it, as Salt's tgt_type: glob (the default), pcre, list, nodegroup, grain, compound and so on.
	Kind string
}

// ErrNoMatch is matched by the error for a target that picks no host.
var ErrNoMatch = roster.ErrNoMatch

// Select reads the roster, and returns the hosts that the target picks. It reaches none of them.
// With the option roster: hub, the hub picks the hosts, and later runs the calls.
func (c *Client) Select(ctx context.Context, target Target) (*Selection, error) {
	if f := c.fleet(); hubclient.Chosen(f.Config) && f.Roster == nil {
		return selectOnHub(ctx, f, roster.Target{Expr: target.Expr, Kind: target.Kind})
	}
	picked, err := c.fleet().Select(ctx, roster.Target{Expr: target.Expr, Kind: target.Kind})
	if err != nil {
		return nil, err
	}
	return &Selection{fleet: c.fleet(), picked: picked}, nil
}

// Local selects this machine, whatever the roster holds, as salt-call --local does.
func (c *Client) Local() (*Selection, error) {
	picked, err := c.fleet().Local()
	if err != nil {
		return nil, err
	}
	return &Selection{fleet: c.fleet(), picked: picked}, nil
}
