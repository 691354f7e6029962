package pkg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
	"github.com/pinch/pinch/internal/modules/pkg/manager"
)

// Installing holds the arguments that say how packages are installed.
type Installing struct {
	// Whether to renew the package lists first. Unset, a state run does so once, when it first has to.
	Refresh *bool `arg:"refresh"`
	manager.Options
	// Install packages again even if they are there.
	Reinstall bool `arg:"reinstall"`
	// Change held packages too, and hold them again afterwards. On apt this always happens, as in Salt.
	UpdateHolds bool `arg:"update_holds"`
	// Whether to compare versions without their epochs. Unset, an epoch counts in bounds, and where you give one.
	IgnoreEpoch *bool `arg:"ignore_epoch"`
	// A file of debconf answers to load first (apt).
	Debconf string `arg:"debconf,off"`
	// When False, accept any certificate from an HTTPS server in sources.
	VerifySSL *bool `arg:"verify_ssl"`
}

type installArgs struct {
	Selection
	// Package files, each `name: source`.
	Sources List `arg:"sources"`
	Installing
	Extra *value.Dict `arg:"**"`
}

// install installs or upgrades packages, and returns the old and new version of each that changed.
func install(ctx context.Context, job *engine.Job, args installArgs) (*value.Dict, error) {
	s, err := open(job)
	if err != nil {
		return nil, err
	}
	wishes, err := s.wishes(args.splitName(), args.Sources)
	if err != nil || len(wishes) == 0 {
		return value.NewDict(), err
	}
	return s.install(ctx, wishes, args.Installing, args.Refresh != nil && *args.Refresh)
}

// install returns its changes even with an error.
func (s *system) install(ctx context.Context, wishes []wish, how Installing, refresh bool) (*value.Dict, error) {
	if err := s.prepare(ctx, wishes, how, refresh); err != nil {
		return value.NewDict(), err
	}
	var done []manager.Target
	moved, err := s.transact(ctx, func(db *manager.Database) error {
		return s.withoutHolds(ctx, db, wishes, how.UpdateHolds, func(wishes []wish) error {
			targets, unmet, cleanup, err := s.targets(ctx, db, wishes, how)
			defer cleanup()
			if err == nil && len(targets) > 0 {
				if err = s.Install(ctx, targets, how.Options); err == nil {
					done = targets
				}
			}
			return errors.Join(unmet, err)
		})
	})
	changes := moved.changes()
	for _, target := range done {
		if target.Action == manager.Reinstall {
			changes.Set(target.Name, oldAndNew(joined(moved.before.Versions[target.Name]), joined(moved.after.Versions[target.Name])))
		}
	}
	return changes, err
}

func (s *system) prepare(ctx context.Context, wishes []wish, how Installing, refresh bool) error {
	if err := checkWords(namesOf(wishes)...); err != nil {
		return err
	}
	// Salt spares the refresh where the lists already offer exactly what is wanted.
	if refresh && s.isApt() && !slices.ContainsFunc(wishes, func(w wish) bool { return w.version == "" || strings.ContainsAny(w.version, "<>*") }) {
		offers, err := s.offers(ctx, namesOf(wishes), how.Repositories)
		refresh = err != nil || slices.ContainsFunc(wishes, func(w wish) bool { return offers[w.name].Candidate != w.version })
	}
	if err := s.refreshIf(ctx, refresh, how.Repositories); err != nil {
		return err
	}
	if how.Debconf == "" || !s.isApt() {
		return nil
	}
	_, err := s.job.Call(ctx, "debconf.set_file", value.NewArgs(how.Debconf))
	return err
}

