package pkg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/pkg/manager"
)

// oneOrAll gives the answer itself when there is one question, as Salt's functions do.
func oneOrAll(answers *value.Dict) any {
	switch answers.Len() {
	case 0:
		return ""
	case 1:
		return answers.Get(answers.Keys()[0])
	}
	return answers
}

// Listing holds the arguments that say which packages are listed, and how.
type Listing struct {
	// Give each package's versions as a list.
	VersionsAsList bool `arg:"versions_as_list"`
	// List the removed packages whose configuration remains (apt).
	Removed bool `arg:"removed"`
	// List the installed packages that are selected for purging (apt).
	PurgeDesired bool        `arg:"purge_desired"`
	Extra        *value.Dict `arg:"**"`
}

func (l Listing) packages(db *manager.Database) map[string][]string {
	if l.Removed {
		return db.Leftover
	}
	if !l.PurgeDesired {
		return db.Versions
	}
	condemned := maps.Clone(db.Versions)
	maps.DeleteFunc(condemned, func(name string, _ []string) bool { return db.Selections[name] != "purge" })
	return condemned
}

func (l Listing) show(versions []string) any {
	if l.VersionsAsList {
		return value.ListOf(versions)
	}
	return joined(versions)
}

// listPkgs returns the version of every installed package.
func listPkgs(ctx context.Context, job *engine.Job, args Listing) (*value.Dict, error) {
	_, db, err := read(ctx, job)
	if err != nil {
		return nil, err
	}
	packages, all := args.packages(db), value.NewDict()
	for _, name := range slices.Sorted(maps.Keys(packages)) {
		all.Set(name, args.show(packages[name]))
	}
	return all, nil
}

type versionArgs struct {
	// The packages, which may have the wildcard *.
	Names []string `arg:"*"`
	Listing
}

// version returns a package's installed version, or "". For several names, or a wildcard, it returns a mapping.
func version(ctx context.Context, job *engine.Job, args versionArgs) (any, error) {
	_, db, err := read(ctx, job)
	if err != nil {
		return nil, err
	}
	packages, found, wild := args.packages(db), value.NewDict(), false
	for _, pattern := range args.Names {
		names := []string{pattern}
		if strings.Contains(pattern, "*") {
			names, wild = matching(packages, pattern), true
		}
		for _, name := range names {
			found.Set(name, args.show(packages[db.Resolve(name)]))
		}
	}
	if wild || found.Len() == 0 {
		return found, nil
	}
	return oneOrAll(found), nil
}

type versionCmpArgs struct {
	// The first version.
	First string `arg:"pkg1|ver1,required"`
	// The second version.
	Second string `arg:"pkg2|ver2,required"`
	// Leave the epochs out.
	IgnoreEpoch bool        `arg:"ignore_epoch"`
	Extra       *value.Dict `arg:"**"`
}

// versionCmp orders two versions as the host's package manager does, giving -1, 0 or 1.
func versionCmp(_ context.Context, job *engine.Job, args versionCmpArgs) (int, error) {
	s, err := open(job)
	if err != nil {
		return 0, err
	}
	if args.IgnoreEpoch {
		return s.Compare(manager.WithoutEpoch(args.First), manager.WithoutEpoch(args.Second)), nil
	}
	return s.Compare(args.First, args.Second), nil
}

type nameArgs struct {
	// The package.
	Name  string      `arg:"name,required"`
	Extra *value.Dict `arg:"**"`
}

// normalizeName drops the host's own architecture from a package's name.
func normalizeName(_ context.Context, job *engine.Job, args nameArgs) (string, error) {
	s, err := open(job)
	if err != nil {
		return "", err
	}
	return s.Normalize(args.Name), nil
}

type latestVersionArgs struct {
	// The packages.
	Names []string `arg:"*"`
	// Renew the package lists first.
	Refresh bool `arg:"refresh" default:"true"`
	// Give the candidate even if it is installed.
	ShowInstalled bool `arg:"show_installed"`
	manager.Repositories
	Extra *value.Dict `arg:"**"`
}

