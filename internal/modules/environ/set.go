package environ

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

type clearing struct {
	// A value of False unsets a variable, rather than emptying it.
	FalseUnsets bool `arg:"false_unsets"`
	// Treat each variable that is not named as if its value were False.
	ClearAll bool `arg:"clear_all"`
	lasting
}

// wanted returns each variable's new text, or None to unset it.
func (c clearing) wanted(job *engine.Job, given *value.Dict) (*value.Dict, error) {
	wanted := value.NewDict()
	if c.ClearAll && c.isPermanent() {
		return nil, errors.New("clear_all cannot go with permanent: it would erase the variables that Windows itself needs")
	} else if c.ClearAll {
		for _, name := range slices.Sorted(maps.Keys(variables(job))) {
			wanted.Set(name, false)
		}
	}
	for name, v := range given.All() {
		if folded := host.Fold(value.Str(name)); folded != value.Str(name) {
			wanted.Delete(folded)
		}
		wanted.Set(value.Str(name), v)
	}
	for _, name := range wanted.Names() {
		switch text, isText := wanted.Get(name).(string); {
		case name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(text, "\x00"):
			return nil, fmt.Errorf("%q cannot be set: a name has no = and is not empty, and neither it nor a value has a NUL", name)
		case isText:
		case wanted.Get(name) != false:
			return nil, fmt.Errorf("the value of %s must be text or False, not this %s; put it in quotes", name, value.TypeName(wanted.Get(name)))
		case c.FalseUnsets:
			wanted.Set(name, nil)
		default:
			wanted.Set(name, "")
		}
	}
	return wanted, nil
}

func (l lasting) apply(job *engine.Job, wanted *value.Dict) error {
	if l.isPermanent() {
		if err := l.store(job, wanted); err != nil {
			return err
		}
	}
	for _, name := range wanted.Names() {
		if text, ok := wanted.Get(name).(string); ok {
			job.Host.Env.Set(name, text)
		} else {
			job.Host.Env.Unset(name)
		}
	}
	return nil
}

type setenvArgs struct {
	// The variables' names and values.
	Variables *value.Dict `arg:"environ,required"`
	clearing
}

// setenv sets several variables for the rest of the job.
func setenv(_ context.Context, job *engine.Job, args setenvArgs) (*value.Dict, error) {
	wanted, err := args.wanted(job, args.Variables)
	if err != nil {
		return nil, err
	}
	return wanted, args.apply(job, wanted)
}

type setvalArgs struct {
	variable
	// Text, or False.
	Value any `arg:"val,required"`
	// A value of False unsets the variable, rather than emptying it.
	FalseUnsets bool `arg:"false_unsets"`
	lasting
}

// setval sets a variable for the rest of the job.
func setval(ctx context.Context, job *engine.Job, args setvalArgs) (any, error) {
	set, err := setenv(ctx, job, setenvArgs{value.NewDict(args.Name, args.Value), clearing{FalseUnsets: args.FalseUnsets, lasting: args.lasting}})
	return set.Get(args.Name), err
}

// Setenv makes sure that the commands of later states get some environment variables.
type Setenv struct {
	// The variable's name, unless value is a mapping.
	Name string `arg:"name,required"`
	// Text, False, or a mapping of names to either.
	Value any `arg:"value,required"`
	clearing
}

// Check implements engine.Checker.
func (s Setenv) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	given, ok := s.Value.(*value.Dict)
	if !ok {
		given = value.NewDict(s.Name, s.Value)
	}
	wanted, err := s.wanted(job, given)
	if err == nil && s.isPermanent() {
		return s.planPermanent(job, wanted)
	}
	current, differing := value.Of(variables(job)).(*value.Dict), value.NewDict()
	for name, v := range wanted.All() {
		if current.Get(host.Fold(value.Str(name))) != v {
			differing.Set(name, v)
		}
	}
	if differing.Len() == 0 {
		return engine.Satisfied("The variables are already set"), err
	}
	return engine.Plan{
		// Salt previews this state as a success: it changes nothing that outlasts the run.
		Rehearse: func(context.Context) (engine.Outcome, error) {
			return engine.Outcome{Comment: "The variables would be set", Changes: differing}, nil
		},
		Apply: func(context.Context) (engine.Outcome, error) {
			return engine.Outcome{Comment: "The variables were set", Changes: wanted}, s.apply(job, wanted)
		},
	}, nil
}

// planPermanent goes by the registry. The job's own variables follow, and that is no change to report.
func (s Setenv) planPermanent(job *engine.Job, wanted *value.Dict) (engine.Plan, error) {
	differing, err := s.unstored(wanted)
	plan := tool.Change("The environment", "changed permanently", wanted, func(context.Context) error { return s.apply(job, wanted) })
	if plan.Preview = differing; differing.Len() == 0 {
		settled := engine.Outcome{Comment: "The variables are already set"}
		plan.Rehearse = func(context.Context) (engine.Outcome, error) { return settled, nil }
		plan.Apply = func(context.Context) (engine.Outcome, error) { return settled, s.apply(job, wanted) }
	}
	return plan, err
}
