package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
)

// plain is what the simpler managers share: one architecture and, unless they say otherwise, no holds.
type plain struct{ Host }

// Normalize implements Manager.
func (plain) Normalize(name string) string { return name }

// Hold implements Manager.
func (plain) Hold(context.Context, []string, bool) error {
	return errors.New("the host's package manager has no holds")
}

// provide records capabilities, each of which may end in =VERSION.
func (d *Database) provide(name string, capabilities []string) {
	for _, capability := range capabilities {
		bare, _, _ := strings.Cut(capability, "=")
		d.Providers[bare] = append(d.Providers[bare], name)
	}
}

type pacman struct{ plain }

const pacmanLocal = "/var/lib/pacman/local"

// Sources implements Manager. The folder has an entry for each version that is installed.
func (pacman) Sources() []string { return []string{pacmanLocal} }

// readDesc reads the sections of a package's record, each under a heading such as %NAME%.
func readDesc(path string) (map[string][]string, error) {
	data, err := os.ReadFile(path)
	sections := map[string][]string{}
	for section := range stanzas(string(data)) {
		all := lines(string(section))
		sections[strings.Trim(all[0], "%")] = all[1:]
	}
	return sections, err
}

// Read implements Manager. It starts no process.
func (pacman) Read(context.Context) (*Database, error) {
	db := newDatabase()
	paths, _ := filepath.Glob(pacmanLocal + "/*/desc")
	for _, path := range paths {
		desc, err := readDesc(path)
		if err != nil {
			return nil, fmt.Errorf("reading pacman's database: %w", err)
		}
		name := strings.Join(desc["NAME"], "")
		db.Versions[name] = desc["VERSION"]
		db.provide(name, desc["PROVIDES"])
	}
	return db, nil
}

var pacmanProgress = lazy.Regexp(`(?m)^ ?(\S+) (is up to date|downloading)`)

// Refresh implements Manager. A repository is true if pacman looked for a new index, and false if it knew of none.
func (p pacman) Refresh(ctx context.Context, _ Repositories) (any, error) {
	out, err := p.query(ctx, "pacman", "--sync", "--refresh", "--noprogressbar")
	report := map[string]bool{}
	for name, progress := range pairs(pacmanProgress(), out) {
		report[name] = progress == "downloading"
	}
	return report, err
}

// Offers implements Manager. The first repository that has a package supplies it.
func (p pacman) Offers(ctx context.Context, names []string, from Repositories) (map[string]Offer, error) {
	out, err := p.query(ctx, append([]string{"pacman", "--sync", "--list", "--"}, when(from.FromRepo != "", from.FromRepo)...)...)
	offers := map[string]Offer{}
	for _, line := range lines(out) {
		if words := strings.Fields(line); len(words) > 2 && slices.Contains(names, words[1]) {
			offer := offers[words[1]]
			offer.Candidate, offer.Versions = cmp.Or(offer.Candidate, words[2]), append(offer.Versions, words[2])
			slices.SortFunc(offer.Versions, func(a, b string) int { return p.Compare(b, a) })
			offers[words[1]] = offer
		}
	}
	return offers, err
}

// Suffix implements Manager. pacman goes by the content.
func (pacman) Suffix() string { return "" }

// Inspect implements Manager.
func (p pacman) Inspect(ctx context.Context, file string) (Target, error) {
	out, err := p.query(ctx, "pacman", "--query", "--file", "--", file)
	name, version, _ := strings.Cut(strings.TrimSpace(out), " ")
	return Target{Name: name, Version: version, File: file}, err
}

func (p pacman) transact(ctx context.Context, env Env, words ...[]string) error {
	return p.change(ctx, env, append([]string{"pacman", "--noconfirm", "--noprogressbar"}, slices.Concat(words...)...)...)
}

// Install implements Manager.
func (p pacman) Install(ctx context.Context, targets []Target, o Options) error {
	files := targets[0].File != ""
	spec := func(t Target) string {
		return strings.Join(append(when(!files && o.FromRepo != "", o.FromRepo), t.spec()), "/")
	}
	return p.transact(ctx, o.Env, when(files, "--upgrade"), when(!files, "--sync"), when(!files && o.SysUpgrade, "--sysupgrade"),
		when(!anyHas(targets, Reinstall), "--needed"), when(o.DownloadOnly, "--downloadonly"), []string{"--"}, specs(targets, spec))
}

// Remove implements Manager. As in Salt, a purge takes dependents and unneeded dependencies too.
func (p pacman) Remove(ctx context.Context, targets []Target, purge bool, env Env) error {
	return p.transact(ctx, env, []string{"--remove"}, when(purge, "--recursive", "--cascade"), []string{"--"}, specs(targets, Target.spec))
}

// pacmanUpgrade leaves out the lines that end in [ignored].
var pacmanUpgrade = lazy.Regexp(`(?m)^(\S+) \S+ -> (\S+)$`)

// Upgrades implements Manager.
func (p pacman) Upgrades(ctx context.Context, _ UpgradeOptions) (map[string]string, error) {
	out, err := p.query(ctx, "pacman", "--query", "--upgrades")
	// Finding none fails without a word.
	return pairs(pacmanUpgrade(), out), unlessSilent(err)
}

// Upgrade implements Manager.
func (p pacman) Upgrade(ctx context.Context, o UpgradeOptions) error {
	return p.transact(ctx, o.Env, []string{"--sync", "--sysupgrade"}, when(o.DownloadOnly, "--downloadonly"))
}

// Owner implements Manager.
func (p pacman) Owner(ctx context.Context, path string) (string, error) {
	out, err := p.query(ctx, "pacman", "--query", "--quiet", "--owns", "--", path)
	owner, _, _ := strings.Cut(out, "\n")
	return owner, unless(err, 1)
}

// Files implements Manager.
func (p pacman) Files(ctx context.Context, name string) ([]string, error) {
	out, err := p.query(ctx, "pacman", "--query", "--quiet", "--list", "--", name)
	return lines(out), err
}

// Describe implements Manager.
func (pacman) Describe(_ context.Context, name string) (map[string]string, error) {
	paths, _ := filepath.Glob(pacmanLocal + "/" + name + "-*/desc")
	facts := map[string]string{}
	for _, path := range paths {
		desc, err := readDesc(path)
		if err != nil {
			return nil, err
		}
		for _, key := range []string{"name", "version", "arch", "url", "license", "packager"} {
			facts[key] = strings.Join(desc[strings.ToUpper(key)], ", ")
		}
		if facts["description"] = strings.Join(desc["DESC"], "\n"); facts["name"] == name {
			break
		}
	}
	return facts, nil
}

// Compare implements Manager. A version without a release equals any of its releases.
func (pacman) Compare(a, b string) int { return compareWith(comparePacman, a, b) }

// comparePacman is like rpm's order, but a longer separator is newer, and trailing letters mark a pre-release.
func comparePacman(a, b string) int {
	separator := func(c byte) bool { return !isDigit(c) && !isLetter(c) }
	for a != "" && b != "" {
		var gapA, gapB string
		gapA, a = span(a, separator)
		gapB, b = span(b, separator)
		if a == "" || b == "" {
			break
		}
		order := cmp.Or(cmp.Compare(len(gapA), len(gapB)), cmp.Compare(rpmWeight(a), rpmWeight(b)))
		if order == 0 {
			order, a, b = compareRun(a, b)
		}
		if order != 0 {
			return order
		}
	}
	switch {
	case a == "" && b == "":
		return 0
	case a == "" && !isLetter(b[0]), a != "" && isLetter(a[0]):
		return -1
	}
	return 1
}
