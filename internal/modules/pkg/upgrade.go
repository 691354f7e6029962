package pkg

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/pkg/manager"
)

// UpToDate makes sure that no installed package has an upgrade waiting.
type UpToDate struct {
	// Only these packages are upgraded.
	Pkgs List `arg:"pkgs"`
	// Renew the package lists first, under test=True too.
	Refresh bool `arg:"refresh"`
	manager.UpgradeOptions
	// Salt hands these to dnf and yum as options, so there they are an error.
	Extra *value.Dict `arg:"**"`
}

// Check implements engine.Checker.
func (u UpToDate) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	s, db, err := read(ctx, job)
	if err != nil {
		return engine.Plan{}, err
	}
	if err := refuseOptions(job, u.Extra); err != nil {
		return engine.Plan{}, err
	}
	upgrades, err := s.upgrades(ctx, Selection{Pkgs: u.Pkgs, Normalize: true}, u.UpgradeOptions, u.Refresh)
	if err != nil || len(upgrades) == 0 {
		return engine.Satisfied("Nothing needs an upgrade"), err
	}
	preview := value.NewDict()
	for _, name := range slices.Sorted(maps.Keys(upgrades)) {
		preview.Set(name, oldAndNew(joined(db.Versions[name]), upgrades[name]))
	}
	apply := func(ctx context.Context) (engine.Outcome, error) {
		if u.Pkgs == nil {
			changes, err := s.upgradeAll(ctx, u.UpgradeOptions)
			return conclude("Upgraded the system", changes, err)
		}
		changes, err := s.upgradeOnly(ctx, preview.Names(), u.Options)
		if err == nil {
			err = s.reached(ctx, preview)
		}
		return conclude("Upgraded: "+listed(preview.Names()), changes, err)
	}
	return engine.Plan{Comment: "Would upgrade: " + listed(preview.Names()), Preview: preview, Apply: apply}, nil
}

// refuseOptions keeps an option that narrows an upgrade, such as bugfix, from being dropped.
func refuseOptions(job *engine.Job, extra *value.Dict) error {
	unknown := except(extra.Names(), append(ignored(), "name", "saltenv"))
	if len(unknown) > 0 && job.Grains.Text("os_family") == "RedHat" {
		return fmt.Errorf("the argument '%s' is not supported by Pinch", unknown[0])
	}
	return nil
}

func (s Selection) given() bool { return s.Name != "" || s.Pkgs != nil }

// upgrades returns the waiting upgrades of the selection, or of all packages if none is given.
func (s *system) upgrades(ctx context.Context, only Selection, options manager.UpgradeOptions, refresh bool) (map[string]string, error) {
	wanted, err := s.wishes(only, nil)
	if err != nil {
		return nil, err
	}
	if err := s.refreshIf(ctx, refresh, options.Repositories); err != nil {
		return nil, err
	}
	// A package that is asked for by name gets the new dependencies that it needs.
	options.DistUpgrade = options.DistUpgrade || only.given() && s.isApt()
	upgrades, err := s.Upgrades(ctx, options)
	if names := namesOf(wanted); only.given() {
		maps.DeleteFunc(upgrades, func(name, _ string) bool { return !slices.Contains(names, name) })
	}
	return upgrades, err
}

func (s *system) upgradeAll(ctx context.Context, options manager.UpgradeOptions) (*value.Dict, error) {
	moved, err := s.transact(ctx, func(*manager.Database) error { return s.Upgrade(ctx, options) })
	return moved.changes(), err
}

func (s *system) upgradeOnly(ctx context.Context, names []string, options manager.Options) (*value.Dict, error) {
	var wishes []wish
	for _, name := range names {
		wishes = append(wishes, wish{name: name})
	}
	return s.install(ctx, wishes, Installing{Options: options}, false)
}

type upgradeArgs struct {
	// Renew the package lists first.
	Refresh bool `arg:"refresh" default:"true"`
	manager.UpgradeOptions
	Selection
	// Salt hands these to dnf and yum as options, so there they are an error.
	Extra *value.Dict `arg:"**"`
}

// upgrade upgrades every package, or those named, and returns the old and new version of each that changed.
func upgrade(ctx context.Context, job *engine.Job, args upgradeArgs) (*value.Dict, error) {
	s, err := open(job)
	if err != nil {
		return nil, err
	}
	if err := refuseOptions(job, args.Extra); err != nil {
		return nil, err
	}
	if args.given() {
		upgrades, err := s.upgrades(ctx, args.splitName(), args.UpgradeOptions, args.Refresh)
		if err != nil || len(upgrades) == 0 {
			return value.NewDict(), err
		}
		return s.upgradeOnly(ctx, slices.Sorted(maps.Keys(upgrades)), args.Options)
	}
	if err := s.refreshIf(ctx, args.Refresh, args.Repositories); err != nil {
		return nil, err
	}
	return s.upgradeAll(ctx, args.UpgradeOptions)
}

type listUpgradesArgs struct {
	// Renew the package lists first.
	Refresh bool `arg:"refresh" default:"true"`
	// Include the upgrades that add or remove packages (apt).
	DistUpgrade bool `arg:"dist_upgrade" default:"true"`
	manager.Repositories
	Extra *value.Dict `arg:"**"`
}

// listUpgrades returns the new version of each package that has an upgrade waiting.
func listUpgrades(ctx context.Context, job *engine.Job, args listUpgradesArgs) (map[string]string, error) {
	s, err := open(job)
	if err != nil {
		return nil, err
	}
	options := manager.UpgradeOptions{DistUpgrade: args.DistUpgrade && s.isApt(), Obsoletes: true}
	options.Repositories = args.Repositories
	return s.upgrades(ctx, Selection{}, options, args.Refresh)
}

type refreshArgs struct {
	manager.Repositories
	// Fail if any repository could not be reached, which apt only warns of.
	FailHard bool        `arg:"failhard"`
	Extra    *value.Dict `arg:"**"`
}

// refreshDB renews the package lists, and says of each whether it was fetched.
// With dnf and yum it returns True if upgrades are waiting, and otherwise None.
func refreshDB(ctx context.Context, job *engine.Job, args refreshArgs) (report any, err error) {
	s, err := open(job)
	if err != nil {
		return nil, err
	}
	err = s.refreshing(func() (err error) {
		if apt, ok := s.Manager.(manager.Apt); ok && args.FailHard {
			report, err = apt.RefreshAll(ctx, args.Repositories)
		} else {
			report, err = s.Refresh(ctx, args.Repositories)
		}
		return err
	})
	return report, err
}
