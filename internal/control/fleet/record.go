package fleet

import (
	"cmp"
	"fmt"
	"time"

	"github.com/pinch/pinch/internal/control/jobs"
	"github.com/pinch/pinch/internal/control/mask"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/logline"
)

// beginRecord returns nil if no record is kept. A controller that cannot write one still does its work.
func (f *Fleet) beginRecord(job jobs.Job) *jobs.Record {
	record, err := f.Jobs.Begin(job, time.Now())
	if err != nil {
		f.Log.Warn(fmt.Sprintf("this job is not being recorded: %v; set cachedir to a folder that you can write, or job_cache to False", err))
	} else if record != nil {
		f.Log.Info("the job's ID is " + record.ID)
	}
	return record
}

func (f *Fleet) endRecord(record *jobs.Record) {
	if err := record.Close(); err != nil {
		f.Log.Warn(fmt.Sprintf("the record of the job %s is incomplete: %v", record.ID, err))
	}
}

func (s *Selection) describe(call Call) jobs.Job {
	job := jobs.Job{User: call.User, Function: call.Function, Args: call.Args, Target: s.target.Expr, TargetType: cmp.Or(s.target.Kind, "glob")}
	if call.Shell != "" {
		job.Function, job.Args = "ssh._raw", value.NewArgs(call.Shell)
	}
	if masker := mask.New(call.secrets); masker != nil {
		job.Args.Named = masker.Value(job.Args.Named.Clone()).(*value.Dict)
		job.Args.Positional, _ = value.Items(masker.Value(value.ListOf(job.Args.Positional)))
	}
	for _, host := range s.Hosts {
		job.Hosts = append(job.Hosts, host.ID)
	}
	return job
}

// record stores a result with its secrets masked, even those that the operator asked to see.
func (r Result) record(into *jobs.Record) {
	if r.recorded {
		return
	}
	stored := r.Value
	if into != nil && r.secrets != nil && r.secrets.current() != nil {
		stored = r.secrets.current().Value(stored)
	}
	into.Return(r.Host, stored, r.Code)
}

// announce tells the caller of a job that is about to start.
func (c Call) announce() {
	if c.Began != nil && c.record != nil {
		c.Began(c.record.ID)
	} else if c.Began != nil {
		c.Began("")
	}
}

// Replay shows a recorded log line.
func (f *Fleet) Replay(host, levelName, text string) {
	if level, err := logline.ParseLevel(levelName); err == nil && f.Show != nil {
		f.Show(level, host+": "+text)
	}
}
