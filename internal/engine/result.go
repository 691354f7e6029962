package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/value"
)

// Salt's exit statuses for a state run.
const (
	CodeCompileError = 1
	CodeStateFailed  = 2
	CodePillarError  = 5
)

type status uint8

const (
	succeeded status = iota
	failed
	pending // something would change
)

// value returns the status as the `result` of a state.
func (s status) value() any {
	if s == pending {
		return nil
	}
	return s == succeeded
}

// result is how one state went.
type result struct {
	Outcome
	status   status
	name     any  // set if a slot gave the name
	skipped  bool // by onchanges or onfail
	gated    bool // by unless, onlyif or creates
	withheld bool // a state with a prereq on it failed, so it counts as failed, though it shows its preview's status
	start    time.Time
	duration time.Duration
}

func (r *result) failed() bool  { return r.status == failed || r.withheld }
func (r *result) changed() bool { return r.Changes.Len() > 0 }

func success(format string, args ...any) *result {
	return &result{Outcome: Outcome{Comment: fmt.Sprintf(format, args...)}}
}

func failure(err error) *result { return resultOf(Outcome{}, err) }

func resultOf(outcome Outcome, err error) *result {
	r := &result{Outcome: outcome}
	if err != nil {
		r.status, r.Comment = failed, lines(outcome.Comment, err.Error())
	} else if outcome.Pending {
		r.status = pending
	}
	return r
}

// lines joins the parts that are not empty.
func lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// entry returns the result as a run's return holds it.
func (r *result) entry(chunk *compile.Chunk, number int) *value.Dict {
	entry := value.NewDict(
		"name", chunk.Name, "changes", r.Changes.Clone(), "result", r.status.value(), "comment", r.Comment,
		"__sls__", noneIfEmpty(chunk.SLS), "__run_num__", number,
		"start_time", r.start.Format("15:04:05.000000"), "duration", float64(r.duration.Microseconds())/1000, "__id__", chunk.ID,
	)
	if r.name != nil {
		entry.Set("name", r.name)
	}
	if len(r.Warnings) > 0 {
		entry.Set("warnings", r.Warnings)
	}
	if r.skipped {
		entry.Set("__state_ran__", false)
	}
	if r.gated {
		entry.Set("skip_watch", true)
	}
	return entry
}

func noneIfEmpty(text string) any {
	if text == "" {
		return nil
	}
	return text
}