// withoutHolds lifts the holds on the packages while it acts. Where it may not, it leaves the held ones out and fails.
func (s *system) withoutHolds(ctx context.Context, db *manager.Database, wishes []wish, allowed bool, act func([]wish) error) error {
	held := slices.DeleteFunc(namesOf(wishes), func(name string) bool { return !db.Held(name) })
	if len(held) == 0 {
		return act(wishes)
	}
	if !allowed && !s.isApt() {
		free := slices.DeleteFunc(slices.Clone(wishes), func(w wish) bool { return db.Held(w.name) })
		return errors.Join(act(free), fmt.Errorf("held, so not changed: %s; set update_holds to lift the hold meanwhile", listed(held)))
	}
	if err := s.Hold(ctx, held, false); err != nil {
		return err
	}
	return errors.Join(act(wishes), s.Hold(context.WithoutCancel(ctx), held, true))
}

// targets finds a version or file for each wish. As in Salt, an order (>=2) that nothing meets
// is unmet and leaves the others to be installed, while any other fault stops them all.
func (s *system) targets(ctx context.Context, db *manager.Database, wishes []wish, how Installing) (
	targets []manager.Target, unmet error, cleanup func(), err error,
) {
	files := &downloads{system: s, verifySSL: how.VerifySSL}
	pinned := slices.DeleteFunc(slices.Clone(wishes), func(w wish) bool { return w.version == "" || w.version == "latest" })
	offers, err := s.offers(ctx, namesOf(pinned), how.Repositories)
	if err != nil {
		return nil, nil, files.remove, err
	}
	for _, w := range wishes {
		target := manager.Target{Name: w.name}
		if w.source != "" {
			target, err = files.inspect(ctx, w.source)
		} else if slices.Contains(pinned, w) {
			target.Version, err = s.choose(w, offers[w.name], how.IgnoreEpoch)
		}
		switch {
		case err == nil:
			target.Action = s.action(target, db.Versions[target.Name], how.Reinstall)
			targets = append(targets, target)
		case strings.ContainsAny(w.version, "<>"):
			unmet, err = errors.Join(unmet, err), nil
		default:
			return nil, unmet, files.remove, err
		}
	}
	return targets, unmet, files.remove, nil
}

// choose returns the newest version on offer that a wish admits.
func (s *system) choose(w wish, offer manager.Offer, ignoreEpoch *bool) (string, error) {
	all, err := w.bounds()
	if err != nil {
		return "", err
	}
	if len(offer.Versions) == 0 {
		return "", fmt.Errorf("no repository offers the package %s", w.name)
	}
	fitting := all.admitted(s, offer.Versions, ignoreEpoch)
	if len(fitting) == 0 {
		return "", fmt.Errorf("no version of %s matches %s; there is %s", w.name, w.version, listed(offer.Versions))
	}
	return fitting[0], nil
}

func (s *system) action(target manager.Target, installed []string, reinstall bool) manager.Action {
	switch {
	case len(installed) == 0:
		return manager.Add
	case reinstall && (target.Version == "" || slices.Contains(installed, target.Version)):
		return manager.Reinstall
	case target.Version != "" && s.Compare(target.Version, slices.MaxFunc(installed, s.Compare)) < 0:
		return manager.Downgrade
	}
	return manager.Upgrade
}

// downloads fetches package files, and keeps them until remove.
type downloads struct {
	*system
	verifySSL *bool
	paths     []string
}

func (d *downloads) inspect(ctx context.Context, source string) (manager.Target, error) {
	file, err := fetch.Spec{Source: source, SkipVerify: true, VerifySSL: d.verifySSL}.Find(ctx, d.job, "")
	if err != nil {
		return manager.Target{}, err
	}
	path := file.Path
	if file.InTree() || file.Remote() || !strings.HasSuffix(path, d.Suffix()) {
		if path, err = file.Save(ctx, os.TempDir(), host.Scratch(d.Suffix())); err != nil {
			return manager.Target{}, err
		}
		d.paths = append(d.paths, path)
	}
	target, err := d.Inspect(ctx, path)
	if err != nil {
		return target, fmt.Errorf("%s is not a package: %w", file, err)
	}
	return target, nil
}

func (d *downloads) remove() {
	for _, path := range d.paths {
		if err := os.Remove(path); err != nil {
			d.job.Log.Warn("could not remove a downloaded package", "error", err)
		}
	}
}
