package engine

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"reflect"
	"runtime/debug"
	"slices"
	"strconv"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// call is one state's turn: its conditions, its function, and its reaction to what it watches.
type call struct {
	*compile.Chunk
	job        *Job // its own copy
	function   StateFunction
	fault      error // why it cannot be called at all
	test, mock bool
	listener   bool                            // only its reaction is wanted
	batch      func() ([]*compile.Chunk, bool) // the others for an Aggregator; may be nil
}

func (r *run) newCall(ctx context.Context, chunk *compile.Chunk, test bool) *call {
	job := *r.job
	job.Step = &Step{Chunk: chunk, Run: r.graph.Chunks, Whole: r.Whole, Selective: r.Only != "", Result: r.entryOf}
	c := &call{Chunk: chunk, job: &job, test: test, mock: r.Mock}
	c.function, c.fault = job.Resolve(ctx, chunk)
	if runas := chunk.Args.Text("runas"); runas != "" && !c.function.takes("runas") {
		job.Host.RunAs = runas
	}
	job.Host.Password = cmp.Or(chunk.Args.Text("runas_password"), job.Host.Password)
	return c
}

// Resolve returns a chunk's state function, or else why the chunk cannot be called.
func (r *Registry) Resolve(chunk *compile.Chunk) (StateFunction, error) {
	function, err := r.FindState(chunk.StateFunction(), nil)
	if err != nil {
		return function, &source.Error{Pos: chunk.Pos, Err: err}
	}
	return function, function.admitChunk(chunk)
}

func (s StateFunction) admitChunk(chunk *compile.Chunk) error {
	if given := chunk.Args.Get("name"); value.Truth(given) && value.TypeName(given) != "str" {
		return source.Errorf(chunk.ArgPos("names"), "the name %s is read as a value of type %s; put it in quotes", chunk.Name, value.TypeName(given))
	}
	if _, err := umaskOf(chunk); err != nil {
		return err
	}
	given := func(name string) bool { return chunk.Args.Has(name) }
	for _, param := range s.signature().Params {
		if param.Required && !given(param.Name) && !slices.ContainsFunc(param.Aliases, given) {
			return source.Errorf(chunk.Pos, "%s needs the argument '%s'", chunk.StateFunction(), param.Name)
		}
	}
	return nil
}

func (s StateFunction) signature() *bind.Signature {
	if s.Args == nil {
		return &bind.Signature{}
	}
	return bind.SignatureOf(s.Args)
}

// takes reports whether the function handles an argument itself.
func (s StateFunction) takes(name string) bool { return s.signature().Has(name) }

// watcher reports whether the state may be a Watcher.
func (c *call) watcher() bool {
	return c.function.Args == nil || c.function.Args.Implements(reflect.TypeFor[Watcher]())
}

// umaskOf reads the digits as octal, whether YAML made them text or a number.
func umaskOf(chunk *compile.Chunk) (*fs.FileMode, error) {
	text := chunk.Args.Text("umask")
	if text == "" {
		return nil, nil
	}
	bits, err := strconv.ParseUint(text, 8, 12)
	if err != nil {
		return nil, source.Errorf(chunk.ArgPos("umask"), "the umask '%s' is not valid; write it in octal, such as '027'", text)
	}
	return new(fs.FileMode(bits).Perm()), nil
}

// isolate gives a parallel state its own copy of all that the states after it may change.
func (c *call) isolate() {
	c.job.Grains, c.job.Opts, c.job.pillar = value.DeepCopy(c.job.Grains), value.DeepCopy(c.job.Opts), value.DeepCopy(c.job.pillar)
	if c.batch != nil {
		others, on := c.batch()
		c.batch = func() ([]*compile.Chunk, bool) { return others, on }
	}
}

