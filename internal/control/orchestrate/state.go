package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// State applies states to hosts.
type State struct {
	Targeting
	// Highstate applies each host's highstate.
	Highstate bool `arg:"highstate"`
	// Top applies this top file.
	Top string `arg:"top"`
	// SLS applies these SLS files.
	SLS []string `arg:"sls,csv"`
	// Env is their environment.
	Env *string `arg:"saltenv"`
	// Test, if True, only previews this step. If False, it runs even when the orchestration is previewed.
	Test *bool `arg:"test"`
	// Pillar is added to each host's pillar.
	Pillar *value.Dict `arg:"pillar"`
	// PillarEnv is the environment of their pillar.
	PillarEnv *string `arg:"pillarenv"`
	// Exclude names states or files to leave out.
	Exclude any `arg:"exclude"`
	// Queue waits for another state run on a host, rather than failing.
	Queue bool `arg:"queue"`
	// Concurrent runs even beside another state run.
	Concurrent bool `arg:"concurrent"`
	// ExpectMinions fails the step if the target matches no host.
	ExpectMinions bool `arg:"expect_minions" default:"true"`
	// AllowFail is how many hosts may fail without failing the step.
	AllowFail int `arg:"allow_fail"`
}

// Check implements engine.Checker.
func (s State) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	var call fleet.Call
	switch {
	case s.Highstate:
		call = fleet.Call{Function: "state.highstate"}
	case s.Top != "":
		call = fleet.Call{Function: "state.top", Args: value.NewArgs(s.Top)}
	case len(s.SLS) > 0:
		call = fleet.Call{Function: "state.sls", Args: value.NewArgs(strings.Join(s.SLS, ","))}
	default:
		return engine.Plan{}, errors.New("nothing to apply: give sls, top or highstate")
	}
	call.Args.Named = given("saltenv", s.Env, "pillar", s.Pillar, "pillarenv", s.PillarEnv, "exclude", s.Exclude,
		"queue", s.Queue, "concurrent", s.Concurrent, "test", s.Test)
	return engine.Plan{
		Apply: func(ctx context.Context) (engine.Outcome, error) { return s.apply(ctx, job, call) },
		Rehearse: func(ctx context.Context) (engine.Outcome, error) {
			preview := call
			if s.Test == nil {
				preview.Args = call.Args.With("test", true)
			}
			return s.apply(ctx, job, preview)
		},
	}, nil
}

func (s State) apply(ctx context.Context, job *engine.Job, call fleet.Call) (engine.Outcome, error) {
	results, err := s.run(ctx, job, call)
	if err != nil {
		return noHosts(err, s.ExpectMinions)
	}
	var notable, failed []fleet.Result
	for _, result := range results {
		if result.Failed() {
			failed = append(failed, result)
		}
		if result.Failed() || changed(result.Value) {
			notable = append(notable, result)
		}
	}
	outcome := engine.Outcome{
		Comment: fmt.Sprintf("Ran on %d hosts: %d changed, %d failed", len(results), len(notable)-len(failed), len(failed)),
	}
	if len(notable) > 0 {
		outcome.Changes = value.NewDict("out", "highstate", "ret", returnsOf(notable))
		outcome.Pending = call.Args.Named.Get("test") == true
	}
	return outcome, s.verdict(failed, s.AllowFail)
}

// changed reports whether a state run changed something, or would.
func changed(returned any) bool {
	run, _ := returned.(*value.Dict)
	for key := range run.All() {
		if state := run.Dict(key); value.Truth(state.Get("changes")) || state.Get("result") == nil {
			return true
		}
	}
	return false
}
