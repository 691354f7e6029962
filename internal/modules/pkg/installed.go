package pkg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/pkg/manager"
)

// Installed makes sure that packages are installed, at the versions given. The version "latest" means the newest on offer.
type Installed struct {
	Selection
	// Package files to install in place of name, each `name: source` with a salt://, HTTP(S) or local source.
	Sources List `arg:"sources"`
	Installing
	// Accept a version that is newer than the one given.
	AllowUpdates bool `arg:"allow_updates"`
	// Whether the packages are held at their versions. Unset, holds stay as they are.
	Hold *bool `arg:"hold"`
}

// Check implements engine.Checker.
func (i Installed) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	s, db, err := read(ctx, job)
	if err != nil {
		return engine.Plan{}, err
	}
	work := &installation{Installed: i, system: s, refresh: s.wantsRefresh(i.Refresh)}
	if work.wanted, err = s.wishes(i.Selection, i.Sources); err != nil {
		return engine.Plan{}, err
	}
	if len(work.wanted) == 0 {
		return engine.Satisfied("No packages are listed"), nil
	}
	if err := work.survey(ctx, db); err != nil {
		return engine.Plan{}, err
	}
	if len(work.missing)+len(work.condemned)+len(work.wrongHolds(db)) == 0 {
		return engine.Satisfied("Already installed: %s", listed(namesOf(work.wanted))), nil
	}
	return engine.Plan{
		Comment:  work.comment(db),
		Rehearse: func(ctx context.Context) (engine.Outcome, error) { return work.rehearse(ctx, db), nil },
		Apply:    work.apply,
	}, nil
}

// Watch implements engine.Watcher.
func (i Installed) Watch(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return i.Check(ctx, job)
}

// installation is the work of one pkg.installed.
type installation struct {
	Installed
	system    *system
	refresh   bool
	wanted    []wish
	missing   []wish
	condemned []string // installed, but selected for purging
}

func (n *installation) survey(ctx context.Context, db *manager.Database) error {
	if err := n.resolveLatest(ctx, db); err != nil {
		return err
	}
	for _, w := range n.wanted {
		met, err := n.met(ctx, db, w)
		if err != nil {
			return err
		}
		if !met || n.Reinstall {
			n.missing = append(n.missing, w)
		}
		if db.Selections[w.name] == "purge" && len(db.Versions[w.name]) > 0 {
			n.condemned = append(n.condemned, w.name)
		}
	}
	return nil
}

// resolveLatest replaces the version "latest" with the candidate, or with none if there is nothing newer.
func (n *installation) resolveLatest(ctx context.Context, db *manager.Database) error {
	open := slices.DeleteFunc(slices.Clone(n.wanted), func(w wish) bool { return w.version != "latest" })
	if len(open) == 0 {
		return nil
	}
	if err := n.system.refreshIf(ctx, n.refresh, n.Repositories); err != nil {
		return err
	}
	n.refresh = false
	offers, err := n.system.offers(ctx, namesOf(open), n.Repositories)
	for i, w := range n.wanted {
		if w.version == "latest" {
			n.wanted[i].version = n.system.newer(offers[w.name], db.Versions[w.name])
		}
	}
	return err
}

func (n *installation) versions(db *manager.Database, name string) []string {
	if providers := db.Providers[name]; n.ResolveCapabilities && len(db.Versions[name]) == 0 && len(providers) > 0 {
		name = providers[0]
	}
	return db.Versions[db.Resolve(name)]
}

func (n *installation) met(ctx context.Context, db *manager.Database, w wish) (bool, error) {
	all, err := w.bounds()
	installed := n.versions(db, w.name)
	if err != nil || len(installed) == 0 {
		return false, err
	}
	if w.source != "" {
		files := &downloads{system: n.system, verifySSL: n.VerifySSL}
		defer files.remove()
		file, err := files.inspect(ctx, w.source)
		return slices.Contains(installed, file.Version), err
	}
	if len(all.admitted(n.system, installed, n.IgnoreEpoch)) > 0 {
		return true, nil
	}
	if n.AllowUpdates && len(all) == 1 && all[0].operator == "=" {
		return len(bounds{{">=", all[0].version}}.admitted(n.system, installed, n.IgnoreEpoch)) > 0, nil
	}
	return false, nil
}

// wrongHolds lists the installed packages whose hold is not as asked.
func (n *installation) wrongHolds(db *manager.Database) []string {
	if n.Hold == nil {
		return nil
	}
	names := namesOf(n.wanted)
	for i, name := range names {
		names[i] = db.Resolve(name)
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return db.Held(name) == *n.Hold || len(db.Versions[name]) == 0
	})
}

