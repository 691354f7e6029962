package pkg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/pkg/manager"
)

// Held makes sure that packages are held at the versions that they have.
type Held struct {
	Selection
	// Release every other hold.
	Replace bool `arg:"replace"`
}

// Check implements engine.Checker.
func (h Held) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return planHolds(ctx, job, h.Selection, func(named, held []string) (add, lift []string) {
		if h.Replace {
			lift = except(held, named)
		}
		return except(named, held), lift
	})
}

// Unheld makes sure that packages are not held.
type Unheld struct {
	Selection
	// Release every hold.
	All bool `arg:"all"`
}

// Check implements engine.Checker.
func (u Unheld) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return planHolds(ctx, job, u.Selection, func(named, held []string) (add, lift []string) {
		if u.All {
			return nil, held
		}
		return nil, except(held, except(held, named))
	})
}

func planHolds(ctx context.Context, job *engine.Job, selection Selection, decide func(named, held []string) (add, lift []string)) (engine.Plan, error) {
	s, db, err := read(ctx, job)
	if err != nil {
		return engine.Plan{}, err
	}
	wishes, err := s.wishes(selection, nil)
	add, lift := decide(namesOf(wishes), heldIn(db))
	if err != nil || len(add)+len(lift) == 0 {
		return engine.Satisfied("The holds are already as wanted"), err
	}
	apply := func(ctx context.Context) (engine.Outcome, error) {
		changes, err := s.setHolds(ctx, add, true)
		if err == nil {
			var lifted *value.Dict
			lifted, err = s.setHolds(ctx, lift, false)
			changes.Update(lifted)
		}
		return conclude(report(heading{holdState(true), add}, heading{holdState(false), lift}), changes, err)
	}
	return engine.Plan{Comment: report(heading{"Would hold", add}, heading{"Would release", lift}), Apply: apply}, nil
}

func except(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

func heldIn(db *manager.Database) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(db.Selections)), func(name string) bool { return !db.Held(name) })
}

func holdVerb(held bool) string { return map[bool]string{true: "hold", false: "release"}[held] }

func holdState(held bool) string { return map[bool]string{true: "Held", false: "Not held"}[held] }

// setHolds returns, for each package whose hold is now as asked, an entry in the shape of a state's result.
func (s *system) setHolds(ctx context.Context, names []string, held bool) (*value.Dict, error) {
	entries := value.NewDict()
	if err := checkWords(names...); err != nil || len(names) == 0 {
		return entries, err
	}
	moved, err := s.transact(ctx, func(db *manager.Database) error {
		wrong := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return db.Held(name) == held })
		if len(wrong) == 0 {
			return nil
		}
		return s.Hold(ctx, wrong, held)
	})
	for _, name := range names {
		if moved.after.Held(name) != held {
			if err == nil {
				err = fmt.Errorf("the package manager did not %s %s", holdVerb(held), name)
			}
			continue
		}
		changes := value.NewDict()
		if moved.before.Held(name) != held {
			changes = oldAndNew(moved.before.Selections[name], moved.after.Selections[name])
		}
		entries.Set(name, value.NewDict("name", name, "changes", changes, "result", true, "comment", holdState(held)+": "+name))
	}
	return entries, err
}

type holdArgs struct {
	Selection
	// Packages as `name: source`, of which only the names count.
	Sources List        `arg:"sources"`
	Extra   *value.Dict `arg:"**"`
}

// hold holds packages at the versions that they have.
func hold(ctx context.Context, job *engine.Job, args holdArgs) (*value.Dict, error) {
	return args.set(ctx, job, true)
}

// unhold releases held packages.
func unhold(ctx context.Context, job *engine.Job, args holdArgs) (*value.Dict, error) {
	return args.set(ctx, job, false)
}

func (a holdArgs) set(ctx context.Context, job *engine.Job, held bool) (*value.Dict, error) {
	s, err := open(job)
	if err != nil {
		return nil, err
	}
	wishes, err := s.wishes(a.splitName(), a.Sources)
	if err != nil {
		return nil, err
	}
	if len(wishes) == 0 {
		return nil, errors.New("give name, pkgs or sources")
	}
	return s.setHolds(ctx, namesOf(wishes), held)
}

// listHolds lists the names of the held packages.
func listHolds(ctx context.Context, job *engine.Job, _ struct{}) ([]string, error) {
	_, db, err := read(ctx, job)
	if err != nil {
		return nil, err
	}
	return heldIn(db), nil
}
