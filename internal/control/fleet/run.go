package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/lang/value"
)

// Call is what to run on each host: a function, or else a raw shell command.
type Call struct {
	Function string
	Args     value.Args
	Shell    string
	// Progress, if set, hears what each host is doing, from any goroutine.
	Progress func(host, activity string)
}

// Result is one host's outcome.
type Result struct {
	Host string
	// Value is the return. If Err is set, it is salt-ssh's error object, or the states that did finish.
	Value any
	Code  int
	Err   error // why the function gave no complete return
}

// Failed reports whether the result is anything but complete and good.
func (r Result) Failed() bool { return r.Code != 0 }

// The statuses of hosts that gave no return, as salt-ssh has them.
const (
	codeFunction   = 1
	codeConnection = 255
)

var errNotStarted = errors.New("not started, because the run was interrupted")

// Run runs a call on the hosts, some at a time, and yields each host's result as it comes.
// When ctx ends, or the caller stops reading, running commands are killed.
func (f *Fleet) Run(ctx context.Context, hosts []roster.Host, call Call) iter.Seq[Result] {
	if call.Progress == nil {
		call.Progress = func(string, string) {}
	}
	return func(yield func(Result) bool) {
		ctx, cancel := context.WithCancel(ctx)
		results := make(chan Result, f.maxProcs)
		var next atomic.Int64
		var workers sync.WaitGroup
		defer workers.Wait()
		defer cancel()
		abandoned := make(chan struct{})
		defer close(abandoned)
		for range min(f.maxProcs, len(hosts)) {
			workers.Go(func() {
				for i := int(next.Add(1)) - 1; i < len(hosts); i = int(next.Add(1)) - 1 {
					select {
					case results <- f.runHost(ctx, hosts[i], call):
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

func (f *Fleet) runHost(ctx context.Context, host roster.Host, call Call) (result Result) {
	defer func() {
		if fault := recover(); fault != nil {
			result = failure(codeFunction, fmt.Errorf("internal error, which is a bug in Pinch: %v", fault))
		}
		result.Host = host.ID
	}()
	if f.stopping() || ctx.Err() != nil {
		return failure(codeConnection, errNotStarted)
	}
	call.Progress(host.ID, "connecting")
	s, err := f.connect(ctx, host, call)
	if err != nil {
		return failure(codeConnection, err)
	}
	defer s.close()
	if call.Shell != "" {
		call.Progress(host.ID, call.Shell)
		return s.shell(ctx, call.Shell)
	}
	call.Progress(host.ID, call.Function)
	return f.runJob(ctx, s, call)
}

func (f *Fleet) stopping() bool {
	select {
	case <-f.Stopping:
		return true
	default:
		return false
	}
}

// failure is salt-ssh's object for a host that gave no return.
func failure(code int, cause error) Result {
	summary := "The function failed"
	if code == codeConnection {
		summary = "The host could not be reached"
	}
	code = cmp.Or(code, codeFunction)
	return Result{Code: code, Err: cause, Value: value.NewDict("stdout", "", "stderr", cause.Error(), "retcode", code, "_error", summary)}
}