func (n *installation) comment(db *manager.Database) string {
	return report(
		heading{"Would install", namesOf(n.missing)},
		heading{"Would keep from being purged", n.condemned},
		heading{"Would " + holdVerb(n.Hold != nil && *n.Hold), n.wrongHolds(db)})
}

// rehearse looks up the new versions, which a real run has no need of.
func (n *installation) rehearse(ctx context.Context, db *manager.Database) engine.Outcome {
	outcome := engine.Outcome{Comment: n.comment(db), Changes: value.NewDict(), Pending: true}
	var offers map[string]manager.Offer
	if len(n.Sources) == 0 {
		var err error
		if offers, err = n.system.offers(ctx, namesOf(n.missing), n.Repositories); err != nil {
			outcome.Warnings = []string{err.Error()}
		}
	}
	for _, w := range n.missing {
		next := offers[w.name].Candidate
		if w.version != "" {
			// What no repository offers yet may come from one that an earlier state adds.
			next, _ = n.system.choose(w, offers[w.name], n.IgnoreEpoch)
		}
		if next == "" {
			next = "installed"
		}
		outcome.Changes.Set(w.name, oldAndNew(joined(db.Versions[w.name]), next))
	}
	for _, name := range n.condemned {
		outcome.Changes.Set(name, oldAndNew("", "installed"))
	}
	return outcome
}

func (n *installation) apply(ctx context.Context) (engine.Outcome, error) {
	outcome := engine.Outcome{Changes: value.NewDict()}
	var err error
	if len(n.missing) > 0 {
		if outcome.Changes, err = n.system.install(ctx, n.missing, n.Installing, n.refresh); err != nil {
			return outcome, err
		}
	}
	if err := n.reprieve(ctx, outcome.Changes); err != nil {
		return outcome, err
	}
	db, err := n.system.database(ctx)
	if err != nil {
		return outcome, err
	}
	wrong := n.wrongHolds(db)
	held := n.Hold != nil && *n.Hold
	comment := report(heading{"Installed", namesOf(n.missing)}, heading{"No longer to be purged", n.condemned}, heading{holdState(held), wrong})
	holds, err := n.system.setHolds(ctx, wrong, held)
	for _, name := range holds.Names() {
		mergeHold(outcome.Changes, name, holds.Dict(name).Dict("changes"))
	}
	return conclude(comment, outcome.Changes, errors.Join(n.verify(db), err))
}

// mergeHold adds a change of hold to a package's change of version, on a line of its own as Salt does.
func mergeHold(changes *value.Dict, name string, hold *value.Dict) {
	if hold.Len() == 0 {
		return
	}
	if earlier := changes.Dict(name); earlier != nil {
		both := func(key string) string { return strings.Trim(earlier.Text(key)+"\n"+hold.Text(key), "\n") }
		hold = oldAndNew(both("old"), both("new"))
	}
	changes.Set(name, hold)
}

// reprieve takes back the selection of packages for purging.
func (n *installation) reprieve(ctx context.Context, changes *value.Dict) error {
	if len(n.condemned) == 0 {
		return nil
	}
	selections := map[string]string{}
	for _, name := range n.condemned {
		selections[name] = "install"
	}
	moved, err := n.system.selectAll(ctx, selections)
	if err != nil {
		return err
	}
	spared := value.NewDict()
	for _, name := range n.condemned {
		spared.Set(name, oldAndNew(joined(moved.before.Versions[name]), ""))
	}
	changes.Set("purge_desired", spared)
	return nil
}

// verify catches a package manager that succeeded without installing what was asked for.
func (n *installation) verify(db *manager.Database) error {
	var faults []error
	for _, w := range n.missing {
		all, _ := w.bounds() // survey has parsed them
		installed, providers := n.versions(db, w.name), db.Providers[w.name]
		switch {
		case len(all.admitted(n.system, installed, n.IgnoreEpoch)) > 0:
		case len(installed) > 0:
			faults = append(faults, fmt.Errorf("%s is at %s, not at %s", w.name, joined(installed), w.version))
		case len(providers) > 0:
			faults = append(faults, fmt.Errorf("%s is not a package, but is provided by %s: name that, or set resolve_capabilities", w.name, listed(providers)))
		default:
			faults = append(faults, fmt.Errorf("the package manager succeeded, but no package named %s is installed", w.name))
		}
	}
	return errors.Join(faults...)
}
