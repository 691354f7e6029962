package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/pinch/pinch/internal/agent"
	"github.com/pinch/pinch/internal/agent/grains"
	"github.com/pinch/pinch/internal/control/jobs"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/custom"
	"github.com/pinch/pinch/internal/wire"
)

// RunHere runs something on the controller as a job of its own, with a pillar, secrets and a record.
func (f *Fleet) RunHere(ctx context.Context, call Call, run func(*engine.Job) (engine.Return, error)) Result {
	id, err := f.ownID()
	if err != nil {
		return failure(codeFunction, err)
	}
	host := roster.Host{ID: id + "_master"}
	if !strings.HasPrefix(call.Function, "jobs.") {
		call.record = f.beginRecord(jobs.Job{User: call.User, Function: "runner." + call.Function, Args: call.Args, Target: host.ID, Hosts: []string{host.ID}})
		defer f.endRecord(call.record)
	}
	call.announce()
	j := f.newView(&roster.Inventory{}).newJob(ctx, host, call)
	opts := f.ownOptions()
	opts.Update(value.NewDict("id", host.ID, "__cli", "salt-run", "__role", "master", "pinch_lock", false))
	here := f.ownJob(j.states, agent.WithDefaults(opts), nil)
	defer here.End()
	here.Log, here.Stopping, here.Observer, here.Controller = j.log, f.Stopping, stepObserver{j}, operator{j, here}

	var returned engine.Return
	if here.Grains, err = grains.Collect(ctx, here.Host, here.Opts); err == nil {
		_, err = custom.Attach(ctx, here, j.states)
	}
	if err == nil {
		returned, err = run(here)
	}
	result := Result{Value: returned.Value, Code: returned.Code}
	if err != nil {
		result = failure(codeFunction, err)
	}
	// An orchestration's return holds those of its hosts.
	j.secrets.add(f.bulletin.secrets.all())
	result = j.secrets.result(result)
	result.Host = host.ID
	result.record(call.record)
	return result
}

func (f *Fleet) ownID() (string, error) {
	if id := f.Config.Options.Text("id"); id != "" {
		return id, nil
	}
	id, err := os.Hostname()
	if err != nil {
		err = fmt.Errorf("this machine has no name (%w): give it one with the option id", err)
	}
	return id, err
}

// operator is the engine.Controller of a job that the operator runs on the controller.
type operator struct {
	job  *job
	here *engine.Job
}

func (o operator) Pillar(ctx context.Context, request engine.PillarRequest) (*value.Dict, error) {
	pillar, err := o.job.compilePillar(ctx, o.here.Grains.Clone(), request, services{o.Ask})
	o.job.fleet.bulletin.secrets.add(o.job.secrets.all()) // a step may pass them on
	return pillar, err
}

func (o operator) Ask(ctx context.Context, service string, args value.Args) (any, error) {
	if service != "mine.get" {
		return o.job.Ask(ctx, service, args)
	}
	f := o.job.fleet
	v := f.operatorView.Load()
	if v == nil {
		var err error
		if v, err = f.loadView(ctx, "", roster.Target{Expr: "*"}); err != nil {
			return nil, err
		}
		f.operatorView.Store(v)
	}
	asker := v.newJob(o.job.run, o.job.host, o.job.call)
	asker.call.byOperator = true
	return asker.Ask(ctx, service, args)
}

// stepObserver shows the step that an orchestration is on.
type stepObserver struct{ *job }

func (s stepObserver) StateStarted(chunk *compile.Chunk, number, total int) {
	s.call.Progress(s.host.ID, s.secrets.text(describeState(&wire.StateStarted{Key: chunk.Key(), Number: number, Total: total})))
}

func (s stepObserver) StateFinished(string, *value.Dict) { s.fleet.operatorView.Store(nil) }

// ownOptions returns a copy of the options for a job that runs on the controller.
func (f *Fleet) ownOptions() *value.Dict {
	opts := value.DeepCopy(f.Config.Options)
	opts.Set("pinch_base_dir", f.Config.BaseDir)
	opts.Set("config_dir", f.Config.Dir)
	return opts
}

// ownJob returns a job that runs on the controller, as pillar and rosters are rendered.
func (f *Fleet) ownJob(files tree.Files, opts, grains *value.Dict) *engine.Job {
	return engine.NewJob(engine.Job{
		Registry: f.registry(), Files: files, Controller: services{noService}, Log: f.Log, Opts: opts, Grains: grains, Stages: f.stages,
		Templates: &f.templates,
	})
}

// services is the engine.Controller of a job that renders pillar or a roster.
type services struct {
	ask func(context.Context, string, value.Args) (any, error)
}

func (services) Pillar(context.Context, engine.PillarRequest) (*value.Dict, error) {
	return nil, errors.New("pillar cannot be compiled from within pillar or a roster")
}

func (s services) Ask(ctx context.Context, service string, args value.Args) (any, error) {
	return s.ask(ctx, service, args)
}

func noService(_ context.Context, service string, _ value.Args) (any, error) {
	return nil, fmt.Errorf("%s cannot be called from a roster", service)
}
