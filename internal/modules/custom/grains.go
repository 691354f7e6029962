package custom

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/value"
)

// AddGrains lays what the functions in _grains return over the grains so far. As in Salt, one that fails is only logged.
func (l *Loader) AddGrains(ctx context.Context, into *value.Dict) {
	// Pillar is compiled from the grains, so it cannot be had yet.
	job := l.job.WithPillar(value.NewDict())
	job.Grains = into
	for _, f := range l.files(grains, every) {
		m := l.load(ctx, job, f)
		if m.fault != nil && !m.declined {
			job.Log.Error(m.unavailable().Error())
		}
		for _, function := range slices.Sorted(maps.Keys(m.functions)) {
			var returned any
			var err error
			if m.source == nil {
				returned, err = m.runProgram(ctx, job, function, value.Args{}, nil)
			} else {
				returned, err = m.helper.Ask(ctx, l.serve(ctx, job), "grains", m.key, function)
			}
			if err != nil {
				job.Log.Error(fmt.Sprintf("the grains function %s.%s failed: %v", f.stem, function, err))
			}
			if found, _ := returned.(*value.Dict); value.Truth(job.Opts.Get("grains_deep_merge")) {
				data.Update(into, found, false)
			} else {
				into.Update(found)
			}
		}
	}
}
