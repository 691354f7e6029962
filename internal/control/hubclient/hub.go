// Package hubclient is what can be asked of a hub, and how that travels: over a socket on its machine, or over HTTPS.
package hubclient

import (
	"context"
	"iter"
	"log/slog"
	"time"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/wire"
)

// Hub is a hub itself, or a client of one. Errors may match roster.ErrNoMatch, fs.ErrNotExist or fs.ErrPermission.
type Hub interface {
	// Select returns the IDs that a target picks among the enrolled hosts and the hub's roster.
	Select(ctx context.Context, target roster.Target) ([]string, error)
	// Submit starts a job. Once begun, it runs to its end even if ctx does not, which only stops its updates:
	// either read them, or end ctx.
	Submit(ctx context.Context, request Request) (Run, iter.Seq2[Update, error], error)
	// Signal ends a job that this hub took.
	Signal(ctx context.Context, signal Signal) error
	// Jobs describes the stored jobs, oldest first, without their returns.
	Jobs(ctx context.Context) ([]Job, error)
	// Job returns a stored job, redacted.
	Job(ctx context.Context, id string) (Job, error)
	// Hosts lists the enrolled hosts and those of the hub's roster.
	Hosts(ctx context.Context) ([]Host, error)
	// Keys lists every key, by ID.
	Keys(ctx context.Context) ([]Key, error)
	// Decide accepts, rejects or deletes a key. The last two cut its connection.
	Decide(ctx context.Context, decision Decision) error
	// NewToken makes a token. Its secret cannot be read again.
	NewToken(ctx context.Context, grant Grant) (Ticket, error)
	// RevokeToken deletes a token, by its Ticket's ID, if it still exists. A key that it let in stays.
	RevokeToken(ctx context.Context, id string) error
	// Events returns the events of all the cluster's hubs, from the moment that it returns until ctx ends.
	Events(ctx context.Context) (iter.Seq2[Event, error], error)
}

// Request is a job: a function or a shell command on hosts, or a runner on the hub.
type Request struct {
	Target roster.Target
	// Only, unless nil, leaves out the hosts that it lacks: those that have come to match since Select.
	Only            []string
	Function, Shell string
	Args            wire.Args
	// Runner makes Function one of `pinch run`, which has no target.
	Runner bool
	// Batch and MaxFailures are as in fleet.Call. MaxProcs, unless 0, replaces the hub's ssh_max_procs.
	Batch, MaxFailures, MaxProcs int
	// User is who the record names.
	User string
	// Progress asks for updates on what each host is doing, and LogLevel for the log lines from that level up.
	Progress bool
	LogLevel slog.Level
}

// Run is a job that has started.
type Run struct {
	// ID is that of its record, or "" if it has none.
	ID string
	// Handle is for Signal.
	Handle string
	// Hosts will each have one result. A runner has no hosts, and one result.
	Hosts []string
}

// Update is news of a job. One field is set.
type Update struct {
	Result   *fleet.Report `cbor:",omitempty"`
	Progress *Progress     `cbor:",omitempty"`
	Log      *wire.LogLine `cbor:",omitempty"`
}

// Progress is what a host is doing: "" once it is done.
type Progress struct{ Host, Activity string }

// Signal ends a job.
type Signal struct {
	Handle string
	Signal wire.Signal
}

// Job is a stored job.
type Job struct {
	ID                                 string
	Started                            time.Time
	Function, Target, TargetType, User string
	// Arguments are in Salt's form: a list, whose last item may hold the named ones.
	Arguments wire.Value
	Hosts     []string
	// Returns has an entry for each host that has finished or was cut off.
	Returns map[string]Return
}

// Return is a stored result.
type Return struct {
	Value wire.Value
	Code  int
}

// Host is a host that a hub can target.
type Host struct {
	ID string
	// Enrolled is false for a host of the roster.
	Enrolled bool
	// Grains are those that its token or the roster gives it.
	Grains wire.Value
	// Presence is nil unless a hub holds a tunnel to it, and Last unless a result of it is stored.
	Presence *Presence
	Last     *LastResult
}

// Presence is a tunnel that a hub holds.
type Presence struct {
	// Hub is an ID that lasts until that hub stops, and HubName is its machine's name.
	Hub, HubName string
	Since        time.Time
	// These are empty for a host of the roster. Platform and Agent, a SHA-256, are the host's claims.
	Address, Platform, Agent string
}

// LastResult sums up a host's latest result.
type LastResult struct {
	Job, Function string
	Code          int
	Time          time.Time
}

// KeyState is where a key stands.
type KeyState string

// The states. Deleted is only ever a Decision.
const (
	Pending  KeyState = "pending"
	Accepted KeyState = "accepted"
	Rejected KeyState = "rejected"
	Deleted  KeyState = "deleted"
)

// Key is the key that holds an ID.
type Key struct {
	ID          string
	State       KeyState
	Fingerprint string
	// Address is where it came from, at the time Since.
	Address string
	Since   time.Time
	// Denied is the fingerprint of the last other key that claimed this ID.
	Denied string
	// Token is the ID of the token that let it in, which gave the Grains and the first states, Apply.
	Token  string
	Grains wire.Value
	Apply  []string
	// FirstJob is the ID of the job of the first states, once that has begun.
	FirstJob string
}

// Decision is the operator's word on a key.
type Decision struct {
	ID string
	// Fingerprint, if set, must still be that of the key: the one that the operator was shown.
	Fingerprint string
	State       KeyState
}

// Highstate stands for the top file, as the only name in Grant.Apply.
const Highstate = "highstate"

// Grant is what a token is bound to.
type Grant struct {
	Host   string
	Grains wire.Value
	// Apply names the SLS files that are applied when the host first connects.
	Apply []string
	// Lifetime is a day if 0.
	Lifetime time.Duration
}

// Ticket is a new token.
type Ticket struct {
	// ID is the hash by which the hub knows the Secret.
	ID, Secret string
	Expires    time.Time
	// CA is the PEM certificate that the host must pin.
	CA string
}

// Event is one of Salt's events, such as salt/job/ID/ret/HOST, salt/auth or salt/presence/change.
type Event struct {
	Tag  string
	Time time.Time
	Data wire.Value
	// Host is the host that it is about, if there is one.
	Host string
	// Sent marks an event that the host sent, with a tag of its choosing. What it sent is under Data's key `data`.
	Sent bool
}
