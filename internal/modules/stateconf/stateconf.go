// Package stateconf holds the states that the stateconf renderer reads and generates.
package stateconf

import (
	"context"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// Module returns the stateconf states.
func Module() engine.Module {
	return engine.Module{
		Name:   "stateconf",
		States: []engine.StateFunction{engine.State[Set]("set"), engine.State[Set]("context")},
	}
}

// Set does nothing to the host. It holds settings for the stateconf renderer, and gives requisites something to name.
type Set struct {
	// Name is any text.
	Name string `arg:"name"`
	// Settings are the other arguments, which the rest of the file sees as a variable.
	Settings *value.Dict `arg:"**"`
}

// Check finds nothing to do.
func (Set) Check(context.Context, *engine.Job) (engine.Plan, error) { return engine.Plan{}, nil }
