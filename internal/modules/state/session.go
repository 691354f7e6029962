package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/match"
	"github.com/pinch/pinch/internal/lang/value"
)

// scope is the arguments that choose the tree and the pillar.
type scope struct {
	// Test only reports what would change.
	Test *bool `arg:"test"`
	// Saltenv is the environment to take states from. A highstate takes them from all by default.
	Saltenv string `arg:"saltenv"`
	// Pillarenv is the only environment to take pillar from.
	Pillarenv string `arg:"pillarenv"`
	// Pillar is a mapping that is merged over the host's pillar.
	Pillar *value.Dict `arg:"pillar"`
	// PillarEnc is the renderer, such as gpg, that decrypts the values of pillar.
	PillarEnc string `arg:"pillar_enc"`
	// Queue waits for another state run on the host to end, rather than fail. The default is the option state_queue.
	Queue *bool `arg:"queue"`
	// Concurrent runs even while another state run is under way, which is rarely safe.
	Concurrent bool `arg:"concurrent"`
}

// options is the arguments that most functions share.
type options struct {
	scope
	// Exclude lists SLS names or globs to leave out, or mappings such as {id: ID}.
	Exclude []any `arg:"exclude,csv"`
	// Mock calls no state function, and so shows only the order.
	Mock bool `arg:"mock"`
	// Force goes on even if the pillar has errors.
	Force bool `arg:"force"`
	// Terse leaves out the states that succeeded without changes.
	Terse bool `arg:"terse"`
	// Whitelist keeps only these of the SLS files that the top file gives.
	Whitelist []string `arg:"whitelist,csv"`
}

// These options keep what saltenv and state_top were before a call chose its own, so that Highstate is still the host's.
const (
	configuredEnv = "__highstate_saltenv"
	configuredTop = "__highstate_top"
)

// session is one call's view of the tree.
type session struct {
	options
	job      *engine.Job
	compiler *compile.Compiler
	request  engine.PillarRequest
	host     match.Host
}

// pillarError lists the faults of a pillar.
type pillarError struct{ faults []string }

func (e pillarError) Error() string { return fmt.Sprint("the pillar failed to render: ", e.faults) }

// reply turns a fault into Salt's list of messages.
func reply(result engine.Return, err error) (engine.Return, error) {
	if broken, ok := errors.AsType[pillarError](err); ok {
		messages := append([]string{"Pillar failed to render with the following messages:"}, broken.faults...)
		return engine.Return{Value: messages, Code: engine.CodePillarError}, nil
	} else if err != nil {
		return engine.Return{Value: compile.Messages(err), Code: engine.CodeCompileError}, nil
	}
	return result, nil
}

// selection is the part of the tree that a call is about: some SLS files, or with fromTop, the highstate.
type selection struct {
	mods    []string
	fromTop bool
}

// open fetches the pillar, and meanwhile the files that will be needed first.
func open(ctx context.Context, job *engine.Job, o options, wanted selection) (*session, error) {
	s := &session{options: o}
	if err := s.chooseEnvs(job, wanted); err != nil {
		return nil, err
	}
	s.compiler = &compile.Compiler{Library: compile.NewLibrary(job.Files), Opts: s.job.Opts}
	var fetching sync.WaitGroup
	defer fetching.Wait()
	if wanted.fromTop {
		fetching.Go(func() { s.compiler.PreloadTops(ctx) })
	} else if env := s.job.Env(); len(wanted.mods) > 0 {
		fetching.Go(func() { s.compiler.Preload(ctx, env, wanted.mods) })
	}

	pillar, err := s.fetchPillar(ctx)
	if err != nil {
		return nil, err
	}
	// Salt also takes `test: True` from grains and pillar, to hold a host in preview.
	test := value.Truth(job.Opts.Get("test")) || job.Grains.Get("test") == true || pillar.Get("test") == true
	s.Test = cmp.Or(s.Test, &test)
	s.job = s.job.WithPillar(pillar).WithOptions("test", *s.Test)
	s.host = match.Host{ID: job.ID(), Grains: job.Grains, Pillar: pillar, Nodegroups: job.Opts.Dict("nodegroups")}
	s.compiler.Renderer, err = s.job.Renderer(ctx)
	return s, err
}

