package manager

import (
	"context"
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

// pkgng is FreeBSD's pkg(8). A package also answers to its origin, the folder of its port: www/nginx.
type pkgng struct{ plain }

const pkgDatabase = "/var/db/pkg/local.sqlite"

// Sources implements Manager.
func (pkgng) Sources() []string { return []string{pkgDatabase, pkgDatabase + "-wal"} }

// ask runs a query whose rows have tabs between their columns. pkg fails without a word when there are none.
func (p pkgng) ask(ctx context.Context, words ...string) (rows [][]string, err error) {
	out, err := p.query(ctx, append([]string{"pkg"}, words...)...)
	for _, line := range lines(out) {
		rows = append(rows, strings.Split(line, "\t"))
	}
	return rows, unlessWordless(err)
}

// run makes a change. On a new host, /usr/sbin/pkg takes the variable as leave to install the real pkg first.
func (p pkgng) run(ctx context.Context, env Env, words ...[]string) error {
	agreed := Env{"ASSUME_ALWAYS_YES": "yes"}
	maps.Copy(agreed, env)
	return p.change(ctx, agreed, append([]string{"pkg"}, slices.Concat(words...)...)...)
}

// Read implements Manager.
func (p pkgng) Read(ctx context.Context) (*Database, error) {
	db := newDatabase()
	if _, err := os.Stat(pkgDatabase); errors.Is(err, os.ErrNotExist) {
		return db, nil // pkg itself has yet to be installed
	}
	rows, err := p.ask(ctx, "query", "--all", "%n\t%v\t%o\t%k")
	db.Aliases = map[string]string{}
	for _, row := range rows {
		if len(row) != 4 {
			continue
		}
		name, origin := row[0], row[2]
		if db.Versions[name] = []string{row[1]}; db.Aliases[origin] == "" {
			db.Aliases[origin] = name
		}
		if row[3] == "1" {
			db.Selections[name] = "hold"
		}
	}
	return db, err
}

func (r Repositories) pkgOption() []string { return when(r.FromRepo != "", "--repository", r.FromRepo) }

// Refresh implements Manager.
func (p pkgng) Refresh(ctx context.Context, from Repositories) (any, error) {
	err := p.run(ctx, nil, []string{"update"}, from.pkgOption())
	return err == nil, err
}

// Offers implements Manager.
func (p pkgng) Offers(ctx context.Context, names []string, from Repositories) (map[string]Offer, error) {
	rows, err := p.ask(ctx, slices.Concat([]string{"rquery", "--no-repo-update"}, from.pkgOption(), []string{"%n\t%o\t%v"}, names)...)
	offers := map[string]Offer{}
	for _, row := range rows {
		for _, name := range names {
			if len(row) == 3 && slices.Contains(row[:2], name) && !slices.Contains(offers[name].Versions, row[2]) {
				versions := slices.SortedFunc(slices.Values(append(offers[name].Versions, row[2])), func(a, b string) int { return p.Compare(b, a) })
				offers[name] = Offer{Candidate: versions[0], Versions: versions}
			}
		}
	}
	return offers, err
}

// Suffix implements Manager.
func (pkgng) Suffix() string { return ".pkg" }

// Inspect implements Manager.
func (p pkgng) Inspect(ctx context.Context, file string) (Target, error) {
	out, err := p.query(ctx, "pkg", "query", "--file", file, "%n %v")
	name, version, _ := strings.Cut(strings.TrimSpace(out), " ")
	return Target{Name: name, Version: version, File: file}, err
}

// Install implements Manager. Only with force does pkg go back a version, or put a file over what is installed.
func (p pkgng) Install(ctx context.Context, targets []Target, o Options) error {
	if targets[0].File != "" {
		if o.DownloadOnly {
			return nil
		}
		replaces := slices.ContainsFunc(targets, func(t Target) bool { return t.Action != Add })
		return p.run(ctx, o.Env, []string{"add"}, when(replaces, "--force"), specs(targets, Target.spec))
	}
	spec := func(t Target) string {
		if t.Version == "" || strings.Contains(t.Name, "/") { // an origin takes no version
			return t.Name
		}
		return t.Name + "-" + t.Version
	}
	return p.run(ctx, o.Env, []string{"install"}, o.pkgOption(), when(o.DownloadOnly, "--fetch-only"),
		when(anyHas(targets, Reinstall) || anyHas(targets, Downgrade), "--force"), specs(targets, spec))
}

// Remove implements Manager. As in Salt, what depends on a package goes with it.
func (p pkgng) Remove(ctx context.Context, targets []Target, _ bool, env Env) error {
	return p.run(ctx, env, []string{"delete"}, specs(targets, Target.spec))
}

// Hold implements Manager.
func (p pkgng) Hold(ctx context.Context, names []string, held bool) (err error) {
	for _, name := range names {
		err = errors.Join(err, p.run(ctx, nil, when(held, "lock"), when(!held, "unlock"), []string{name}))
	}
	return err
}

// Upgrades implements Manager.
func (p pkgng) Upgrades(ctx context.Context, o UpgradeOptions) (map[string]string, error) {
	out, err := p.query(ctx, append([]string{"pkg", "upgrade", "--dry-run", "--no-repo-update"}, o.pkgOption()...)...)
	_, section, found := strings.Cut(out, "to be UPGRADED:\n")
	section, _, _ = strings.Cut(section, "\n\n")
	if found || strings.Contains(out, "will be affected") {
		err = unless(err, 1) // which some versions give for a dry run with work to do
	}
	return pairs(regexp.MustCompile(`(?m)^\t(\S+): \S+ -> (\S+)`), section), err
}

// Upgrade implements Manager.
func (p pkgng) Upgrade(ctx context.Context, o UpgradeOptions) error {
	return p.run(ctx, o.Env, []string{"upgrade", "--no-repo-update"}, o.pkgOption(), when(o.DownloadOnly, "--fetch-only"))
}

// Unneeded implements Autoremover.
func (p pkgng) Unneeded(ctx context.Context) ([]string, error) {
	out, err := p.query(ctx, "pkg", "autoremove", "--dry-run")
	return slices.Sorted(maps.Keys(pairs(regexp.MustCompile(`(?m)^\t(\S+): (\S+)$`), out))), unlessWordless(err)
}

// Autoremove implements Autoremover.
func (p pkgng) Autoremove(ctx context.Context, _ bool) error {
	return p.run(ctx, nil, []string{"autoremove"})
}

// Owner implements Manager.
func (p pkgng) Owner(ctx context.Context, path string) (string, error) {
	out, err := p.query(ctx, "pkg", "which", "--quiet", "--", path)
	return out[:max(strings.LastIndex(out, "-"), 0)], unless(err, 1)
}

// Files implements Manager.
func (p pkgng) Files(ctx context.Context, name string) ([]string, error) {
	out, err := p.query(ctx, "pkg", "query", "%Fp", name)
	return lines(out), err
}

// Describe implements Manager.
func (p pkgng) Describe(ctx context.Context, name string) (map[string]string, error) {
	keys := []string{"name", "version", "origin", "arch", "url", "packager", "summary", "description"}
	out, err := p.query(ctx, "pkg", "query", "%n\n%v\n%o\n%q\n%w\n%m\n%c\n%e", name)
	facts := map[string]string{}
	for i, text := range strings.SplitN(strings.TrimSpace(out), "\n", len(keys)) {
		facts[keys[i]] = text
	}
	return facts, err
}