// complete finishes the turn, given what gate returned.
func (c *call) complete(ctx context.Context, gated *result) *result {
	if c.fault != nil {
		return gated
	}
	own := c.persist(ctx, gated, c.listener)
	watched := len(c.job.Step.Changed) > 0 && !c.listener && c.watcher()
	if !watched || own.gated || own.changed() && !own.ForceWatch || c.job.stopped(ctx) && own.failed() {
		return own
	}
	reaction := c.persist(ctx, nil, true)
	if own.changed() {
		changes := own.Changes.Clone()
		changes.Update(reaction.Changes)
		reaction.Changes = changes
	}
	return reaction
}

// attempt calls the state function once, unless a condition has already decided, and then lets check_cmd judge.
func (c *call) attempt(ctx context.Context, gated *result, react bool) *result {
	return c.guard(func() *result {
		outcome := gated
		if outcome == nil {
			outcome = c.invoke(ctx, react)
		}
		return c.verify(ctx, outcome)
	})
}

// guard turns a panic into the failure of this state alone.
func (c *call) guard(work func() *result) (outcome *result) {
	defer func() {
		if cause := recover(); cause != nil {
			c.job.Log.Debug("a state panicked", "state", c.Key(), "stack", string(debug.Stack()))
			outcome = failure(fmt.Errorf("%s hit a bug in Pinch, which is worth reporting: %v", c.StateFunction(), cause))
		}
	}()
	return work()
}

func (c *call) invoke(ctx context.Context, react bool) *result {
	if c.mock {
		return success("Not called, mocked")
	}
	args := c.arguments()
	if err := fillSlots(ctx, c.job, args); err != nil {
		return failure(err)
	}
	outcome := c.apply(ctx, args, react)
	if isSlot(c.Name) {
		outcome.name = args.Get("name")
	}
	return outcome
}

// arguments returns a copy of the arguments that are the state function's own.
func (c *call) arguments() *value.Dict {
	args := value.NewDict()
	for name, v := range c.Args.All() {
		if text := value.Str(name); !compile.IsKeyword(text) || c.function.takes(text) {
			args.Set(name, value.DeepCopy(v))
		}
	}
	return args
}

// apply is the one place that knows about test=True.
func (c *call) apply(ctx context.Context, args *value.Dict, react bool) *result {
	plan, err := c.plan(ctx, args, react)
	if plan.Tidy != nil && !c.test {
		plan.Tidy()
	}
	outcome := Outcome{Comment: plan.Comment}
	switch {
	case err != nil:
		outcome.Comment = ""
	case c.test && plan.Rehearse != nil:
		outcome, err = plan.Rehearse(ctx)
	case plan.Apply == nil:
	case c.test:
		outcome.Changes, outcome.Pending = plan.Preview, true
	default:
		outcome, err = plan.Apply(ctx)
	}
	outcome.Warnings = append(plan.Warnings, outcome.Warnings...)
	return resultOf(outcome, err)
}

func (c *call) plan(ctx context.Context, args *value.Dict, react bool) (Plan, error) {
	if err := c.function.Admit(args); err != nil {
		return Plan{}, source.Errorf(c.Pos, "%s: %w", c.StateFunction(), err)
	}
	state, err := c.function.Bind(c.function.withoutListed(args))
	if err != nil {
		return Plan{}, source.Errorf(c.Pos, "%s: %w", c.StateFunction(), err)
	}
	job := *c.job
	if umask, _ := umaskOf(c.Chunk); umask != nil && !c.function.takes("umask") { // Resolve has checked it
		job.Host.Umask = umask
	}
	if react {
		watcher, ok := state.(Watcher)
		if !ok {
			return Plan{}, source.Errorf(c.Pos, "%s has no reaction to changes, so it cannot listen; use onchanges", c.StateFunction())
		}
		return watcher.Watch(ctx, &job)
	}
	if aggregator, ok := state.(Aggregator); ok && c.batch != nil {
		if others, on := c.batch(); on {
			return aggregator.Aggregate(ctx, &job, others)
		}
	}
	return state.Check(ctx, &job)
}
