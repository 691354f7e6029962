package saltcheck

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
)

// A test's status is one of these. A failure goes on to say why.
const (
	pass = "Pass"
	fail = "Fail"
	skip = "Skip"
)

// setUp is the function that needs no assertion: it passes if its states do.
const setUp = "saltcheck.state_apply"

type test struct {
	Function    string        `arg:"module_and_function,required"`
	Args        []any         `arg:"args"`
	Kwargs      *value.Dict   `arg:"kwargs"`
	Pillar      *value.Dict   `arg:"pillar_data|pillar-data"`
	Assertions  []*value.Dict `arg:"assertions"`
	PrintResult bool          `arg:"print_result" default:"true"`
	Details     *bool         `arg:"output_details"`

	assertions []assertion
}

func rounded(seconds float64) float64 { return math.Round(seconds*1e4) / 1e4 }

// run returns one test's result. Whatever goes wrong fails that test alone.
func run(ctx context.Context, job *engine.Job, written any) *value.Dict {
	start := time.Now()
	fields, _ := written.(*value.Dict)
	if value.Truth(fields.Get("skip")) {
		return value.NewDict("status", skip, "duration", 0.0)
	}
	result := value.NewDict("status", fail+" - invalid test")
	if t, err := parse(ctx, job, fields); err != nil {
		result.Set("reason", err.Error())
	} else if result, err = t.run(ctx, job); err != nil {
		result = value.NewDict("status", fail+": "+err.Error())
	}
	result.Set("duration", rounded(time.Since(start).Seconds()))
	return result
}

func parse(ctx context.Context, job *engine.Job, fields *value.Dict) (test, error) {
	if fields == nil {
		return test{}, errors.New("a test must be a mapping")
	}
	t, err := bind.Fields[test](fields)
	if err != nil || t.Function == setUp {
		return t, err
	}
	groups := t.Assertions
	if len(groups) == 0 {
		groups = []*value.Dict{fields}
	}
	for _, group := range groups {
		a, err := parseAssertion(group)
		if err != nil {
			return t, err
		}
		t.assertions = append(t.assertions, a)
	}
	_, err = job.Function(ctx, t.Function)
	return t, err
}

func (t test) run(ctx context.Context, job *engine.Job) (*value.Dict, error) {
	args := value.Args{Positional: t.Args, Named: t.Kwargs}
	if t.Pillar.Len() > 0 {
		args = args.With("pillar", t.Pillar)
	}
	returned, err := job.Execute(ctx, t.Function, args)
	if err != nil {
		return nil, err
	}
	if t.Function == setUp {
		if returned.Code != 0 {
			return nil, fmt.Errorf("the states did not apply; run state.apply %s to see why", value.Repr(value.NewList(t.Args...)))
		}
		return value.NewDict("status", pass), nil
	}
	if t.Details == nil {
		details, err := job.Call(ctx, "config.get", value.NewArgs("saltcheck_output_details", false))
		if err != nil {
			return nil, err
		}
		t.Details = new(value.Truth(details))
	}
	if len(t.Assertions) == 0 {
		return t.assertions[0].judge(t, returned.Value), nil
	}
	result, status := value.NewDict(), pass
	for i, a := range t.assertions {
		part := a.judge(t, returned.Value)
		if result.Set(fmt.Sprint("assertion", i+1), part); failed(part) {
			status = fail
		}
	}
	result.Set("status", status)
	return result, nil
}
