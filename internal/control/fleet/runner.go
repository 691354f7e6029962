package fleet

import (
	"context"
	"fmt"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// RunnerCall is the arguments of saltutil.runner.
type RunnerCall struct {
	// Name is the runner function.
	Name string `arg:"name,required"`
	// Arg lists its arguments.
	Arg []any `arg:"arg"`
	// Kwarg holds its named arguments.
	Kwarg *value.Dict `arg:"kwarg"`
	// More are named arguments too.
	More *value.Dict `arg:"**"`
}

// Args returns the arguments that the runner gets.
func (c RunnerCall) Args() value.Args {
	named := c.Kwarg.Clone()
	named.Update(c.More)
	return value.Args{Positional: c.Arg, Named: named}
}

// pillarRunner lets pillar read the mine as it has to on a Salt master. It reads as the host whose pillar it is.
func pillarRunner() engine.Module {
	return engine.Module{Name: "saltutil", Functions: []engine.Function{
		engine.Func("runner", func(ctx context.Context, job *engine.Job, c RunnerCall) (any, error) {
			if c.Name != "mine.get" {
				return nil, fmt.Errorf("outside an orchestration it runs only mine.get, not %s", c.Name)
			}
			return job.Call(ctx, c.Name, c.Args())
		}),
	}}
}