func (s *session) chooseEnvs(job *engine.Job, wanted selection) error {
	configured := job.Opts.Text("saltenv")
	if s.Saltenv != "" && s.Saltenv != configured && value.Truth(job.Opts.Get("lock_saltenv")) {
		return errors.New("the option lock_saltenv is set, so saltenv cannot be changed")
	}
	s.request = engine.PillarRequest{Env: s.Saltenv, PillarEnv: s.Pillarenv, Override: s.Pillar, Encoding: s.PillarEnc}
	if value.Truth(job.Opts.Get("pillarenv_from_saltenv")) {
		s.request.PillarEnv = cmp.Or(s.Pillarenv, s.Saltenv)
	}
	s.job = job.WithOptions()
	if env := cmp.Or(s.Saltenv, configured); env != "" || len(wanted.mods) > 0 {
		s.job.Opts.Set("saltenv", cmp.Or(env, "base"))
		s.job.Opts.Set(configuredEnv, env)
	}
	if s.request.PillarEnv != "" {
		s.job.Opts.Set("pillarenv", s.request.PillarEnv)
	}
	if job.Step != nil {
		// What a state starts is no part of that state's SLS, and reports through it alone.
		s.job.Step, s.job.Observer = nil, nil
	}
	return nil
}

func (s *session) fetchPillar(ctx context.Context) (pillar *value.Dict, err error) {
	if s.request == (engine.PillarRequest{}) {
		pillar, err = s.job.Pillar(ctx)
	} else {
		pillar, err = s.job.Controller.Pillar(ctx, s.request)
	}
	if err != nil {
		return nil, pillarError{[]string{err.Error()}}
	}
	if faults, _ := value.Items(pillar.Get("_errors")); len(faults) > 0 && !s.Force {
		return nil, pillarError{value.Strings(faults)}
	}
	return pillar, nil
}

// matches returns the SLS files of a selection.
func (s *session) matches(ctx context.Context, wanted selection) (compile.Matches, error) {
	if !wanted.fromTop {
		return compile.Matches{{Env: s.job.Env(), Names: wanted.mods}}, nil
	}
	var asking sync.WaitGroup
	var external any
	var askErr error
	if value.Truth(s.job.Opts.Get("master_tops")) {
		asking.Go(func() { external, askErr = s.job.Controller.Ask(ctx, "tops", value.Args{}) })
	}
	matches, err := s.compiler.Matches(ctx, s.host, func(err error) { s.job.Log.Warn(err.Error()) })
	if asking.Wait(); askErr != nil {
		return nil, fmt.Errorf("master_tops: %w", askErr)
	}
	tops, _ := external.(*value.Dict)
	matches.AddExternal(tops, value.Truth(s.job.Opts.Get("master_tops_first")))
	if len(s.Whitelist) > 0 {
		matches.Keep(s.Whitelist)
	}
	return matches, err
}

// load opens a session and renders a selection.
func load(ctx context.Context, job *engine.Job, o options, wanted selection) (*session, *compile.High, error) {
	s, err := open(ctx, job, o, wanted)
	if err != nil {
		return nil, nil, err
	}
	matches, err := s.matches(ctx, wanted)
	if err != nil {
		return nil, nil, err
	}
	if loader := job.Loader; loader != nil {
		for _, match := range matches {
			if err := loader.Include(ctx, match.Env); err != nil {
				return nil, nil, err
			}
		}
	}
	high, err := s.compiler.Render(ctx, matches)
	return s, high, err
}

// Highstate compiles the host's highstate without running it, with the job's own pillar.
// Within a run of some SLS files it still takes them from every environment that the top files name.
func Highstate(ctx context.Context, job *engine.Job) ([]*compile.Chunk, error) {
	if job.Opts.Get(configuredEnv) == "" {
		job = job.WithOptions("saltenv", nil)
	}
	if top, replaced := job.Opts.Lookup(configuredTop); replaced {
		job = job.WithOptions("state_top", top)
	}
	return compileTop(ctx, job, options{})
}
