package lint

import (
	"context"

	"github.com/pinch/pinch/internal/engine"
)

func customNeed(function string) need {
	return need(function + ", which is the tree's own code, and lint does not run that")
}

// functions is what templates know as `salt`.
type functions struct {
	*engine.Job
	checker *checker
}

func (f functions) Has(ctx context.Context, name string) bool {
	builtIn := f.Job.Has(ctx, name)
	if f.checker.custom.MayGiveFunction(name, builtIn) {
		f.checker.offline.raise(customNeed(name))
	}
	return builtIn
}
