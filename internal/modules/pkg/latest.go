package pkg

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// Latest makes sure that packages are installed, at the newest version on offer. Versions in pkgs are disregarded.
// It renews the package lists under test=True too.
type Latest struct {
	Selection
	Installing
}

// Check implements engine.Checker.
func (l Latest) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	s, db, err := read(ctx, job)
	if err != nil {
		return engine.Plan{}, err
	}
	refresh := s.wantsRefresh(l.Refresh)
	wanted, err := s.wishes(l.Selection, nil)
	if err != nil || len(wanted) == 0 {
		return engine.Satisfied("No packages are listed"), err
	}
	if err := s.refreshIf(ctx, refresh, l.Repositories); err != nil {
		return engine.Plan{}, err
	}
	names := namesOf(wanted)
	for i, name := range names {
		if l.ResolveCapabilities && len(db.Versions[name]) == 0 && len(db.Providers[name]) > 0 {
			names[i] = db.Providers[name][0]
		}
	}
	offers, err := s.offers(ctx, names, l.Repositories)
	if err != nil {
		return engine.Plan{}, err
	}
	preview := value.NewDict()
	var behind []wish
	for _, name := range names {
		if next := s.newer(offers[name], db.Versions[name]); next != "" {
			preview.Set(name, oldAndNew(joined(db.Versions[name]), next))
			behind = append(behind, wish{name: name})
		} else if len(db.Versions[name]) == 0 {
			return engine.Plan{}, fmt.Errorf("no repository offers the package %s", name)
		}
	}
	if len(behind) == 0 {
		return engine.Satisfied("Already up to date: %s", listed(names)), nil
	}
	apply := func(ctx context.Context) (engine.Outcome, error) {
		changes, err := s.install(ctx, behind, l.Installing, false)
		if err == nil {
			err = s.reached(ctx, preview)
		}
		return conclude("Brought up to date: "+listed(preview.Names()), changes, err)
	}
	return engine.Plan{Comment: "Would bring up to date: " + listed(preview.Names()), Preview: preview, Apply: apply}, nil
}

// Watch implements engine.Watcher.
func (l Latest) Watch(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return l.Check(ctx, job)
}

// reached fails unless each package of a preview is at least at its new version.
func (s *system) reached(ctx context.Context, preview *value.Dict) error {
	db, err := s.database(ctx)
	if err != nil {
		return err
	}
	var faults []error
	for _, name := range preview.Names() {
		next := preview.Dict(name).Text("new")
		if !slices.ContainsFunc(db.Versions[db.Resolve(name)], func(v string) bool { return s.Compare(v, next) >= 0 }) {
			faults = append(faults, fmt.Errorf("%s did not reach version %s", name, next))
		}
	}
	return errors.Join(faults...)
}
