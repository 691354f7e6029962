package pkg

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/pkg/manager"
)

// Removed makes sure that packages are not installed. With a version, only a matching one is removed.
type Removed struct {
	Selection
	// Whether to compare versions without their epochs. Unset, an epoch counts in bounds, and where you give one.
	IgnoreEpoch *bool `arg:"ignore_epoch"`
	// Environment variables for the package manager: a mapping, or a list of them.
	Env manager.Env `arg:"env"`
}

// Purged makes sure that packages are not installed, and that their configuration files are gone.
type Purged struct{ Removed }

// Check implements engine.Checker.
func (r Removed) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return r.plan(ctx, job, false)
}

// Watch implements engine.Watcher.
func (r Removed) Watch(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return r.Check(ctx, job)
}

// Check implements engine.Checker.
func (p Purged) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return p.plan(ctx, job, true)
}

// Watch implements engine.Watcher.
func (p Purged) Watch(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return p.Check(ctx, job)
}

func (r Removed) plan(ctx context.Context, job *engine.Job, purge bool) (engine.Plan, error) {
	s, db, err := read(ctx, job)
	if err != nil {
		return engine.Plan{}, err
	}
	wishes, err := s.wishes(r.Selection, nil)
	if err != nil {
		return engine.Plan{}, err
	}
	plan := engine.Satisfied("None of the packages is installed")
	for _, w := range wishes {
		if matches := matching(db.Versions, w.name); strings.Contains(w.name, "*") && len(matches) > 0 {
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("'%s' is read as a name, not a wildcard, and leaves %s installed", w.name, listed(matches)))
		}
	}
	targets, err := r.targets(s, db, wishes, purge)
	if err != nil || len(targets) == 0 {
		return plan, err
	}
	done := map[bool]string{false: "removed", true: "purged"}[purge]
	plan.Preview = value.NewDict()
	for _, target := range targets {
		plan.Preview.Set(target.Name, oldAndNew(joined(db.Versions[target.Name]), done))
	}
	names := listed(plan.Preview.Names())
	plan.Comment = fmt.Sprintf("Would be %s: %s", done, names)
	plan.Apply = func(ctx context.Context) (engine.Outcome, error) {
		changes, err := r.remove(ctx, s, wishes, purge)
		return conclude(fmt.Sprintf("Now %s: %s", done, names), changes, err)
	}
	return plan, nil
}

// targets lists what there is to remove of the packages.
func (r Removed) targets(s *system, db *manager.Database, wishes []wish, purge bool) ([]manager.Target, error) {
	var targets []manager.Target
	for _, w := range wishes {
		all, err := w.bounds()
		if err != nil {
			return nil, err
		}
		present := slices.Concat(db.Versions[w.name], db.Broken[w.name])
		if purge {
			present = append(present, db.Leftover[w.name]...)
		}
		unwanted := all.admitted(s, present, r.IgnoreEpoch)
		if len(unwanted) > 0 && len(unwanted) == len(present) {
			targets = append(targets, manager.Target{Name: w.name})
			continue
		}
		for _, version := range unwanted {
			targets = append(targets, manager.Target{Name: w.name, Version: version})
		}
	}
	return targets, nil
}

// remove returns its changes even with an error.
func (r Removed) remove(ctx context.Context, s *system, wishes []wish, purge bool) (*value.Dict, error) {
	acted := false
	moved, err := s.transact(ctx, func(db *manager.Database) error {
		targets, err := r.targets(s, db, wishes, purge)
		if acted = len(targets) > 0; !acted {
			return err
		}
		return s.Remove(ctx, targets, purge, r.Env)
	})
	changes := moved.changes()
	if purge && acted && s.isApt() {
		if leftovers := compare(moved.before.Leftover, moved.after.Leftover); err == nil || changes.Len()+leftovers.Len() > 0 {
			changes = value.NewDict("removed", leftovers, "installed", changes)
		}
	}
	if err != nil {
		return changes, err
	}
	left, err := r.targets(s, moved.after, wishes, purge)
	if len(left) > 0 {
		err = fmt.Errorf("the package manager succeeded, but %s is still there", left[0].Name)
	}
	return changes, err
}

// matching returns the names that match a wildcard, sorted.
func matching[V any](packages map[string]V, pattern string) []string {
	if !pyre.HasGlob(pattern) {
		if _, found := packages[pattern]; found {
			return []string{pattern}
		}
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(packages)), func(name string) bool { return !pyre.Fnmatch(pattern, name) })
}

type removeArgs struct {
	Removed
	Extra *value.Dict `arg:"**"`
}

// remove removes packages, whose names may have wildcards, and returns the old version of each that went.
func remove(ctx context.Context, job *engine.Job, args removeArgs) (*value.Dict, error) {
	return args.removeMatching(ctx, job, false)
}

// purge removes packages and their configuration files. Names may have wildcards.
func purge(ctx context.Context, job *engine.Job, args removeArgs) (*value.Dict, error) {
	return args.removeMatching(ctx, job, true)
}

func (r Removed) removeMatching(ctx context.Context, job *engine.Job, purge bool) (*value.Dict, error) {
	s, db, err := read(ctx, job)
	if err != nil {
		return nil, err
	}
	patterns, err := s.wishes(r.splitName(), nil)
	if err != nil {
		return nil, err
	}
	var wishes []wish
	for _, w := range patterns {
		for _, name := range slices.Concat(matching(db.Versions, w.name), matching(db.Broken, w.name), matching(db.Leftover, w.name)) {
			wishes = append(wishes, wish{name: name, version: w.version})
		}
	}
	return r.remove(ctx, s, wishes, purge)
}

type autoremoveArgs struct {
	// Only list the packages.
	ListOnly bool `arg:"list_only"`
	// Remove their configuration files too.
	Purge bool `arg:"purge"`
}

// autoremove removes the dependencies that nothing needs any more (apt, and FreeBSD's pkg).
func autoremove(ctx context.Context, job *engine.Job, args autoremoveArgs) (any, error) {
	s, err := open(job)
	if err != nil {
		return nil, err
	}
	remover, ok := s.Manager.(manager.Autoremover)
	if !ok {
		return nil, errNotApt
	}
	if args.ListOnly {
		return remover.Unneeded(ctx)
	}
	moved, err := s.transact(ctx, func(*manager.Database) error { return remover.Autoremove(ctx, args.Purge) })
	return moved.changes(), err
}
