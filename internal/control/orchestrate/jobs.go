package orchestrate

import (
	"context"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/jobs"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
)

type jobFilter struct {
	// Functions are globs, one of which the job's function must match.
	Functions []string `arg:"search_function,csv"`
	// Targets are globs, one of which the job's target must match.
	Targets []string `arg:"search_target,csv"`
}

func matchesAny(globs []string, text string) bool {
	return len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool { return pyre.Fnmatch(glob, text) })
}

// listJobs describes the recorded jobs, by their IDs.
func listJobs(_ context.Context, job *engine.Job, filter jobFilter) (*value.Dict, error) {
	store := conductorOf(job).fleet.Jobs
	ids, err := store.IDs()
	listed := value.NewDict()
	for _, id := range ids {
		stored, err := store.Describe(id)
		if err != nil {
			job.Log.Warn(err.Error())
		} else if matchesAny(filter.Functions, stored.Header.Text("function")) && matchesAny(filter.Targets, stored.Header.Text("target")) {
			listed.Set(id, describe(stored))
		}
	}
	return listed, err
}

func describe(stored jobs.Stored) *value.Dict {
	header := stored.Header
	return value.NewDict(
		"Function", header.Get("function"), "Arguments", header.Get("arguments"), "Target", header.Get("target"),
		"Target-type", header.Get("target_type"), "User", header.Get("user"),
		"StartTime", stored.Started.Format("2006, Jan 02 15:04:05.000000"),
	)
}

type jobID struct {
	// ID is one that jobs.list_jobs shows.
	ID string `arg:"jid,required"`
}

// lookUpJob returns what each host returned in a job, and shows the hosts' log lines again.
func lookUpJob(_ context.Context, job *engine.Job, a struct {
	jobID
	// Returned includes the hosts that returned.
	Returned bool `arg:"returned" default:"true"`
	// Missing includes those that did not.
	Missing bool `arg:"missing"`
},
) (*value.Dict, error) {
	f := conductorOf(job).fleet
	stored, err := f.Jobs.Read(a.ID)
	for _, line := range stored.Logs {
		f.Replay(line.Text("host"), line.Text("level"), line.Text("log"))
	}
	if strings.HasPrefix(stored.Header.Text("function"), "runner.") && len(stored.Returns) == 1 && a.Returned {
		if returned := stored.Returns[0].Dict("return"); (fleet.Result{Value: returned}).Orchestration() != nil {
			return returned, err // which is printed as it was at the time
		}
	}
	returns := value.NewDict()
	if hosts, _ := value.Items(stored.Header.Get("hosts")); a.Missing {
		for _, host := range hosts {
			returns.Set(value.Str(host), "Minion did not return")
		}
	}
	for _, entry := range stored.Returns {
		if returns.Set(entry.Text("host"), entry.Get("return")); !a.Returned {
			returns.Delete(entry.Text("host"))
		}
	}
	return returns, err
}

// listJob returns a job's whole record: its returns and statuses, its log lines and its events.
func listJob(_ context.Context, job *engine.Job, a jobID) (*value.Dict, error) {
	stored, err := conductorOf(job).fleet.Jobs.Read(a.ID)
	results := value.NewDict()
	for _, entry := range stored.Returns {
		code := entry.Get("retcode")
		results.Set(entry.Text("host"), value.NewDict("return", entry.Get("return"), "retcode", code, "success", !value.Truth(code)))
	}
	whole := describe(stored)
	whole.Update(value.NewDict("jid", a.ID, "Minions", stored.Header.Get("hosts"), "Result", results, "Logs", stored.Logs, "Events", stored.Events))
	return whole, err
}
