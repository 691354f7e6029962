package fleet

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/control/transport"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/wire"
)

// Hub is what a fleet that runs within a hub asks of it.
type Hub interface {
	// Enrolled returns the grains that each enrolled host was given, by its ID, and every key that a token sets.
	Enrolled() (grains map[string]*value.Dict, keys []any)
	// Holder names the other hub that runs a host's calls, or is "" for this one.
	Holder(host roster.Host) (string, error)
	// Forward has that hub carry out an errand, once. An error means that its outcome is unknown.
	Forward(ctx context.Context, holder string, errand Errand, progress func(activity string)) (Outcome, error)
	// Link returns the tunnel that this hub holds to a host, or nil.
	Link(host roster.Host) *Link
	// Mine is where hosts' mine.send lasts beyond the run.
	Mine() *Mine
}

// enrolledType is the field `type` of a host that dials the hub.
const enrolledType = "hub"

// IsEnrolled reports whether a host dials the hub.
func IsEnrolled(host roster.Host) bool { return host.Fields.Get("type") == enrolledType }

// ErrNotConnected is the error of an enrolled host that has no tunnel.
var ErrNotConnected = errors.New("it is not connected to the hub, so nothing was run")

func (f *Fleet) newHubView(inventory *roster.Inventory, kind string) *view {
	enrolled, keys := f.Hub.Enrolled()
	inventory = withEnrolled(inventory, enrolled)
	inventory.Reserved = keys
	v := f.newView(inventory)
	v.kind = kind
	return v
}

// current is remembered, once the enrolled hosts that are connected have said what their grains are now.
func (v *view) current(ctx context.Context, hosts []roster.Host) ([]roster.Facts, error) {
	enrolled := slices.DeleteFunc(slices.Clone(hosts), func(host roster.Host) bool { return !IsEnrolled(host) })
	for range v.fleet.Run(ctx, &Selection{Hosts: enrolled, view: v}, Call{Function: "test.ping", Unrecorded: true}) {
	}
	return v.remembered(ctx, hosts)
}

// withEnrolled adds the enrolled hosts to a roster. An entry with such an ID keeps all but its way in.
func withEnrolled(inventory *roster.Inventory, enrolled map[string]*value.Dict) *roster.Inventory {
	all := *inventory
	all.Hosts = slices.Clone(all.Hosts)
	listed := make(map[string]int, len(all.Hosts))
	for i, host := range all.Hosts {
		listed[host.ID] = i
	}
	for _, id := range slices.Sorted(maps.Keys(enrolled)) {
		i, ok := listed[id]
		if !ok {
			i, all.Hosts = len(all.Hosts), append(all.Hosts, roster.Host{ID: id})
		}
		host := &all.Hosts[i]
		grains := enrolled[id].Clone()
		grains.Update(host.Grains())
		host.Fields = host.Fields.Clone()
		host.Fields.Update(value.NewDict("type", enrolledType, "grains", grains))
	}
	return &all
}

// Link is a tunnel that outlasts runs.
type Link struct{ session *session }

// Attach returns the link of a host that dialled in. It owns the stream.
func Attach(stream io.ReadWriteCloser) *Link {
	return &Link{&session{conn: dialledIn{}, tunnel: wire.Control(stream)}}
}

// Dial returns a link to a host of the roster. The context bounds only the login.
func Dial(ctx context.Context, c *config.Config, options Options, host roster.Host) (*Link, error) {
	dialer, err := newDialer(c, options)
	if err != nil {
		return nil, err
	}
	s, err := (&Fleet{Options: options, Config: c, dialer: dialer}).connect(ctx, host, Call{})
	if err != nil {
		return nil, errors.Join(err, dialer.Close())
	}
	s.conn = ownDialer{s.conn, dialer}
	return &Link{s}, nil
}

// Done is closed when the link is lost.
func (l *Link) Done() <-chan struct{} { return l.session.tunnel.Done() }

// Close ends the link.
func (l *Link) Close() { l.session.close() }

// dialledIn is the connection of a host that nobody logged in to. It has only a tunnel.
type dialledIn struct{ transport.Conn }

func (dialledIn) Login() transport.Login { return transport.Login{} }
func (dialledIn) Close() error           { return nil }

type ownDialer struct {
	transport.Conn
	dialer *transport.Dialer
}

func (o ownDialer) Close() error { return errors.Join(o.Conn.Close(), o.dialer.Close()) }

// held returns the session that the hub holds to a host. Both results are nil for a host that is to be dialled.
func (f *Fleet) held(host roster.Host) (*session, error) {
	if f.Hub == nil {
		return nil, nil
	}
	if link := f.Hub.Link(host); link != nil && !closed(link.Done()) {
		return link.session, nil
	}
	if IsEnrolled(host) {
		return nil, ErrNotConnected
	}
	return nil, nil
}

// shellByAgent runs a raw command on a host that has only a tunnel.
func (v *view) shellByAgent(ctx context.Context, host roster.Host, call Call, s *session) Result {
	call.Function, call.Args = "cmd.run_all", value.NewArgs(call.Shell)
	call.Args.Named = value.NewDict("python_shell", true, "rstrip", false, "ignore_retcode", true, "output_loglevel", "quiet")
	call.answering = true
	result := v.newJob(ctx, host, call).runOn(ctx, s)
	done, _ := result.Value.(*value.Dict)
	if code, ok := done.Get("retcode").(int64); ok && result.Err == nil {
		return Result{Code: int(code), Value: value.NewDict("stdout", done.Get("stdout"), "stderr", done.Get("stderr"), "retcode", code)}
	}
	return result
}

// Hear adds an event that came from outside the run to those that it can wait for.
func (f *Fleet) Hear(event Event) {
	b := &f.bulletin
	_ = b.post(event.Host, value.Tuple{event.Tag, event.Data}, func() { b.events = append(b.events, event) }) // past its share, a host is not heard
}
