package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pinch/pinch/internal/control/jobs"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/wire"
)

// Call is what to run on each host: a function, or else a raw shell command.
type Call struct {
	Function string
	Args     value.Args
	Shell    string
	// Batch, unless 0, is how many hosts run at a time, if that is fewer than --max-procs.
	Batch int
	// MaxFailures, unless 0, is how many hosts may fail before no more are started.
	MaxFailures int
	// Unrecorded leaves no job record.
	Unrecorded bool
	// Progress, if set, hears from any goroutine what each host is doing: "" once it is done.
	Progress func(host, activity string)
	// User is who the record names, if not this process's user.
	User string
	// Began, if set, hears the job's ID before any host starts: "" if it has no record.
	Began func(id string)

	record *jobs.Record
	// secrets are those in Args: an orchestration passes on its own pillar, and what earlier steps returned.
	secrets []string
	// here keeps a call from being passed to another hub.
	here bool
	// answering marks a call that a peer runs to answer others, and so may not ask in turn.
	answering bool
	// byOperator lifts the rules on what one host may learn of another.
	byOperator bool
	// preview marks a call that serves a run under test=True.
	preview  bool
	onPillar func(request wire.PillarRequest, pillar *value.Dict)
}

// ParseBatch reads N or N% of so many hosts. No text gives 0.
func ParseBatch(text string, hosts int) (int, error) {
	if text == "" {
		return 0, nil
	}
	number, percent := strings.CutSuffix(text, "%")
	size, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(size > 0) || !percent && size != math.Trunc(size) {
		return 0, fmt.Errorf("the batch size must be a number of hosts or a percentage, such as 5 or 25%%, not '%s'", text)
	}
	if percent {
		size = size * float64(hosts) / 100
	}
	return max(int(min(size, float64(hosts))), 1), nil
}

var errNotStarted = errors.New("not started, because the run was interrupted")

// Run runs a call on the hosts, some at a time, and yields each host's result as it comes.
// When ctx ends, or the caller stops reading, running commands are killed.
func (f *Fleet) Run(ctx context.Context, picked *Selection, call Call) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		defer f.operatorView.Store(nil)
		hosts := picked.Hosts
		call.secrets = f.bulletin.secrets.within(call.Args)
		if !call.Unrecorded {
			call.record = f.beginRecord(picked.describe(call))
			defer f.endRecord(call.record)
		}
		call.announce()
		ctx, cancel := context.WithCancel(ctx)
		results := make(chan Result, f.maxProcs)
		var next, failures atomic.Int64
		var workers sync.WaitGroup
		defer workers.Wait()
		defer cancel()
		abandoned := make(chan struct{})
		defer close(abandoned)
		workers.Go(func() { f.registry() }) // for pillar, while the first hosts log in
		for range min(f.maxProcs, cmp.Or(call.Batch, len(hosts))) {
			workers.Go(func() {
				for i := int(next.Add(1)) - 1; i < len(hosts); i = int(next.Add(1)) - 1 {
					result := picked.view.runUnlessFailed(ctx, hosts[i], call, &failures)
					result.record(call.record)
					select {
					case results <- result:
					case <-abandoned:
						return
					}
				}
			})
		}
		for range hosts {
			if !yield(<-results) {
				return
			}
		}
	}
}

func (v *view) runUnlessFailed(ctx context.Context, host roster.Host, call Call, failures *atomic.Int64) Result {
	if call.MaxFailures > 0 && failures.Load() >= int64(call.MaxFailures) {
		result := failure(codeConnection, fmt.Errorf("not started, because the limit of %d failed hosts was reached", call.MaxFailures))
		result.Host = host.ID
		return result
	}
	result := v.runHost(ctx, host, call)
	if result.Failed() {
		failures.Add(1)
	}
	return result
}

func (v *view) runHost(ctx context.Context, host roster.Host, call Call) (result Result) {
	f := v.fleet
	if call.Progress == nil {
		call.Progress = func(string, string) {}
	}
	defer func() {
		if fault := recover(); fault != nil {
			result = failure(codeFunction, fmt.Errorf("internal error, which is a bug in Pinch: %v", fault))
		}
		result.Host = host.ID
		call.Progress(host.ID, "")
	}()
	if closed(f.Stopping) || ctx.Err() != nil {
		return failure(codeConnection, errNotStarted)
	}
	call.Progress(host.ID, "connecting")
	if result, ok := v.runElsewhere(ctx, host, call); ok {
		return result
	}
	j := v.newJob(ctx, host, call)
	if call.Shell == "" && !IsEnrolled(host) {
		var reading sync.WaitGroup
		defer reading.Wait()
		reading.Go(func() { // while logging in
			defer func() { _ = recover() }() // runOn meets the same panic, which then fails this host alone
			j.likelyFiles()
		})
	}
	s, release, err := f.acquire(ctx, host, call)
	defer release()
	if err != nil {
		return failure(codeConnection, err)
	}
	if v.adding {
		if err := f.addToRoster(ctx, host); err != nil {
			return failure(codeFunction, fmt.Errorf("--update-roster: %w", err))
		}
	}
	call.Progress(host.ID, cmp.Or(call.Shell, call.Function))
	if call.Shell != "" && IsEnrolled(host) {
		return v.shellByAgent(ctx, host, call, s)
	} else if call.Shell != "" {
		return s.shell(ctx, call.Shell)
	}
	defer func() { f.bulletin.secrets.add(j.secrets.all()) }()
	return j.runOn(ctx, s)
}
