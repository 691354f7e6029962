package orchestrate

import (
	"context"
	"fmt"
	"sync"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// maxNesting stops an orchestration that runs itself.
const maxNesting = 10

// history is what the steps of one orchestration have returned. Those that it runs may use the same IDs, so each has its own.
type history struct {
	depth   int
	returns sync.Map // by a step's ID
}

type historyKey struct{}

func historyOf(ctx context.Context) *history { return ctx.Value(historyKey{}).(*history) }

// nested returns the context of an orchestration that starts within ctx.
func nested(ctx context.Context) (context.Context, error) {
	depth := historyOf(ctx).depth + 1
	if depth > maxNesting {
		return nil, fmt.Errorf("orchestrations are nested more than %d deep: check that none runs itself", maxNesting)
	}
	return context.WithValue(ctx, historyKey{}, &history{depth: depth}), nil
}

// remember keeps the return of the step that is running, if one is.
func remember(ctx context.Context, job *engine.Job, returned any) {
	if job.Step != nil {
		historyOf(ctx).returns.Store(job.Step.ID, returned)
	}
}

type returnedArgs struct {
	// Step is the ID of a step of this orchestration that has run.
	Step string `arg:"step,required"`
	// Host picks one host's return, or one parallel runner's. Without it, there is a mapping from each host's ID.
	Host string `arg:"host"`
	// Key picks a value within that, as in a:b:0.
	Key string `arg:"key"`
}

// returned gives what an earlier step returned. Use it in a slot, which is filled when its own step starts.
func returned(ctx context.Context, job *engine.Job, a returnedArgs) (any, error) {
	found, ok := historyOf(ctx).returns.Load(a.Step)
	byHost, _ := found.(*value.Dict)
	switch {
	case !ok && job.Opts.Get("test") == true:
		return fmt.Sprintf("(what the step '%s' would return)", a.Step), nil
	case !ok:
		return nil, fmt.Errorf("the step '%s' has not run: require it, and call this from a slot rather than a template", a.Step)
	case a.Host != "" && !byHost.Has(a.Host):
		return nil, fmt.Errorf("the step '%s' did not run on '%s'%s", a.Step, a.Host, source.DidYouMean(a.Host, byHost.Names()))
	case a.Host != "":
		found = byHost.Get(a.Host)
	}
	if a.Key != "" {
		if found, ok = data.Traverse(found, a.Key, ":"); !ok {
			return nil, fmt.Errorf("the return of the step '%s' has no '%s'", a.Step, a.Key)
		}
	}
	return value.DeepCopy(found), nil
}
