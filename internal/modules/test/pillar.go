package test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/value"
)

// CheckPillar fails unless some pillar keys, such as "app:port", are set and of the right types.
type CheckPillar struct {
	common
	// Present lists keys that may be of any type.
	Present []string `arg:"present"`
	// Boolean lists keys that must be True or False.
	Boolean []string `arg:"boolean"`
	// Integer lists keys that must be whole numbers.
	Integer []string `arg:"integer"`
	// String lists keys that must be text.
	String []string `arg:"string"`
	// Listing lists keys that must be lists.
	Listing []string `arg:"listing"`
	// Dictionary lists keys that must be mappings.
	Dictionary []string `arg:"dictionary"`
	// Verbose also names the keys that pass.
	Verbose bool `arg:"verbose"`
}

// Check implements engine.Checker.
func (s CheckPillar) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	pillar, err := job.Pillar(ctx)
	if err != nil {
		return engine.Plan{}, err
	}
	var faults []error
	var passed []string
	for _, wanted := range []struct {
		kind string
		keys []string
	}{{"", s.Present}, {"bool", s.Boolean}, {"int", s.Integer}, {"str", s.String}, {"list", s.Listing}, {"dict", s.Dictionary}} {
		for _, key := range wanted.keys {
			v, _ := data.Traverse(pillar, key, "")
			switch kind := value.TypeName(v); {
			case v == nil:
				faults = append(faults, fmt.Errorf("the pillar key '%s' is missing", key))
			case wanted.kind == "", wanted.kind == kind, wanted.kind == "int" && kind == "bool": // as in Python
				passed = append(passed, key)
			default:
				faults = append(faults, fmt.Errorf("the pillar key '%s' is of type %s, not %s", key, kind, wanted.kind))
			}
		}
	}
	if len(faults)+len(passed) == 0 {
		return engine.Plan{}, errors.New("name some keys under present, boolean, integer, string, listing or dictionary")
	}
	if s.Verbose {
		return engine.Satisfied("These pillar keys pass: %s", strings.Join(passed, ", ")), errors.Join(faults...)
	}
	return engine.Satisfied("All pillar keys pass"), errors.Join(faults...)
}
