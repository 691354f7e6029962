package manager

import (
	"context"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/lang/lazy"
)

// Apt is apt and dpkg.
type Apt struct{ Host }

// literalNames stops apt from trying an unknown name as a regular expression.
const literalNames = "-oAPT::Cmd::Pattern-Only=true"

func (a Apt) get(ctx context.Context, env Env, words ...[]string) error {
	quiet := Env{
		"DEBIAN_FRONTEND": "noninteractive", "APT_LISTBUGS_FRONTEND": "none",
		"APT_LISTCHANGES_FRONTEND": "none", "UCF_FORCE_CONFFOLD": "1",
	}
	maps.Copy(quiet, env)
	return a.change(ctx, quiet, append([]string{"apt-get", "-q", "-y", literalNames}, slices.Concat(words...)...)...)
}

func aptRelease(from Repositories) []string {
	return when(from.FromRepo != "", "-oAPT::Default-Release="+from.FromRepo)
}

func aptFlags(o Options) []string {
	return slices.Concat(
		when(o.ForceConfNew, "-oDPkg::Options::=--force-confnew"),
		when(!o.ForceConfNew, "-oDPkg::Options::=--force-confold", "-oDPkg::Options::=--force-confdef"),
		when(o.ForceYes, "--allow-downgrades", "--allow-remove-essential", "--allow-change-held-packages", "--allow-unauthenticated"),
		when(o.InstallRecommends != nil && *o.InstallRecommends, "--install-recommends"),
		when(o.InstallRecommends != nil && !*o.InstallRecommends, "--no-install-recommends"),
		when(o.OnlyUpgrade, "--only-upgrade"),
		when(o.SkipVerify, "--allow-unauthenticated"),
		when(o.DownloadOnly, "--download-only"),
		aptRelease(o.Repositories),
	)
}

var aptProgress = lazy.Regexp(`(?m)^(Get|Hit|Ign|Err)\S* +(.*?)(?: \[[^\[]+B\])?$`)

// Refresh implements Manager. An index is true if it was fetched, nil if it was current, and false otherwise.
func (a Apt) Refresh(ctx context.Context, from Repositories) (any, error) {
	report, _, err := a.update(ctx, from)
	return report, err
}

// RefreshAll is Refresh, but fails if any index could not be fetched, which apt only warns of.
func (a Apt) RefreshAll(ctx context.Context, from Repositories) (any, error) {
	report, failed, err := a.update(ctx, from)
	if err == nil && len(failed) > 0 {
		err = fmt.Errorf("could not fetch %s", strings.Join(failed, ", "))
	}
	return report, err
}

func (a Apt) update(ctx context.Context, from Repositories) (report map[string]any, failed []string, err error) {
	report = map[string]any{}
	if lists, err := os.Stat("/var/lib/apt/lists"); err == nil && from.CacheValidTime > 0 &&
		time.Since(lists.ModTime()).Seconds() < from.CacheValidTime {
		return report, nil, nil
	}
	out, err := a.query(ctx, "apt-get", "-q", "update")
	for _, match := range aptProgress().FindAllStringSubmatch(out, -1) {
		report[match[2]] = map[string]any{"Get": true, "Ign": false, "Err": false}[match[1]]
		if match[1] == "Err" {
			failed = append(failed, match[2])
		}
	}
	return report, failed, err
}

var aptVersionRow = lazy.Regexp(`^ (?:\*\*\*|   ) (\S+) -?\d+`)

// Offers implements Manager.
func (a Apt) Offers(ctx context.Context, names []string, from Repositories) (map[string]Offer, error) {
	out, err := a.query(ctx, slices.Concat([]string{"apt-cache", "-q", literalNames}, aptRelease(from), []string{"policy", "--"}, names)...)
	offers, name := map[string]Offer{}, ""
	for _, line := range lines(out) {
		if line[0] != ' ' {
			name = strings.TrimSuffix(line, ":")
			delete(offers, name)
			continue
		}
		offer := offers[name]
		if candidate, found := strings.CutPrefix(line, "  Candidate: "); found && candidate != "(none)" {
			offer.Candidate = candidate
		} else if row := aptVersionRow().FindStringSubmatch(line); row != nil {
			offer.Versions = append(offer.Versions, row[1])
		} else {
			continue
		}
		offers[name] = offer
	}
	return offers, err
}

// Install implements Manager.
func (a Apt) Install(ctx context.Context, targets []Target, options Options) error {
	if targets[0].File != "" {
		options.FromRepo = ""
	}
	return a.get(ctx, options.Env, aptFlags(options),
		when(anyHas(targets, Downgrade), "--allow-downgrades"), when(anyHas(targets, Reinstall), "--reinstall"),
		[]string{"install", "--"}, specs(targets, Target.spec))
}

// Remove implements Manager.
func (a Apt) Remove(ctx context.Context, targets []Target, purge bool, env Env) error {
	return a.get(ctx, env, when(purge, "purge", "--"), when(!purge, "remove", "--"), specs(targets, Target.spec))
}

// Hold implements Manager.
func (a Apt) Hold(ctx context.Context, names []string, held bool) error {
	return a.change(ctx, nil, slices.Concat([]string{"apt-mark", literalNames}, when(held, "hold", "--"), when(!held, "unhold", "--"), names)...)
}

func aptUpgrade(o UpgradeOptions) []string {
	return slices.Concat(when(o.AllowDowngrades, "--allow-downgrades"), when(o.DistUpgrade, "dist-upgrade"), when(!o.DistUpgrade, "upgrade"))
}

var aptConfigures = lazy.Regexp(`(?m)^Conf (\S+) \((\S+)`)

// Upgrades implements Manager.
func (a Apt) Upgrades(ctx context.Context, options UpgradeOptions) (map[string]string, error) {
	out, err := a.query(ctx, slices.Concat([]string{"apt-get", "--just-print"}, aptRelease(options.Repositories), aptUpgrade(options))...)
	return pairs(aptConfigures(), out), err
}

// pairs maps the first group of each match to its second.
func pairs(pattern *regexp.Regexp, text string) map[string]string {
	found := map[string]string{}
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found[match[1]] = match[2]
	}
	return found
}

// Upgrade implements Manager.
func (a Apt) Upgrade(ctx context.Context, options UpgradeOptions) error {
	return a.get(ctx, options.Env, aptFlags(options.Options), aptUpgrade(options))
}

var aptRemoves = lazy.Regexp(`(?m)^Remv (\S+) \[(\S+)\]`)

// Unneeded lists the packages that Autoremove would remove.
func (a Apt) Unneeded(ctx context.Context) ([]string, error) {
	out, err := a.query(ctx, "apt-get", "--just-print", "-oAPT::Get::Purge=false", "autoremove")
	return slices.Sorted(maps.Keys(pairs(aptRemoves(), out))), err
}

// Autoremove removes the dependencies that nothing needs any more.
func (a Apt) Autoremove(ctx context.Context, purge bool) error {
	return a.get(ctx, nil, when(purge, "--purge"), []string{"autoremove"})
}
