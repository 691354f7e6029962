// Package orchestrate holds what runs on the controller: the runner functions, and the states that drive hosts.
package orchestrate

import (
	"context"
	"sync"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// Modules returns what an orchestration has besides the modules of any host.
func Modules() []engine.Module {
	noReturners := []string{"ret", "ret_config", "ret_kwargs"}
	return []engine.Module{
		{Name: "salt", States: []engine.StateFunction{
			engine.State[State]("state").Refuses(noReturners...).Ignores("ssh", "timeout", "orchestration_jid"),
			engine.State[Function]("function").Refuses(noReturners...).Ignores("ssh", "timeout"),
			engine.State[Runner]("runner"),
			engine.State[ParallelRunners]("parallel_runners"),
			engine.State[Reboot]("reboot").Ignores("ssh"),
			engine.State[WaitForEvent]("wait_for_event").Ignores("node"),
		}},
		{Name: "saltutil", Functions: []engine.Function{
			engine.Func("runner", callRunner),
			engine.Func("cmd", callHosts).Refuses("ret").Ignores("ssh", "timeout"),
		}},
		{Name: "orchestrate", Functions: []engine.Function{engine.Func("returned", returned)}},
	}
}

// Runners returns the functions of `pinch run`.
func Runners() []engine.Module {
	run := func(name string) engine.Function { return engine.Func(name, orchestrate).Ignores("orchestration_jid") }
	show := func(name string) engine.Function { return engine.Func(name, showOrchestration).Ignores("queue") }
	return []engine.Module{
		{Name: "state", Functions: []engine.Function{
			run("orchestrate"), run("orch"), run("sls"), show("orchestrate_show_sls"), show("orch_show_sls"),
		}},
		{Name: "jobs", Functions: []engine.Function{
			engine.Func("list_jobs", listJobs).Refuses("ext_source", "search_metadata", "start_time", "end_time").Ignores("outputter", "display_progress"),
			engine.Func("lookup_jid", lookUpJob).Refuses("ext_source").Ignores("display_progress"),
			engine.Func("list_job", listJob).Refuses("ext_source").Ignores("display_progress"),
		}},
		{Name: "mine", Functions: []engine.Function{
			engine.Func("get", mineGet), engine.Func("update", updateMine).Ignores("clear").Refuses("mine_functions"),
		}},
		{Name: "saltutil", Functions: []engine.Function{
			engine.Func("sync_all", syncAll).Ignores("saltenv", "extmod_whitelist", "extmod_blacklist"),
		}},
		{Name: "manage", Functions: []engine.Function{
			engine.Func("status", status), engine.Func("up", up), engine.Func("down", down),
		}},
		{Name: "salt", Functions: []engine.Function{engine.Func("cmd", callHere)}},
		{Name: "test", Functions: []engine.Function{engine.Func("sleep", sleep), engine.Func("arg", echoArguments)}},
	}
}

// conductor is what the functions and states of one `pinch run` share.
type conductor struct {
	fleet    *fleet.Fleet
	progress func(host, activity string)
	runners  *engine.Registry
	// functions are those of a host, and Modules.
	functions *engine.Registry

	mutex sync.Mutex
	boots map[string]any // each host's system.boot_id
}

type conductorKey struct{}

func conductorOf(job *engine.Job) *conductor { return engine.Shared[conductor](job, conductorKey{}) }

// Run calls a runner function. Each host that it reaches keeps one connection until the fleet is closed.
func Run(ctx context.Context, f *fleet.Fleet, call fleet.Call) fleet.Result {
	f.KeepConnections()
	ctx = context.WithValue(ctx, historyKey{}, &history{})
	return f.RunHere(ctx, call, func(job *engine.Job) (engine.Return, error) {
		c := conductorOf(job)
		c.fleet, c.progress = f, call.Progress
		c.runners, c.functions = engine.NewRegistry(Runners()...), job.Registry.With(Modules()...)
		c.boots = map[string]any{}
		return runRunner(ctx, job, call.Function, call.Args)
	})
}

func runRunner(ctx context.Context, job *engine.Job, name string, args value.Args) (engine.Return, error) {
	runner := *job
	runner.Registry = conductorOf(job).runners
	return runner.Execute(ctx, name, args)
}

// runHere calls, from a runner, one of a host's functions on the controller.
func runHere(ctx context.Context, job *engine.Job, name string, args value.Args) (engine.Return, error) {
	here := *job
	here.Registry, here.Step = conductorOf(job).functions, nil
	return here.Execute(ctx, name, args)
}
