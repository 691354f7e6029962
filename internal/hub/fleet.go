package hub

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/control/jobs"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/hub/relay"
	"github.com/pinch/pinch/internal/lang/value"
)

// openFleet returns the fleet of one job, and the function that closes it.
func (h *Hub) openFleet(ctx context.Context, options fleet.Options, maxProcs int) (*fleet.Fleet, func(), error) {
	c := *h.config
	if maxProcs != 0 {
		c.Options = c.Options.Clone()
		c.Options.Set("ssh_max_procs", maxProcs)
	}
	caller := h.relay.NewCaller(options.Log, options.Stopping)
	options.Hub = fleetHub{h, caller}
	f, err := fleet.Open(ctx, &c, options)
	if err != nil {
		caller.Close()
		return nil, nil, err
	}
	f.Jobs = jobs.SharedStore(h.journal)
	return f, func() {
		f.Close()
		caller.Close()
	}, nil
}

// everyone returns the enrolled hosts and those of the roster.
func (h *Hub) everyone(ctx context.Context, log *slog.Logger) ([]roster.Host, error) {
	f, done, err := h.openFleet(ctx, fleet.Options{Log: log}, 0)
	if err != nil {
		return nil, err
	}
	defer done()
	all, err := f.Everyone(ctx, "")
	if err != nil {
		return nil, err
	}
	return all.Hosts, nil
}

// fleetHub is the hub as one job's fleet sees it.
type fleetHub struct {
	hub    *Hub
	caller *relay.Caller
}

func (f fleetHub) Mine() *fleet.Mine { return &f.hub.mine }

func (f fleetHub) Enrolled() (grains map[string]*value.Dict, keys []any) {
	grains = map[string]*value.Dict{}
	for id, key := range f.hub.keys.All() {
		if key.State == hubclient.Accepted {
			grains[id] = key.Grains.Dict()
		}
		keys = append(keys, key.Grains.Dict().Keys()...)
	}
	for _, t := range f.hub.tokens.All() {
		keys = append(keys, t.Grains.Dict().Keys()...)
	}
	return grains, keys
}

func (f fleetHub) Holder(host roster.Host) (string, error) {
	holder, err := f.hub.holder(host)
	if holder == f.hub.id {
		holder = ""
	}
	return holder, err
}

func (f fleetHub) Link(host roster.Host) *fleet.Link {
	l := f.hub.links.get(host.ID)
	if l == nil || fleet.IsEnrolled(host) && !f.hub.accepts(host.ID, l.fingerprint) || !fleet.IsEnrolled(host) && l.fields != value.Repr(host.Fields) {
		return nil
	}
	return l.Link
}

func (f fleetHub) Forward(ctx context.Context, holder string, errand fleet.Errand, progress func(string)) (fleet.Outcome, error) {
	outcome, err := f.caller.Forward(ctx, holder, errand, progress)
	if errors.Is(err, relay.ErrHubLost) && errand.Job != "" {
		// It may have stored the result just before.
		if stored, missing := f.hub.journal.Return(errand.Job, errand.Host); missing == nil {
			return fleet.Outcome{Report: stored, Recorded: true}, nil
		}
	}
	return outcome, err
}

// linger is how long a visit waits for another errand of its view, as between batches.
const linger = 2 * time.Second

// visit is this hub's part in a view of another hub's job. Its errands share the files that are read and the peers that are asked.
type visit struct {
	job   string
	users int
	stop  context.CancelFunc
	open  func() (*fleet.Selection, error)
	done  func()
}

type visits struct {
	mutex  sync.Mutex
	byView map[string]*visit
}

func (s *visits) jobIDs() (ids []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, v := range s.byView {
		if v.job != "" && !slices.Contains(ids, v.job) {
			ids = append(ids, v.job)
		}
	}
	return ids
}

// attend carries out another hub's errand.
func (h *Hub) attend(ctx context.Context, task relay.Task) fleet.Outcome {
	if !h.jobs.enter() {
		return fleet.Refused(errStopping)
	}
	defer h.jobs.running.Done()
	v := h.enterVisit(task)
	defer h.leaveVisit(task.Errand.View, v)
	if task.Stopped.Err() != nil {
		v.stop()
	}
	defer context.AfterFunc(task.Stopped, v.stop)()
	hosts, err := v.open()
	if err != nil {
		return fleet.Refused(err)
	}
	return hosts.Attend(ctx, task.Errand, task.Progress)
}

func (h *Hub) enterVisit(task relay.Task) *visit {
	s := &h.visits
	s.mutex.Lock()
	defer s.mutex.Unlock()
	v := s.byView[task.Errand.View]
	if v == nil {
		stopping, stop := context.WithCancel(h.stopping)
		v = &visit{stop: stop, done: func() {}}
		v.open = sync.OnceValues(func() (*fleet.Selection, error) {
			f, done, err := h.openFleet(h.life, fleet.Options{Log: task.Log, Stopping: stopping.Done()}, 0)
			if err != nil {
				return nil, err
			}
			v.done = done
			return f.Everyone(h.life, task.Errand.Roster)
		})
		if s.byView == nil {
			s.byView = map[string]*visit{}
		}
		s.byView[task.Errand.View] = v
	}
	if v.users++; task.Errand.Job != "" {
		v.job = task.Errand.Job
	}
	return v
}

func (h *Hub) leaveVisit(view string, v *visit) {
	h.chores.start(func() {
		pause(h.life, linger)
		h.visits.mutex.Lock()
		v.users--
		last := v.users == 0
		if last {
			delete(h.visits.byView, view)
		}
		h.visits.mutex.Unlock()
		if last {
			v.stop()
			v.done()
		}
	})
}
