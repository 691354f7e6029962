package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
)

// Waiting bounds a wait.
type Waiting struct {
	// Timeout is how many seconds to wait.
	Timeout float64 `arg:"timeout" default:"300"`
}

// await polls until nothing is missing, and otherwise returns what still is.
func (w Waiting) await(ctx context.Context, job *engine.Job, missing func() []string) error {
	deadline := time.Now().Add(time.Duration(w.Timeout * float64(time.Second)))
	for left := missing(); len(left) > 0; left = missing() {
		if time.Now().After(deadline) {
			return fmt.Errorf("still waiting after %v seconds for %s", w.Timeout, strings.Join(left, ", "))
		}
		if err := pause(ctx, job, time.Second); err != nil {
			return err
		}
	}
	return nil
}

func pause(ctx context.Context, job *engine.Job, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-job.Stopping:
		return errors.New("interrupted while waiting")
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Reboot restarts hosts, and waits until each is back. With `batch`, one batch is back before the next goes down.
type Reboot struct {
	Targeting
	Waiting
}

// Check implements engine.Checker.
func (r Reboot) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	return engine.Plan{
		Comment: fmt.Sprintf("'%s' would be rebooted", r.expr()),
		Apply:   func(ctx context.Context) (engine.Outcome, error) { return r.apply(ctx, job) },
	}, nil
}

func (r Reboot) apply(ctx context.Context, job *engine.Job) (engine.Outcome, error) {
	c := conductorOf(job)
	picked, err := r.pick(ctx, job)
	if err != nil {
		return engine.Outcome{}, err
	}
	size, err := fleet.ParseBatch(r.Batch, len(picked.Hosts))
	if err != nil {
		return engine.Outcome{}, err
	}
	if size == 0 {
		size = len(picked.Hosts)
	}
	rebooted := value.NewList()
	outcome := engine.Outcome{Comment: "The hosts are back", Changes: value.NewDict("rebooted", rebooted)}
	for hosts := range slices.Chunk(picked.Hosts, size) {
		c.readBoots(ctx, picked.Only(hosts))
		var failed []fleet.Result
		var down []roster.Host
		atOnce := value.NewArgs().With("at_time", 0) // Windows would wait five minutes
		for result := range c.fleet.Run(ctx, picked.Only(hosts), fleet.Call{Function: "system.reboot", Args: atOnce, Progress: c.progress}) {
			if result.Failed() && !wentDown("system.reboot", result) {
				failed = append(failed, result)
				continue
			}
			rebooted.Append(result.Host)
			down = append(down, hosts[slices.IndexFunc(hosts, func(host roster.Host) bool { return host.ID == result.Host })])
		}
		waiting := picked.Only(down)
		if err := errors.Join(r.verdict(failed, 0), r.await(ctx, job, func() []string { return c.stillDown(ctx, waiting) })); err != nil {
			return outcome, err
		}
	}
	return outcome, nil
}

// wentDown reports whether a function that takes a host down did so before it could return.
func wentDown(function string, result fleet.Result) bool {
	return (function == "system.reboot" || function == "system.shutdown") && errors.Is(result.Err, fleet.ErrCutOff)
}

// WaitForEvent waits for an event from each of some hosts. Events that were sent earlier in the orchestration count.
// A host sends salt/minion/ID/start by being reachable after a restart.
type WaitForEvent struct {
	// Name is a glob of the event's tag.
	Name string `arg:"name"`
	// IDs are the hosts, or the values of event_id, to wait for.
	IDs []string `arg:"id_list,required"`
	// EventID is the key of the event's data that is compared with id_list; `id` is the host that sent it.
	EventID string `arg:"event_id" default:"id"`
	Waiting
}

// Check implements engine.Checker.
func (w WaitForEvent) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	return engine.Plan{
		Comment: fmt.Sprintf("'%s' would be awaited", w.Name),
		Apply:   func(ctx context.Context) (engine.Outcome, error) { return w.apply(ctx, job) },
	}, nil
}

func (w WaitForEvent) apply(ctx context.Context, job *engine.Job) (engine.Outcome, error) {
	c := conductorOf(job)
	missing := func() []string { return w.unheard(c.fleet.Events()) }
	if strings.HasSuffix(w.Name, "/start") && !slices.ContainsFunc(w.IDs, func(id string) bool { return !pyre.Fnmatch(w.Name, "salt/minion/"+id+"/start") }) {
		waiting, err := Targeting{Target: value.ListOf(w.IDs), Kind: "list"}.pick(ctx, job)
		if err != nil {
			return engine.Outcome{}, err
		}
		if len(waiting.Hosts) < value.NewSet(value.ListOf(w.IDs).Items...).Len() {
			return engine.Outcome{}, errors.New("id_list names a host that is not in the roster")
		}
		missing = func() []string { return c.stillDown(ctx, waiting) }
	}
	if err := w.await(ctx, job, missing); err != nil {
		return engine.Outcome{}, err
	}
	return engine.Outcome{Comment: "Every event was seen", Changes: value.NewDict("minions_seen", w.IDs)}, nil
}

func (w WaitForEvent) unheard(events []fleet.Event) []string {
	left := slices.Clone(w.IDs)
	for _, event := range events {
		said := event.Data.Get(w.EventID)
		if w.EventID == "id" {
			said = event.Host
		}
		ids, isList := value.Items(said)
		if !isList {
			ids = []any{said}
		}
		if pyre.Fnmatch(w.Name, event.Tag) {
			left = slices.DeleteFunc(left, func(id string) bool { return slices.Contains(value.Strings(ids), id) })
		}
	}
	return left
}

// noteBoots reads the boot of each host that is new to an orchestration that may later wait for it to restart.
func (c *conductor) noteBoots(ctx context.Context, job *engine.Job, picked *fleet.Selection) {
	waits := func(chunk *compile.Chunk) bool { return chunk.Module == "salt" && chunk.Function == "wait_for_event" }
	if job.Step == nil || job.Opts.Get("test") == true || !slices.ContainsFunc(job.Step.Run, waits) {
		return
	}
	c.mutex.Lock()
	unknown := slices.DeleteFunc(slices.Clone(picked.Hosts), func(host roster.Host) bool { return c.boots[host.ID] != nil })
	c.mutex.Unlock()
	c.readBoots(ctx, picked.Only(unknown))
}

// readBoots notes the boot of each host that answers, and returns those whose boot is a new one.
func (c *conductor) readBoots(ctx context.Context, picked *fleet.Selection) (started []string) {
	for result := range c.fleet.Run(ctx, picked, fleet.Call{Function: "system.boot_id", Unrecorded: true}) {
		c.mutex.Lock()
		if !result.Failed() && !value.Equal(c.boots[result.Host], result.Value) {
			c.boots[result.Host] = result.Value
			started = append(started, result.Host)
		}
		c.mutex.Unlock()
	}
	return started
}

// stillDown takes the hosts that have started anew out of a selection, and returns the others.
func (c *conductor) stillDown(ctx context.Context, waiting *fleet.Selection) (ids []string) {
	started := c.readBoots(ctx, waiting)
	waiting.Hosts = slices.DeleteFunc(waiting.Hosts, func(host roster.Host) bool { return slices.Contains(started, host.ID) })
	for _, host := range waiting.Hosts {
		ids = append(ids, host.ID)
	}
	return ids
}
