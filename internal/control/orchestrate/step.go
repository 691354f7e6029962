package orchestrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// Targeting says which hosts a step runs on, and how.
type Targeting struct {
	// Target picks the hosts.
	Target any `arg:"tgt,required"`
	// Kind is the kind of target, such as list, grain or compound.
	Kind string `arg:"tgt_type|expr_form" default:"glob"`
	// Roster is a kind of roster to use in place of the configured one.
	Roster string `arg:"roster"`
	// Batch is how many hosts run at a time: a number, or a percentage such as 25%.
	Batch string `arg:"batch"`
	// Subset runs on only this many of the hosts, picked at random.
	Subset int `arg:"subset"`
	// FailMinions are hosts that may fail without failing the step.
	FailMinions []string `arg:"fail_minions,csv"`
}

func (t Targeting) expr() string {
	if items, ok := value.Items(t.Target); ok {
		return strings.Join(value.Strings(items), ",")
	}
	return value.Str(t.Target)
}

func (t Targeting) pick(ctx context.Context, job *engine.Job) (*fleet.Selection, error) {
	picked, err := conductorOf(job).fleet.SelectLive(ctx, roster.Target{Expr: t.expr(), Kind: t.Kind}, t.Roster, job.Opts.Get("test") == true)
	if err == nil && t.Subset > 0 && t.Subset < len(picked.Hosts) {
		rand.Shuffle(len(picked.Hosts), func(i, j int) { picked.Hosts[i], picked.Hosts[j] = picked.Hosts[j], picked.Hosts[i] })
		picked.Hosts = picked.Hosts[:t.Subset]
	}
	return picked, err
}

// run runs a call on the targeted hosts, and returns their results by ID. Later steps can read them.
func (t Targeting) run(ctx context.Context, job *engine.Job, call fleet.Call) ([]fleet.Result, error) {
	c := conductorOf(job)
	picked, err := t.pick(ctx, job)
	if err != nil {
		return nil, err
	}
	if call.Batch, err = fleet.ParseBatch(t.Batch, len(picked.Hosts)); err != nil {
		return nil, err
	}
	if job.Step != nil && call.Batch > 0 && value.Truth(cmp.Or(job.Step.Args.Get("failhard"), job.Opts.Get("failhard"))) {
		call.MaxFailures = 1
	}
	c.noteBoots(ctx, job, picked)
	call.Progress = c.progress
	results := slices.SortedFunc(c.fleet.Run(ctx, picked, call), func(a, b fleet.Result) int { return cmp.Compare(a.Host, b.Host) })
	remember(ctx, job, returnsOf(results))
	return results, nil
}

func returnsOf(results []fleet.Result) *value.Dict {
	returns := value.NewDict()
	for _, result := range results {
		returns.Set(result.Host, result.Value)
	}
	return returns
}

// verdict fails if more hosts failed than are allowed to.
func (t Targeting) verdict(failed []fleet.Result, allowed int) error {
	var lines []string
	for _, result := range failed {
		if !slices.Contains(t.FailMinions, result.Host) {
			lines = append(lines, result.Host+": "+result.Why())
		}
	}
	if len(lines) > allowed {
		return fmt.Errorf("failed on %d of the hosts\n%s", len(lines), strings.Join(lines, "\n"))
	}
	return nil
}

// noHosts turns a target that matched nothing into a success, unless hosts were expected.
func noHosts(err error, expected bool) (engine.Outcome, error) {
	if errors.Is(err, roster.ErrNoMatch) && !expected {
		return engine.Outcome{Comment: "No host matched"}, nil
	}
	return engine.Outcome{}, err
}
