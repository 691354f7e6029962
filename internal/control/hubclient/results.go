package hubclient

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os/user"
	"time"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/logline"
	"github.com/pinch/pinch/internal/wire"
)

// killGrace is how long a hub has to report once its job is killed.
const killGrace = 15 * time.Second

// NewRequest returns a call as a request, with the fleet's own settings.
func NewRequest(ctx context.Context, f *fleet.Fleet, call fleet.Call) (Request, error) {
	settings, err := config.Settings[struct {
		MaxProcs int `arg:"ssh_max_procs"`
	}](f.Config)
	request := Request{
		Function: call.Function, Shell: call.Shell, Args: wire.PackArgs(call.Args),
		Batch: call.Batch, MaxFailures: call.MaxFailures, MaxProcs: settings.MaxProcs,
		Progress: call.Progress != nil, LogLevel: logline.Lowest(ctx, f.Log),
	}
	if current, err := user.Current(); err == nil {
		request.User = current.Username
	}
	return request, err
}

// Results is fleet.Run through a hub, with the fleet's log and interrupts. Each host of request.Only has one result.
func Results(ctx context.Context, hub Hub, f *fleet.Fleet, request Request, progress func(host, activity string)) iter.Seq[fleet.Result] {
	return func(yield func(fleet.Result) bool) {
		following, stop := context.WithCancel(context.WithoutCancel(ctx))
		defer stop()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(killGrace, stop) })()
		reported := map[string]bool{}
		rest := func(result func(host string) fleet.Result) {
			hosts := request.Only
			if request.Runner && len(reported) == 0 {
				hosts = []string{"hub"}
			}
			for _, host := range hosts {
				if !reported[host] && !yield(result(host)) {
					return
				}
			}
		}
		run, updates, err := hub.Submit(following, request)
		if errors.Is(err, errLost) {
			rest(func(host string) fleet.Result { return fleet.CutOff(host, err) })
			return
		} else if err != nil {
			rest(func(host string) fleet.Result { return refused(host, err) })
			return
		}
		signal := func(signal wire.Signal) { _ = hub.Signal(following, Signal{run.Handle, signal}) } // a lost hub is reported below
		defer context.AfterFunc(ctx, func() { signal(wire.Kill) })()
		go func() {
			select {
			case <-f.Stopping:
				signal(wire.Stop)
			case <-following.Done():
			}
		}()
		for update, err := range updates {
			switch {
			case err != nil:
				rest(func(host string) fleet.Result {
					return fleet.CutOff(host, fmt.Errorf("%w; see the job %s", err, run.ID))
				})
				return
			case update.Log != nil:
				f.Log.Log(ctx, update.Log.Level, update.Log.Text)
			case update.Progress != nil && progress != nil:
				progress(update.Progress.Host, update.Progress.Activity)
			case update.Result != nil:
				if reported[update.Result.Host] = true; !yield(update.Result.Result()) {
					signal(wire.Kill)
					return
				}
			}
		}
		rest(func(host string) fleet.Result { return refused(host, errors.New("the target no longer picks it")) })
	}
}

func refused(host string, cause error) fleet.Result {
	result := fleet.Refused(cause).Result()
	result.Host = host
	return result
}
