package hub

import (
	"context"
	"io/fs"
	"iter"
	"log/slog"
	"slices"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/control/jobs"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/wire"
)

// Hosts implements hubclient.Hub.
func (h *Hub) Hosts(ctx context.Context) ([]hubclient.Host, error) {
	all, err := h.everyone(ctx, slog.New(slog.DiscardHandler))
	hosts := make([]hubclient.Host, len(all))
	for i, host := range all {
		hosts[i] = hubclient.Host{ID: host.ID, Enrolled: fleet.IsEnrolled(host), Grains: wire.Value{Any: host.Grains()}, Last: h.lastResult(host.ID)}
		if p := h.presence.Get(host.ID); p != nil && h.isAlive(p.Hub) {
			hosts[i].Presence = p
		}
	}
	return hosts, err
}

// Connected returns how many tunnels this hub holds.
func (h *Hub) Connected() int { return len(h.links.all()) }

// Events implements hubclient.Hub.
func (h *Hub) Events(ctx context.Context) (iter.Seq2[hubclient.Event, error], error) {
	return h.journal.Events(ctx)
}

// Jobs implements hubclient.Hub.
func (h *Hub) Jobs(context.Context) (described []hubclient.Job, _ error) {
	records := jobs.SharedStore(h.journal)
	ids, err := records.IDs()
	for _, id := range ids {
		if stored, err := records.Describe(id); err == nil { // else it has just been pruned
			described = append(described, jobOf(stored))
		}
	}
	return described, err
}

// Job implements hubclient.Hub.
func (h *Hub) Job(_ context.Context, id string) (hubclient.Job, error) {
	records := jobs.SharedStore(h.journal)
	stored, err := records.Read(id)
	if err == nil {
		return jobOf(stored), nil
	}
	if ids, failed := records.IDs(); failed == nil && !slices.Contains(ids, id) {
		err = hubclient.Error(fs.ErrNotExist, err.Error())
	}
	return hubclient.Job{}, err
}

func jobOf(stored jobs.Stored) hubclient.Job {
	header := stored.Header
	hosts, _ := value.Items(header.Get("hosts"))
	job := hubclient.Job{
		ID: stored.ID, Started: stored.Started, Function: header.Text("function"), Arguments: wire.Value{Any: header.Get("arguments")},
		Target: header.Text("target"), TargetType: header.Text("target_type"), User: header.Text("user"), Hosts: value.Strings(hosts),
		Returns: map[string]hubclient.Return{},
	}
	for _, entry := range stored.Returns {
		code, _ := entry.Get("retcode").(int64)
		job.Returns[entry.Text("host")] = hubclient.Return{Value: wire.Value{Any: entry.Get("return")}, Code: int(code)}
	}
	return job
}
