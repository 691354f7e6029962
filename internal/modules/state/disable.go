package state

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
)

const disabledGrain = "state_runs_disabled"

type switchArgs struct {
	// States lists SLS names, state functions, globs of either, or "highstate".
	States []string `arg:"states,required,csv"`
}

func disabledOn(job *engine.Job) []string {
	patterns, _ := value.Items(job.Grains.Get(disabledGrain))
	return value.Strings(patterns)
}

func checkEnabled(job *engine.Job, names ...string) error {
	for _, pattern := range disabledOn(job) {
		for _, name := range names {
			if pyre.Fnmatch(pattern, name) {
				return fmt.Errorf("'%s' is disabled on this host; to allow it, run state.enable '%s'", name, pattern)
			}
		}
	}
	return nil
}

// listDisabled returns what state.disable has switched off on the host.
func listDisabled(_ context.Context, job *engine.Job, _ struct{}) ([]string, error) {
	return disabledOn(job), nil
}

// disable keeps some states from running on the host, until state.enable. It records them in a grain.
func disable(ctx context.Context, job *engine.Job, args switchArgs) (*value.Dict, error) {
	return setDisabled(ctx, job, append(othersDisabled(job, args.States), args.States...), "Disabled: "+strings.Join(args.States, ", "))
}

// enable undoes state.disable.
func enable(ctx context.Context, job *engine.Job, args switchArgs) (*value.Dict, error) {
	return setDisabled(ctx, job, othersDisabled(job, args.States), "Enabled: "+strings.Join(args.States, ", "))
}

func othersDisabled(job *engine.Job, names []string) []string {
	return slices.DeleteFunc(disabledOn(job), func(name string) bool { return slices.Contains(names, name) })
}

func setDisabled(ctx context.Context, job *engine.Job, names []string, message string) (*value.Dict, error) {
	_, err := job.Call(ctx, "grains.setval", value.NewArgs(disabledGrain, names))
	return value.NewDict("res", true, "msg", message), err
}