// latestVersion returns the version that a package would be installed or upgraded to, or "" if there is none.
// For several names it returns a mapping.
func latestVersion(ctx context.Context, job *engine.Job, args latestVersionArgs) (any, error) {
	s, db, err := read(ctx, job)
	if err != nil {
		return nil, err
	}
	if err := s.refreshIf(ctx, args.Refresh && len(args.Names) > 0, args.Repositories); err != nil {
		return nil, err
	}
	offers, err := s.offers(ctx, args.Names, args.Repositories)
	found := value.NewDict()
	for _, name := range args.Names {
		plain := s.Normalize(name)
		installed := db.Versions[db.Resolve(plain)]
		if args.ShowInstalled {
			installed = nil
		}
		found.Set(name, s.newer(offers[plain], installed))
	}
	return oneOrAll(found), err
}

// upgradeAvailable renews the package lists, and reports whether they offer a newer version of a package.
func upgradeAvailable(ctx context.Context, job *engine.Job, args nameArgs) (bool, error) {
	next, err := latestVersion(ctx, job, latestVersionArgs{Names: []string{args.Name}, Refresh: true})
	return next != "", err
}

type listRepoPkgsArgs struct {
	// The packages.
	Names []string `arg:"*"`
	manager.Repositories
	Extra *value.Dict `arg:"**"`
}

// listRepoPkgs returns the versions on offer of each package named, newest first.
func listRepoPkgs(ctx context.Context, job *engine.Job, args listRepoPkgsArgs) (map[string][]string, error) {
	s, err := open(job)
	if err != nil {
		return nil, err
	}
	if len(args.Names) == 0 {
		return nil, errors.New("name the packages to list")
	}
	offers, err := s.offers(ctx, args.Names, args.Repositories)
	versions := map[string][]string{}
	for name, offer := range offers {
		versions[name] = offer.Versions
	}
	return versions, err
}

type ownerArgs struct {
	// The paths.
	Paths []string    `arg:"*"`
	Extra *value.Dict `arg:"**"`
}

// owner returns the package that a path belongs to, or "". For several paths it returns a mapping.
func owner(ctx context.Context, job *engine.Job, args ownerArgs) (any, error) {
	s, err := open(job)
	if err != nil {
		return nil, err
	}
	owners := value.NewDict()
	for _, path := range args.Paths {
		name, err := s.Owner(ctx, path)
		if err != nil {
			return nil, err
		}
		owners.Set(path, name)
	}
	return oneOrAll(owners), nil
}

type packagesArgs struct {
	// The packages, which may have wildcards. None means all that are installed.
	Names []string `arg:"*"`
	// Fail if a package is not installed.
	FailHard bool        `arg:"failhard" default:"true"`
	Extra    *value.Dict `arg:"**"`
}

// askEach asks the package manager about each installed package that the arguments name.
func askEach[T any](ctx context.Context, job *engine.Job, args packagesArgs, ask func(manager.Manager, context.Context, string) (T, error)) (map[string]T, error) {
	s, db, err := read(ctx, job)
	if err != nil {
		return nil, err
	}
	if len(args.Names) == 0 {
		args.Names = []string{"*"}
	}
	answers := map[string]T{}
	for _, pattern := range args.Names {
		names := matching(db.Versions, s.Normalize(pattern))
		if len(names) == 0 && args.FailHard {
			return nil, fmt.Errorf("the package %s is not installed", pattern)
		}
		for _, name := range names {
			if answers[name], err = ask(s.Manager, ctx, name); err != nil {
				return nil, err
			}
		}
	}
	return answers, nil
}

// fileList lists the paths that belong to packages, under the key files.
func fileList(ctx context.Context, job *engine.Job, args packagesArgs) (*value.Dict, error) {
	byPackage, err := askEach(ctx, job, args, manager.Manager.Files)
	all := slices.Concat(slices.Collect(maps.Values(byPackage))...)
	slices.Sort(all)
	return value.NewDict("errors", value.NewList(), "files", slices.Compact(all)), err
}

// fileDict lists the paths that belong to each package, under the key packages.
func fileDict(ctx context.Context, job *engine.Job, args packagesArgs) (*value.Dict, error) {
	byPackage, err := askEach(ctx, job, args, manager.Manager.Files)
	return value.NewDict("errors", value.NewList(), "packages", byPackage), err
}

// infoInstalled describes installed packages: version, architecture, description and more.
func infoInstalled(ctx context.Context, job *engine.Job, args packagesArgs) (map[string]map[string]string, error) {
	return askEach(ctx, job, args, manager.Manager.Describe)
}
