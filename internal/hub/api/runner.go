package api

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

// slsName keeps a name from climbing out of what a glob allows.
var slsName = lazy.Regexp(`^[\w-]+([./][\w-]+)*$`)

// checkRunner lets through only the runners whose arguments cannot run code on the hub, as those of salt.cmd do.
func (s scoped) checkRunner(function string, args value.Args) error {
	switch function {
	case "state.orchestrate", "state.orch", "state.sls", "state.orchestrate_show_sls", "state.orch_show_sls":
		return s.checkOrchestration(args)
	case "test.arg":
		return nil
	case "manage.up", "manage.down", "manage.status", "mine.get", "jobs.list_jobs", "jobs.list_job", "jobs.lookup_jid":
		if !s.scope.unrestricted() {
			return s.refuse("call the runner %s, which reaches every host; that takes --allow '*:*'", function)
		}
		return nil
	}
	return s.refuse("call the runner %s: the API does not offer it", function)
}

func (s scoped) checkOrchestration(args value.Args) error {
	// It lacks pillar_enc, which would have the hub render the caller's text.
	given, err := bind.Call[struct {
		Names   []string    `arg:"mods,required,csv"`
		Env     string      `arg:"saltenv"`
		Test    bool        `arg:"test"`
		Exclude any         `arg:"exclude"`
		Pillar  *value.Dict `arg:"pillar"`
	}](args)
	if err != nil {
		return err
	}
	if len(given.Names) == 0 {
		return s.refuse("orchestrate without naming an SLS file")
	}
	if i := slices.IndexFunc(given.Names, func(name string) bool {
		return !slsName().MatchString(name) || !matchesAny(s.scope.Orchestrations, name)
	}); i >= 0 {
		return s.refuse("run the orchestration '%s'", given.Names[i])
	}
	return nil
}

// readJobs stands in for the jobs runner, with only what the user may read.
func (s scoped) readJobs(ctx context.Context, request hubclient.Request) (hubclient.Run, iter.Seq2[hubclient.Update, error], error) {
	answer, err := s.answerOfJobs(ctx, request.Function, request.Args.Unpack())
	return hubclient.Run{}, func(yield func(hubclient.Update, error) bool) {
		yield(hubclient.Update{Result: new(fleet.Result{Host: "hub", Value: answer}.Report())}, nil)
	}, err
}

func (s scoped) answerOfJobs(ctx context.Context, function string, args value.Args) (*value.Dict, error) {
	switch function {
	case "jobs.list_jobs":
		if _, err := bind.Call[struct{}](args); err != nil {
			return nil, err
		}
		jobs, err := s.Jobs(ctx)
		return listJobs(jobs), err
	case "jobs.list_job", "jobs.lookup_jid":
		given, err := bind.Call[struct {
			ID string `arg:"jid,required"`
		}](args)
		if err != nil {
			return nil, err
		}
		job, err := s.Job(ctx, given.ID)
		if function == "jobs.lookup_jid" {
			return returnsOf(job), err
		}
		return wholeJob(job), err
	}
	return nil, fmt.Errorf("the API does not offer the runner %s", function)
}
