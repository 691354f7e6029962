package manager

import (
	"context"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
)

type zypper struct{ rpm }

const zypperLocks = "/etc/zypp/locks"

// Some of zypper's exit statuses.
const (
	zypperNoRepositories = 6
	zypperRebootNeeded   = 102
	zypperRestartNeeded  = 103
	zypperNotFound       = 104
	zypperSkippedRepo    = 106
)

// Sources implements Manager.
func (z zypper) Sources() []string { return z.sources(zypperLocks) }

var zypperLock = lazy.Regexp(`(?m)^solvable_name: *(\S+)`)

// Read implements Manager.
func (z zypper) Read(ctx context.Context) (*Database, error) {
	locks, err := readAll(zypperLocks)
	if err != nil {
		return nil, err
	}
	var held []string
	for lock := range stanzas(locks) {
		if match, kind := zypperLock().FindStringSubmatch(string(lock)), lock.field("type"); match != nil && (kind == "" || kind == "package") {
			held = append(held, match[1])
		}
	}
	return z.read(ctx, held)
}

func zypperCommand(o Options, words ...[]string) []string {
	return slices.Concat([]string{"zypper", "--non-interactive", "--no-refresh"}, when(o.SkipVerify, "--no-gpg-checks"), slices.Concat(words...))
}

func zypperResult(err error, from Repositories) error {
	if from.IgnoreRepoFailure {
		err = unless(err, zypperSkippedRepo)
	}
	return unless(err, zypperRebootNeeded, zypperRestartNeeded)
}

var zypperProgress = lazy.Regexp(`(?m)^(?:Repository '(.*)' is up to date|Building repository '(.*)' cache)`)

// Refresh implements Manager. A repository is true if it was fetched, and false if it was current.
func (z zypper) Refresh(ctx context.Context, from Repositories) (any, error) {
	out, err := z.query(ctx, slices.Concat([]string{"zypper", "--non-interactive"}, when(from.GPGAutoImport, "--gpg-auto-import-keys"),
		[]string{"refresh", "--force"}, zypperRepo("--repo=", from))...)
	report := map[string]bool{}
	for _, match := range zypperProgress().FindAllStringSubmatch(out, -1) {
		report[match[1]+match[2]] = match[2] != ""
	}
	return report, zypperResult(unless(err, zypperNoRepositories), from)
}

func zypperRepo(flag string, from Repositories) []string {
	return when(from.FromRepo != "", flag+from.FromRepo)
}

// table returns the rows of one of zypper's tables, by the columns' headings.
func table(out string) (rows []map[string]string) {
	var headings []string
	for _, line := range lines(out) {
		cells := strings.Split(line, "|")
		if headings == nil && len(cells) > 1 {
			headings = cells
		} else if len(cells) == len(headings) {
			row := map[string]string{}
			for i, cell := range cells {
				row[strings.TrimSpace(headings[i])] = strings.TrimSpace(cell)
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// Offers implements Manager.
func (z zypper) Offers(ctx context.Context, names []string, from Repositories) (map[string]Offer, error) {
	words := []string{"search", "--details", "--match-exact", "--case-sensitive", "--type=package"}
	bare := make([]string, len(names))
	for i, name := range names {
		bare[i], _ = splitArch(name)
	}
	out, err := z.query(ctx, zypperCommand(Options{}, words, zypperRepo("--repo=", from), bare)...)
	offers := map[string]Offer{}
	for _, row := range table(out) {
		z.offer(offers, z.Normalize(row["Name"]+"."+row["Arch"]), row["Version"])
	}
	return offers, zypperResult(unless(err, zypperNotFound), from)
}

// Install implements Manager.
func (z zypper) Install(ctx context.Context, targets []Target, o Options) error {
	return zypperResult(z.change(ctx, o.Env, zypperCommand(o,
		[]string{"install", "--auto-agree-with-licenses"},
		when(o.ResolveCapabilities, "--capability"), when(!o.ResolveCapabilities, "--name"),
		zypperRepo("--from=", o.Repositories), when(o.FromRepo != "", "--force-resolution"),
		when(anyHas(targets, Downgrade), "--oldpackage"), when(anyHas(targets, Reinstall) || o.FromRepo != "", "--force"),
		when(o.DownloadOnly, "--download-only"), when(o.NoRecommends, "--no-recommends"), when(o.SkipVerify, "--allow-unsigned-rpm"),
		specs(targets, Target.spec))...), o.Repositories)
}

// Remove implements Manager. rpm has no separate purge.
func (z zypper) Remove(ctx context.Context, targets []Target, _ bool, env Env) error {
	err := z.change(ctx, env, zypperCommand(Options{}, []string{"remove", "--name"}, specs(targets, Target.spec))...)
	return zypperResult(err, Repositories{IgnoreRepoFailure: true})
}

// Hold implements Manager.
func (z zypper) Hold(ctx context.Context, names []string, held bool) error {
	return z.change(ctx, nil, zypperCommand(Options{}, when(held, "addlock"), when(!held, "removelock"), names)...)
}

// Upgrades implements Manager.
func (z zypper) Upgrades(ctx context.Context, o UpgradeOptions) (map[string]string, error) {
	out, err := z.query(ctx, zypperCommand(Options{}, []string{"list-updates"}, zypperRepo("--repo=", o.Repositories))...)
	upgrades := map[string]string{}
	for _, row := range table(out) {
		upgrades[z.Normalize(row["Name"]+"."+row["Arch"])] = row["Available Version"]
	}
	return upgrades, zypperResult(err, o.Repositories)
}

// Upgrade implements Manager.
func (z zypper) Upgrade(ctx context.Context, o UpgradeOptions) error {
	words := append([]string{"update"}, zypperRepo("--repo=", o.Repositories)...)
	if o.DistUpgrade {
		words = slices.Concat([]string{"dist-upgrade"}, zypperRepo("--from=", o.Repositories), when(o.NoVendorChange, "--no-allow-vendor-change"))
	}
	return zypperResult(z.change(ctx, o.Env, zypperCommand(o.Options, words, []string{"--auto-agree-with-licenses"},
		when(o.DownloadOnly, "--download-only"), when(o.NoRecommends, "--no-recommends"))...), o.Repositories)
}
