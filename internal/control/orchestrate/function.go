package orchestrate

import (
	"context"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/publish"
)

// Arguments are those of a function that runs on hosts.
type Arguments struct {
	// Arg lists them: name=value is a named argument.
	Arg any `arg:"arg"`
	// Kwarg holds named arguments.
	Kwarg *value.Dict `arg:"kwarg"`
}

func (a Arguments) call(function string) fleet.Call {
	if text, ok := a.Arg.(string); ok {
		a.Arg = value.ListOf(strings.Fields(text))
	}
	args := publish.Request{Arg: a.Arg}.Args()
	args.Named.Update(a.Kwarg)
	return fleet.Call{Function: function, Args: args}
}

// Function calls a function on hosts. It fails where that fails or returns False, and if the target matches no host.
type Function struct {
	// Name is the function.
	Name string `arg:"name"`
	Targeting
	Arguments
	// FailFunction is called on the controller with each host's return, and gives False for a bad one.
	FailFunction string `arg:"fail_function"`
	// ExpectMinions is accepted: a host that does not answer always fails the step, unless it is in fail_minions.
	ExpectMinions bool `arg:"expect_minions"`
	// AllowFail is how many hosts may fail without failing the step.
	AllowFail int `arg:"allow_fail"`
}

// Check implements engine.Checker.
func (f Function) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	return engine.Plan{
		Comment: fmt.Sprintf("%s would run on '%s'", f.Name, f.expr()),
		Apply:   func(ctx context.Context) (engine.Outcome, error) { return f.apply(ctx, job) },
	}, nil
}

func (f Function) apply(ctx context.Context, job *engine.Job) (engine.Outcome, error) {
	results, err := f.run(ctx, job, f.call(f.Name))
	if err != nil {
		return engine.Outcome{}, err
	}
	outcome := engine.Outcome{Comment: fmt.Sprintf("%s ran on %d hosts", f.Name, len(results)), Changes: value.NewDict("ret", returnsOf(results))}
	var failed []fleet.Result
	for _, result := range results {
		good := any(result.Value != false && (!result.Failed() || wentDown(f.Name, result)))
		if good == true && f.FailFunction != "" {
			if good, err = job.Call(ctx, f.FailFunction, value.NewArgs(result.Value)); err != nil {
				return outcome, err
			}
		}
		if !value.Truth(good) {
			failed = append(failed, result)
		}
	}
	return outcome, f.verdict(failed, f.AllowFail)
}

// callHosts calls a function on hosts, and returns each one's `ret` and `retcode`, by its ID.
func callHosts(ctx context.Context, job *engine.Job, a struct {
	// Target picks the hosts.
	Target any `arg:"tgt,required"`
	// Function is the function's name.
	Function string `arg:"fun,required"`
	Arguments
	// Kind is the kind of target.
	Kind string `arg:"tgt_type" default:"glob"`
},
) (*value.Dict, error) {
	results, err := Targeting{Target: a.Target, Kind: a.Kind}.run(ctx, job, a.call(a.Function))
	returns := value.NewDict()
	for _, result := range results {
		returns.Set(result.Host, value.NewDict("ret", result.Value, "retcode", result.Code))
	}
	return returns, err
}
