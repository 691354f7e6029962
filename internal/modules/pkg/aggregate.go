package pkg

import (
	"context"
	"reflect"
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/value"
)

// Aggregate implements engine.Aggregator.
func (i Installed) Aggregate(ctx context.Context, job *engine.Job, others []*compile.Chunk) (engine.Plan, error) {
	if len(i.Sources) > 0 {
		return aggregate(ctx, job, i, others, (*Installed).onlySources)
	}
	return aggregate(ctx, job, i, others, (*Installed).asList)
}

// Aggregate implements engine.Aggregator.
func (l Latest) Aggregate(ctx context.Context, job *engine.Job, others []*compile.Chunk) (engine.Plan, error) {
	return aggregate(ctx, job, l, others, (*Latest).asList)
}

// Aggregate implements engine.Aggregator.
func (r Removed) Aggregate(ctx context.Context, job *engine.Job, others []*compile.Chunk) (engine.Plan, error) {
	return aggregate(ctx, job, r, others, (*Removed).asList)
}

// Aggregate implements engine.Aggregator.
func (p Purged) Aggregate(ctx context.Context, job *engine.Job, others []*compile.Chunk) (engine.Plan, error) {
	return aggregate(ctx, job, p, others, (*Purged).asList)
}

// asList moves name and version into pkgs, and returns that.
func (s *Selection) asList() *List {
	if s.Pkgs == nil {
		s.Pkgs = List{{s.Name, s.Version}}
	}
	s.Name, s.Version = "", ""
	return &s.Pkgs
}

// onlySources clears the name, which sources replaces, and returns that.
func (i *Installed) onlySources() *List {
	if len(i.Sources) > 0 {
		i.Name = ""
	}
	return &i.Sources
}

// aggregate plans a state together with the later ones that differ from it only in their packages.
// If the batch fails, the state is tried alone: a later state's bad package is for that state to report.
func aggregate[S engine.Checker](ctx context.Context, job *engine.Job, own S, others []*compile.Chunk, packages func(*S) *List) (engine.Plan, error) {
	batch := own
	list := packages(&batch)
	all := slices.Clone(*list)
	*list = nil
	ownCount := len(all)
	for _, chunk := range others {
		if !sameSetting(job.Step.Chunk, chunk) {
			continue
		}
		other, err := bind.Fields[S](chunk.Args)
		theirs := packages(&other)
		entries := *theirs
		*theirs = nil
		if err == nil && reflect.DeepEqual(batch, other) {
			all = append(all, entries.without(all)...)
		}
	}
	if len(all) == ownCount {
		return own.Check(ctx, job)
	}
	*list = all
	plan, err := batch.Check(ctx, job)
	if err != nil {
		return own.Check(ctx, job)
	}
	if together := plan.Apply; together != nil {
		plan.Apply = func(ctx context.Context) (engine.Outcome, error) {
			outcome, err := together(ctx)
			if err == nil {
				return outcome, nil
			}
			job.Log.Info("the aggregated packages failed, so the state's own are tried alone", "error", err)
			return alone(ctx, job, own, outcome.Changes)
		}
	}
	return plan, nil
}

// sameSetting compares what shapes a transaction besides the state's own arguments.
func sameSetting(own, other *compile.Chunk) bool {
	differs := func(key string) bool { return !value.Equal(own.Args.Get(key), other.Args.Get(key)) }
	// A package that is reinstalled with the batch would be reinstalled again in its turn.
	return own.Function == other.Function && own.Env == other.Env && !value.Truth(other.Args.Get("reinstall")) &&
		!slices.ContainsFunc(append(refused(), "runas", "umask", "test"), differs)
}

// without leaves out the packages that another list names.
func (l List) without(other List) (rest List) {
	named := map[string]bool{}
	for _, entry := range other {
		named[entry.name] = true
	}
	for _, entry := range l {
		if !named[entry.name] {
			rest = append(rest, entry)
		}
	}
	return rest
}

// alone checks and applies a state, and adds the changes that were made before it.
func alone(ctx context.Context, job *engine.Job, state engine.Checker, earlier *value.Dict) (engine.Outcome, error) {
	plan, err := state.Check(ctx, job)
	outcome := engine.Outcome{Comment: plan.Comment}
	if err == nil && plan.Apply != nil {
		outcome, err = plan.Apply(ctx)
	}
	all := earlier.Clone()
	all.Update(outcome.Changes)
	outcome.Changes = all
	return outcome, err
}
