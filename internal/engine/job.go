// Package engine holds the registry of functions, and runs states with their requisites.
package engine

import (
	"context"
	"log/slog"
	"sync"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
)

// Job is one call on one host, and all that a function may use.
// Copies, which the engine makes for each state, share the job's caches.
type Job struct {
	Registry   *Registry
	Loader     Loader // may be nil
	Files      tree.Files
	Controller Controller
	Observer   Observer // may be nil
	Host       host.Runner
	Log        *slog.Logger
	// Grains and Opts are what templates see. Opts has id, saltenv, pillarenv, test and the like.
	Grains, Opts *value.Dict
	// CollectGrains reads the host's grains afresh, for reload_grains. It may be nil.
	CollectGrains func(ctx context.Context) (*value.Dict, error)
	// Stages are the renderers that need I/O.
	Stages map[string]render.Stage
	// Templates holds the parsed templates. Jobs may share it; NewJob fills in a nil one.
	Templates *render.Cache
	// Login describes how the controller got in. It is zero where no key was used.
	Login Login
	// Stopping is closed when the run should end after the state that it is on.
	Stopping <-chan struct{}
	// Step is the state being run, or nil outside one.
	Step *Step

	pillar *value.Dict // set by WithPillar
	memo   *sync.Map
}

// Controller is the other end of the tunnel.
type Controller interface {
	// Pillar compiles this host's pillar. Faults are listed under the key _errors, as in Salt.
	Pillar(ctx context.Context, request PillarRequest) (*value.Dict, error)
	// Ask calls one of the controller's services, such as "tops" or "mine.get".
	Ask(ctx context.Context, service string, args value.Args) (any, error)
}

// PillarRequest says which pillar a host wants. Empty fields mean the configured defaults.
type PillarRequest struct {
	Env, PillarEnv string
	Override       *value.Dict // inline pillar
	Encoding       string      // pillar_enc: the renderer that decrypts Override
}

// Observer hears of each state as it runs, from any goroutine.
type Observer interface {
	StateStarted(chunk *compile.Chunk, number, total int)
	// StateFinished gets the state's entry in the run's return, and must not change it.
	StateFinished(key string, result *value.Dict)
}

// Login is the controller's SSH login. Keys are in the form of authorized_keys.
type Login struct {
	User string
	Key  string   // the key that logged in
	Held []string // every key that the controller could log in with
}

// Step is one state within its run.
type Step struct {
	*compile.Chunk
	// Run holds all of the run's chunks, in order. They are read-only.
	Run []*compile.Chunk
	// Whole reports whether Run is the host's entire highstate.
	Whole bool
	// Selective reports whether some of Run is left out, as by state.sls_id.
	Selective bool
	// Changed holds, during Watch, the watched states that changed.
	Changed []*compile.Chunk
	// Result returns the entry of a chunk that has finished, or nil.
	Result func(*compile.Chunk) *value.Dict
}

// NewJob returns a job with the given fields, and empty caches.
func NewJob(fields Job) *Job {
	fields.memo = &sync.Map{}
	if fields.Host.Env == nil {
		fields.Host.Env = host.NewEnviron()
	}
	if fields.Templates == nil {
		fields.Templates = &render.Cache{}
	}
	if fields.Log == nil {
		fields.Log = slog.New(slog.DiscardHandler)
	}
	return &fields
}

// ID returns the host's ID.
func (j *Job) ID() string { return j.Opts.Text("id") }

// Env returns the environment that salt:// URLs default to.
func (j *Job) Env() string {
	if j.Step != nil && j.Step.Chunk != nil {
		if env := j.Step.Args.Text("saltenv"); env != "" && !value.Truth(j.Opts.Get("lock_saltenv")) {
			return env
		}
		if j.Step.Env != "" {
			return j.Step.Env
		}
	}
	if env := j.Opts.Text("saltenv"); env != "" {
		return env
	}
	return "base"
}

type pillarKey struct{}

// Pillar returns the host's pillar, which is fetched when first needed.
func (j *Job) Pillar(ctx context.Context) (*value.Dict, error) {
	if j.pillar != nil {
		return j.pillar, nil
	}
	return Cached(j, pillarKey{}, func() (*value.Dict, error) { return j.Controller.Pillar(ctx, PillarRequest{}) })
}

// WithPillar returns a copy of the job that sees another pillar.
func (j *Job) WithPillar(pillar *value.Dict) *Job {
	derived := *j
	derived.pillar = pillar
	return &derived
}

// WithOptions returns a copy of the job in which some options, as alternating names and values, differ.
func (j *Job) WithOptions(pairs ...any) *Job {
	derived := *j
	derived.Opts = j.Opts.Clone()
	derived.Opts.Update(value.NewDict(pairs...))
	return &derived
}

// Renderer returns a renderer whose templates call functions through this job.
func (j *Job) Renderer(ctx context.Context) (*render.Renderer, error) {
	pillar, err := j.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	renderer := &render.Renderer{
		Files: j.Files, Salt: j, Grains: j.Grains, Pillar: pillar, Opts: j.Opts, Stages: j.Stages,
		Cache: j.Templates,
	}
	if j.Loader != nil {
		renderer.Python = func(ctx context.Context, script render.Script) (any, error) {
			return j.Loader.RunScript(ctx, j, script)
		}
	}
	return renderer, nil
}

// Cached returns the job's value for a key, computing it once. A key is of a type that its package owns.
func Cached[T any](j *Job, key any, compute func() (T, error)) (T, error) {
	once, _ := j.memo.LoadOrStore(key, sync.OnceValues(compute))
	return once.(func() (T, error))()
}

// Shared returns the job's own T for a key, at first zero. Parallel states share it, so it needs a lock.
func Shared[T any](j *Job, key any) *T {
	shared, _ := j.memo.LoadOrStore(key, new(T))
	return shared.(*T)
}

// Forget drops a value of Cached or Shared.
func (j *Job) Forget(key any) { j.memo.Delete(key) }
