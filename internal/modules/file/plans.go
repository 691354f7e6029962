package file

import (
	"cmp"
	"context"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// action returns the plan of a state that does one thing to a path. The verb is such as "created".
func action(path, verb string, preview, changes *value.Dict, do func(context.Context) error) engine.Plan {
	return engine.Plan{
		Comment: path + " would be " + verb,
		Preview: preview,
		Apply: func(ctx context.Context) (engine.Outcome, error) {
			if err := do(ctx); err != nil {
				return engine.Outcome{}, err
			}
			return engine.Outcome{Comment: path + " was " + verb, Changes: changes}, nil
		},
	}
}

// unlessBlocked returns the plan, unless it has work to do and any of the causes is not nil.
func unlessBlocked(plan engine.Plan, causes ...error) engine.Plan {
	if cause := cmp.Or(causes...); cause != nil && plan.Apply != nil {
		return engine.Blocked(plan.Preview, cause)
	}
	return plan
}

func correct(path string) engine.Plan { return engine.Satisfied("%s is in the correct state", path) }
