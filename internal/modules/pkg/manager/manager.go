// Package manager drives the package managers of Linux distributions, FreeBSD and macOS behind one interface.
package manager

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/pinch/pinch/internal/host"
)

// Manager is a package manager. A name has an architecture only where that is foreign to the host.
// Callers check names and versions with CheckWord.
type Manager interface {
	// Sources lists the files and folders of which one changes whenever the database does. Without any, it is read every time.
	Sources() []string
	// Read reads the database.
	Read(ctx context.Context) (*Database, error)
	// Normalize drops the host's own architecture from a name.
	Normalize(name string) string
	// Compare orders two versions as the manager does, giving -1, 0 or 1.
	Compare(a, b string) int
	// Refresh renews the repositories' indexes, and reports on them as pkg.refresh_db does.
	Refresh(ctx context.Context, from Repositories) (any, error)
	// Offers returns what the repositories have of these packages, leaving out unknown ones.
	Offers(ctx context.Context, names []string, from Repositories) (map[string]Offer, error)
	// Suffix is how the name of a package file must end.
	Suffix() string
	// Inspect returns the name and version in a package file.
	Inspect(ctx context.Context, file string) (Target, error)
	// Install installs the targets.
	Install(ctx context.Context, targets []Target, options Options) error
	// Remove removes installed packages. A target has a version only where several are installed.
	Remove(ctx context.Context, targets []Target, purge bool, env Env) error
	// Hold holds or releases packages.
	Hold(ctx context.Context, names []string, held bool) error
	// Upgrades returns the versions that Upgrade would install.
	Upgrades(ctx context.Context, options UpgradeOptions) (map[string]string, error)
	// Upgrade upgrades the whole system.
	Upgrade(ctx context.Context, options UpgradeOptions) error
	// Owner returns the package that a path belongs to, or "".
	Owner(ctx context.Context, path string) (string, error)
	// Files lists the paths of an installed package.
	Files(ctx context.Context, name string) ([]string, error)
	// Describe returns facts about an installed package, under the keys of pkg.info_installed.
	Describe(ctx context.Context, name string) (map[string]string, error)
}

// Autoremover is a Manager that knows which packages were installed only as dependencies.
type Autoremover interface {
	// Unneeded lists those that nothing needs any more.
	Unneeded(ctx context.Context) ([]string, error)
	// Autoremove removes them.
	Autoremove(ctx context.Context, purge bool) error
}

// Host is what a manager needs to know of its host.
type Host struct {
	Runner host.Runner
	Log    *slog.Logger
	// Arch returns the osarch grain, which may cost a process.
	Arch func() string
}

// For returns the package manager of a value of the os_family grain.
func For(family string, h Host) (Manager, error) {
	switch family {
	case "Debian":
		return Apt{h}, nil
	case "RedHat":
		return dnf{rpm{h}}, nil
	case "Suse":
		return zypper{rpm{h}}, nil
	case "Arch":
		return pacman{plain{h}}, nil
	case "Alpine":
		return apk{plain{h}}, nil
	}
	switch {
	case host.FreeBSD:
		return pkgng{plain{h}}, nil
	case host.MacOS:
		return brew{plain{h}}, nil
	}
	return nil, fmt.Errorf("no package manager is known for the os_family '%s'", family)
}

// Database is what is installed. It is shared, and read-only.
type Database struct {
	// Versions has each installed package's versions. Only rpm and Homebrew can have several.
	Versions map[string][]string
	// Leftover has the versions of removed packages whose configuration remains.
	Leftover map[string][]string
	// Broken has the versions of packages whose installation or removal stopped halfway.
	Broken map[string][]string
	// Providers has the installed packages that provide each capability or virtual package.
	Providers map[string][]string
	// Selections has what is wanted of a package: "hold", or another of dpkg's words.
	Selections map[string]string
	// Aliases has the installed package that each of FreeBSD's origins stands for.
	Aliases map[string]string
}

// Resolve returns the installed package that a name stands for, or else the name.
func (d *Database) Resolve(name string) string { return cmp.Or(d.Aliases[name], name) }

func newDatabase() *Database {
	return &Database{
		Versions: map[string][]string{}, Leftover: map[string][]string{}, Broken: map[string][]string{},
		Providers: map[string][]string{}, Selections: map[string]string{},
	}
}

// Held reports whether a package is held at its version.
func (d *Database) Held(name string) bool { return d.Selections[name] == "hold" }

// Offer is what the repositories have of a package.
type Offer struct {
	Candidate string   // what an install without a version gets, or ""
	Versions  []string // newest first
}

// Action says how a target relates to what is installed.
type Action int

// The actions.
const (
	Add Action = iota
	Upgrade
	Downgrade
	Reinstall
)

// Target is a package to act on.
type Target struct {
	Name    string
	Version string // "" for the candidate
	File    string // "" to use the repositories
	Action  Action
}

// spec writes a target for a manager that takes files and NAME=VERSION.
func (t Target) spec() string {
	switch {
	case t.File != "":
		return t.File
	case t.Version != "":
		return t.Name + "=" + t.Version
	}
	return t.Name
}

func specs(targets []Target, write func(Target) string) []string {
	words := make([]string, len(targets))
	for i, target := range targets {
		words[i] = write(target)
	}
	return words
}

func anyHas(targets []Target, action Action) bool {
	return slices.ContainsFunc(targets, func(t Target) bool { return t.Action == action })
}
