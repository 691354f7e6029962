package hub

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/control/orchestrate"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/logline"
	"github.com/pinch/pinch/internal/wire"
)

// backlog is how many updates wait for a client. Past it, progress and log lines are dropped, and results wait.
const backlog = 4096

// run is a job that this hub took.
type run struct {
	hubclient.Run
	request    hubclient.Request
	stop, kill context.CancelFunc
	updates    chan hubclient.Update
	// following ends when nobody reads the updates any more, and ended when there will be none.
	following context.Context
	ended     chan struct{}
}

// Select implements hubclient.Hub.
func (h *Hub) Select(ctx context.Context, target roster.Target) ([]string, error) {
	f, done, err := h.openFleet(ctx, fleet.Options{Log: slog.New(slog.DiscardHandler)}, 0)
	if err != nil {
		return nil, err
	}
	defer done()
	picked, err := pick(ctx, f, hubclient.Request{Target: target})
	if err != nil {
		return nil, err
	}
	return idsOf(picked.Hosts), nil
}

func pick(ctx context.Context, f *fleet.Fleet, request hubclient.Request) (*fleet.Selection, error) {
	if request.Target.OneOff() {
		return nil, fmt.Errorf("a hub logs in only to the hosts of its roster, not to '%s'", request.Target.Expr)
	}
	picked, err := f.Select(ctx, request.Target)
	if err != nil || request.Only == nil {
		return picked, err
	}
	only := slices.Sorted(slices.Values(request.Only))
	return picked.Only(slices.DeleteFunc(slices.Clone(picked.Hosts), func(host roster.Host) bool {
		_, listed := slices.BinarySearch(only, host.ID)
		return !listed
	})), nil
}

func idsOf(hosts []roster.Host) []string {
	ids := make([]string, len(hosts))
	for i, host := range hosts {
		ids[i] = host.ID
	}
	return ids
}

// Submit implements hubclient.Hub.
func (h *Hub) Submit(ctx context.Context, request hubclient.Request) (hubclient.Run, iter.Seq2[hubclient.Update, error], error) {
	return h.submit(ctx, request, func(string) bool { return ctx.Err() == nil })
}

// submit starts a job. Once it has an ID, and before any host starts, proceed can call it off.
func (h *Hub) submit(ctx context.Context, request hubclient.Request, proceed func(id string) bool) (hubclient.Run, iter.Seq2[hubclient.Update, error], error) {
	if (request.Function == "") == (request.Shell == "") || request.Runner && request.Shell != "" || request.Batch < 0 {
		return hubclient.Run{}, nil, errors.New("a job is either a function or a shell command, in batches of no fewer than one host")
	}
	following, unfollow := context.WithCancel(ctx)
	r := &run{request: request, updates: make(chan hubclient.Update, backlog), following: following, ended: make(chan struct{})}
	r.Handle = rand.Text()
	began := make(chan error, 2)
	if !h.jobs.start(func() {
		defer close(r.ended)
		began <- h.execute(r, func(id string) {
			if r.ID = id; !proceed(id) {
				r.kill()
			}
			began <- nil
		})
	}) {
		began <- errStopping
	}
	if err := <-began; err != nil {
		unfollow()
		return hubclient.Run{}, nil, err
	}
	return r.Run, func(yield func(hubclient.Update, error) bool) {
		defer unfollow()
		r.follow(yield)
	}, nil
}

func (r *run) follow(yield func(hubclient.Update, error) bool) {
	for {
		select {
		case update := <-r.updates:
			if !yield(update, nil) {
				return
			}
		case <-r.ended:
			if len(r.updates) == 0 {
				return
			}
		case <-r.following.Done():
			yield(hubclient.Update{}, context.Cause(r.following))
			return
		}
	}
}

// execute runs a job to its end. An error means that it did not begin.
func (h *Hub) execute(r *run, began func(id string)) error {
	var ctx, stopping context.Context
	ctx, r.kill = context.WithCancel(h.life)
	defer r.kill()
	stopping, r.stop = context.WithCancel(h.stopping)
	defer r.stop()
	h.runs.Store(r.Handle, r)
	defer h.runs.Delete(r.Handle)

	request := r.request
	log := logline.New(request.LogLevel, r.log)
	f, done, err := h.openFleet(ctx, fleet.Options{Log: log, Show: r.log, Stopping: stopping.Done()}, request.MaxProcs)
	if err != nil {
		return err
	}
	defer done()
	if warning := h.treesWarning(); warning != "" {
		log.Warn(warning)
	}
	call := fleet.Call{
		Function: request.Function, Shell: request.Shell, Args: request.Args.Unpack(), Batch: request.Batch, MaxFailures: request.MaxFailures,
		User: request.User, Began: began, Progress: r.progress,
	}
	if request.Runner {
		return h.executeRunner(ctx, r, f, call)
	}
	picked, err := pick(ctx, f, request)
	if err != nil {
		return err
	}
	r.Hosts = idsOf(picked.Hosts)
	h.Counts.Jobs.Add(1)
	for result := range f.Run(ctx, picked, call) {
		if result.Failed() {
			h.Counts.Failed.Add(1)
		} else {
			h.Counts.Succeeded.Add(1)
		}
		r.report(ctx, result)
	}
	return nil
}

func (h *Hub) executeRunner(ctx context.Context, r *run, f *fleet.Fleet, call fleet.Call) error {
	if !strings.HasPrefix(call.Function, "jobs.") {
		events, err := h.Events(ctx)
		if err != nil {
			return err
		}
		h.chores.start(func() { // until the job's context ends
			for event, err := range events {
				if data := event.Data.Dict(); err == nil && event.Sent {
					f.Hear(fleet.Event{Host: event.Host, Tag: event.Tag, Data: data.Dict("data")})
				} else if err == nil && !strings.HasPrefix(event.Tag, "salt/job/") {
					f.Hear(fleet.Event{Host: event.Host, Tag: event.Tag, Data: data})
				}
			}
		})
	}
	r.report(ctx, orchestrate.Run(ctx, f, call))
	return nil
}

func (r *run) report(ctx context.Context, result fleet.Result) {
	update := hubclient.Update{Result: new(result.Report())}
	if r.offer(update) {
		return
	}
	select {
	case r.updates <- update:
	case <-r.following.Done():
	case <-ctx.Done():
	}
}

func (r *run) offer(update hubclient.Update) bool {
	select {
	case r.updates <- update:
		return true
	default:
		return false
	}
}

func (r *run) log(level slog.Level, text string) {
	r.offer(hubclient.Update{Log: &wire.LogLine{Level: level, Text: text}})
}

func (r *run) progress(host, activity string) {
	if r.request.Progress && len(r.updates) < backlog/2 {
		r.offer(hubclient.Update{Progress: &hubclient.Progress{Host: host, Activity: activity}})
	}
}

// Signal implements hubclient.Hub. A job that has ended needs none.
func (h *Hub) Signal(_ context.Context, signal hubclient.Signal) error {
	if found, ok := h.runs.Load(signal.Handle); ok && signal.Signal == wire.Kill {
		found.(*run).kill()
	} else if ok {
		found.(*run).stop()
	}
	return nil
}
