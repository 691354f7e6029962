package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/lazy"
)

// upgradesWaiting is an exit status of check-update.
const upgradesWaiting = 100

// dnf is dnf, dnf5 or yum, whichever the host has.
type dnf struct{ rpm }

func (d dnf) program() string {
	programs := []string{"dnf5", "dnf", "yum"}
	return programs[max(0, slices.IndexFunc(programs, func(name string) bool { return d.Runner.Which(name) != "" }))]
}

func versionLocks() []string {
	return []string{"/etc/dnf/plugins/versionlock.list", "/etc/yum/pluginconf.d/versionlock.list", "/etc/dnf/versionlock.toml"}
}

// Sources implements Manager.
func (d dnf) Sources() []string { return d.sources(versionLocks()...) }

// lockEntry matches dnf's NAME-EPOCH:VERSION-RELEASE.*, yum's EPOCH:NAME-VERSION-RELEASE.* and dnf5's name = "NAME".
var lockEntry = lazy.Regexp(`(?m)^(?:(?:\d+:)?([^#!\s]\S*)-[^-\s]+-[^-\s]+|name *= *"(\S+)")\s*$`)

// Read implements Manager.
func (d dnf) Read(ctx context.Context) (*Database, error) {
	locks, err := readAll(versionLocks()...)
	if err != nil {
		return nil, err
	}
	return d.read(ctx, lockedNames(locks))
}

func lockedNames(locks string) (names []string) {
	for _, match := range lockEntry().FindAllStringSubmatch(locks, -1) {
		names = append(names, cmp.Or(match[1], match[2]))
	}
	return names
}

func prefixed(prefix string, words []string) (all []string) {
	for _, word := range words {
		all = append(all, prefix+word)
	}
	return all
}

func (d dnf) command(from Repositories, words ...[]string) []string {
	if from.FromRepo != "" {
		from.DisableRepo, from.EnableRepo = []string{"*"}, []string{from.FromRepo}
	}
	return slices.Concat(
		[]string{d.program(), "--quiet", "--assumeyes"},
		prefixed("--disablerepo=", from.DisableRepo), prefixed("--enablerepo=", from.EnableRepo), prefixed("--setopt=", from.SetOpt),
		when(from.DisableExcludes != "", "--disableexcludes="+from.DisableExcludes),
		slices.Concat(words...))
}

// Refresh implements Manager. It reports true if upgrades are waiting, and otherwise nil.
func (d dnf) Refresh(ctx context.Context, from Repositories) (any, error) {
	if _, err := d.query(ctx, d.command(from, []string{"clean", "expire-cache"})...); err != nil {
		return nil, err
	}
	_, err := d.query(ctx, d.command(from, []string{"check-update"})...)
	if err != nil && unless(err, upgradesWaiting) == nil {
		return true, nil
	}
	return nil, err
}

// listedPackage matches NAME.ARCH VERSION REPOSITORY, which yum wraps where a name is long.
var listedPackage = lazy.Regexp(`(?m)^(\S+\.\w+)\s+(\S+-\S+)\s+\S+`)

func (d dnf) parseList(out string) map[string]Offer {
	offers := map[string]Offer{}
	for _, match := range listedPackage().FindAllStringSubmatch(out, -1) {
		if _, arch := splitArch(match[1]); arch != "src" {
			d.offer(offers, d.Normalize(match[1]), match[2])
		}
	}
	return offers
}

func (d dnf) list(ctx context.Context, argv []string) (map[string]Offer, error) {
	out, err := d.query(ctx, argv...)
	if exit, ok := errors.AsType[*host.ExitError](err); ok && strings.Contains(strings.ToLower(exit.Stderr), "no match") {
		err = nil
	}
	return d.parseList(out), err
}

// Offers implements Manager.
func (d dnf) Offers(ctx context.Context, names []string, from Repositories) (map[string]Offer, error) {
	yum := d.program() == "yum"
	return d.list(ctx, d.command(from, []string{"list", "--showduplicates"}, when(yum, "available"), when(!yum, "--available"), names))
}

// rpmSpec writes NAME-VERSION.ARCH.
func rpmSpec(t Target) string {
	if t.File != "" || t.Version == "" {
		return cmp.Or(t.File, t.Name)
	}
	bare, _ := splitArch(t.Name)
	return bare + "-" + t.Version + t.Name[len(bare):]
}

func dnfFlags(o Options) []string {
	return slices.Concat(when(o.SkipVerify, "--nogpgcheck"), when(o.DownloadOnly, "--downloadonly"))
}

// dnfVerb chooses the command for a target. An older kernel goes beside the newer ones.
func dnfVerb(t Target, yum bool) string {
	switch {
	case t.Action == Reinstall:
		return "reinstall"
	case t.Action == Downgrade && yum && t.Name != "kernel" && t.Name != "kernel-devel":
		return "downgrade"
	case t.Action == Upgrade && t.Version == "":
		return "upgrade"
	}
	return "install"
}

// Install implements Manager.
func (d dnf) Install(ctx context.Context, targets []Target, options Options) error {
	yum := d.program() == "yum"
	for _, verb := range []string{"install", "upgrade", "downgrade", "reinstall"} {
		group := slices.DeleteFunc(slices.Clone(targets), func(t Target) bool { return dnfVerb(t, yum) != verb })
		if len(group) == 0 {
			continue
		}
		argv := d.command(options.Repositories, []string{verb}, dnfFlags(options), when(!yum, "--best", "--allowerasing"), specs(group, rpmSpec))
		if err := d.change(ctx, options.Env, argv...); err != nil {
			return err
		}
	}
	return nil
}

// Remove implements Manager. rpm has no separate purge.
func (d dnf) Remove(ctx context.Context, targets []Target, _ bool, env Env) error {
	return d.change(ctx, env, d.command(Repositories{}, []string{"remove"}, specs(targets, rpmSpec))...)
}

// Hold implements Manager.
func (d dnf) Hold(ctx context.Context, names []string, held bool) error {
	if !held && d.program() == "yum" {
		// yum deletes by the text of its entries.
		patterns := make([]string, len(names))
		for i, name := range names {
			patterns[i] = "*:" + name + "-[0-9]*"
		}
		names = patterns
	}
	if err := d.change(ctx, nil, d.command(Repositories{}, []string{"versionlock"}, when(held, "add"), when(!held, "delete"), names)...); err != nil {
		return fmt.Errorf("holds need the versionlock plugin: %w", err)
	}
	return nil
}

func dnfUpgradeFlags(o UpgradeOptions) []string {
	return slices.Concat(when(o.Security, "--security"), prefixed("--exclude=", o.Exclude), when(!o.Obsoletes, "--setopt=obsoletes=0"))
}

// Upgrades implements Manager.
func (d dnf) Upgrades(ctx context.Context, options UpgradeOptions) (map[string]string, error) {
	out, err := d.query(ctx, d.command(options.Repositories, []string{"check-update"}, dnfUpgradeFlags(options))...)
	upgrades := map[string]string{}
	for name, offer := range d.parseList(out) {
		upgrades[name] = offer.Candidate
	}
	return upgrades, unless(err, upgradesWaiting)
}

// Upgrade implements Manager.
func (d dnf) Upgrade(ctx context.Context, o UpgradeOptions) error {
	verb := slices.Concat(when(o.Minimal, "upgrade-minimal"), when(!o.Minimal, "upgrade"))
	return d.change(ctx, o.Env, d.command(o.Repositories, verb, dnfFlags(o.Options), dnfUpgradeFlags(o))...)
}
