package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
)

// world records what the states of a test did.
type world struct {
	mutex sync.Mutex
	log   []string
	stop  chan struct{}
}

type worldKey struct{}

func worldOf(job *engine.Job) *world { return engine.Shared[world](job, worldKey{}) }

func (w *world) note(format string, args ...any) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.log = append(w.log, fmt.Sprintf(format, args...))
}

// act is the state t.act, which changes something unless told otherwise.
type act struct {
	Name  string      `arg:"name"`
	Does  string      `arg:"does"`
	Extra *value.Dict `arg:"**"`
}

func (a act) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	if a.Does == "nothing" {
		return engine.Satisfied("fine"), nil
	}
	changes := value.NewDict("did", a.Name)
	return engine.Plan{Preview: changes, Apply: func(context.Context) (engine.Outcome, error) {
		switch w := worldOf(job); a.Does {
		case "fail":
			return engine.Outcome{}, errors.New("it broke")
		case "panic":
			panic("out of range")
		case "stop":
			close(w.stop)
		case "mutate":
			job.Grains.Set("touched", true)
			a.Extra.Dict("data").Set("touched", true)
		case "report":
			w.note("%s as %q with umask %v in %s", value.Repr(a.Extra), job.Host.RunAs, job.Host.Umask, job.Env())
		default:
			w.note("%s", a.Name)
		}
		return engine.Outcome{Changes: changes}, nil
	}}, nil
}

func (a act) Aggregate(ctx context.Context, job *engine.Job, others []*compile.Chunk) (engine.Plan, error) {
	for _, other := range others {
		a.Name += "+" + other.Name
	}
	return a.Check(ctx, job)
}

type anyArgs struct {
	Args   []any       `arg:"*"`
	Kwargs *value.Dict `arg:"**"`
}

func newJob(opts ...any) *engine.Job {
	echo := func(_ context.Context, _ *engine.Job, a anyArgs) (*value.Dict, error) {
		return value.NewDict("args", a.Args, "kwargs", a.Kwargs), nil
	}
	send := func(_ context.Context, job *engine.Job, a anyArgs) (bool, error) {
		worldOf(job).note("event %s", a.Args[0])
		return true, nil
	}
	stop := make(chan struct{})
	job := engine.NewJob(engine.Job{
		Grains: value.NewDict(), Opts: value.NewDict(opts...), Stopping: stop,
		Registry: engine.NewRegistry(
			engine.Module{
				Name:      "t",
				States:    []engine.StateFunction{engine.State[act]("act").Refuses("exotic").Ignores("harmless")},
				Functions: []engine.Function{engine.Pure("echo", echo)},
			},
			engine.Module{Name: "event", Functions: []engine.Function{engine.Func("send", send)}},
		),
	})
	worldOf(job).stop = stop
	return job
}

func chunksOf(t testing.TB, sls string) []*compile.Chunk {
	t.Helper()
	files := tree.Memory{"base": {"main.sls": "#!yaml\n" + sls}}
	compiler := compile.Compiler{Library: compile.NewLibrary(files), Renderer: &render.Renderer{Files: files}}
	high, err := compiler.Render(t.Context(), compile.Matches{{Env: "base", Names: []string{"main"}}})
	if err != nil {
		t.Fatal(err)
	}
	chunks, err := high.Compile(nil)
	if err != nil {
		t.Fatal(err)
	}
	return chunks
}

// ran is what a run returned.
type ran struct {
	entries []*value.Dict
	code    int
	log     string
}

func run(t testing.TB, job *engine.Job, sls string, options engine.RunOptions) ran {
	t.Helper()
	result := job.Run(t.Context(), chunksOf(t, sls), options)
	r := ran{code: result.Code, log: strings.Join(worldOf(job).log, " ")}
	for _, entry := range result.Value.(*value.Dict).All() {
		r.entries = append(r.entries, entry.(*value.Dict))
	}
	return r
}

// results lists each ID with its result, in order.
func (r ran) results() string {
	var words []string
	for _, entry := range r.entries {
		words = append(words, entry.Text("__id__")+"="+value.Str(entry.Get("result")))
	}
	return strings.Join(words, " ")
}
