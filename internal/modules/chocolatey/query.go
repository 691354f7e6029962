package chocolatey

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// packages holds versions, by the packages' names as choco spells them.
type packages map[string][]string

func (p packages) versions(name string) []string {
	for known, versions := range p {
		if strings.EqualFold(known, name) {
			return versions
		}
	}
	return nil
}

func (p packages) has(name, version string) bool {
	return slices.ContainsFunc(p.versions(name), func(other string) bool { return version == "" || compare(other, version) == 0 })
}

// newest is empty for a package that is not there.
func (p packages) newest(name string) string {
	if versions := p.versions(name); len(versions) > 0 {
		return slices.MaxFunc(versions, compare)
	}
	return ""
}

// compare orders versions as NuGet does: 1.2 is 1.2.0, and what follows a plus is no part of them.
func compare(a, b string) int {
	split := func(version string) (number, prerelease string) {
		version, _, _ = strings.Cut(version, "+")
		number, prerelease, _ = strings.Cut(version, "-")
		return number, prerelease
	}
	aNumber, aPre := split(a)
	bNumber, bPre := split(b)
	switch order := tool.CompareVersions(aNumber, bNumber); {
	case order != 0:
		return order
	case aPre == "" || bPre == "":
		return strings.Compare(bPre, aPre) // a release follows its prereleases
	}
	return tool.CompareVersions(aPre, bPre)
}

// differences gives the old and the new value of each key that differs, as Salt's compare_dicts does.
func differences(before, after *value.Dict) *value.Dict {
	changes := value.NewDict()
	shown := func(all *value.Dict, name string) any {
		if v, ok := all.Lookup(name); ok {
			return v
		}
		return ""
	}
	for _, name := range slices.Concat(after.Names(), before.Names()) {
		if !value.Equal(before.Get(name), after.Get(name)) {
			changes.Set(name, value.NewDict("old", shown(before, name), "new", shown(after, name)))
		}
	}
	return changes
}

func (p packages) dict() *value.Dict {
	all := value.NewDict()
	for _, name := range slices.Sorted(maps.Keys(p)) {
		all.Set(name, p[name])
	}
	return all
}

type listArgs struct {
	// Narrow is a word that the packages must match.
	Narrow string `arg:"narrow"`
	// All lists every version, and not just the newest.
	All bool `arg:"all_versions"`
	// Pre takes in prereleases.
	Pre bool `arg:"pre_versions"`
	// Source is the name or URL of the source to ask.
	Source string `arg:"source"`
	// Local lists what is installed, rather than what the sources have.
	Local bool `arg:"local_only"`
	// Exact has narrow be the whole name.
	Exact bool `arg:"exact"`
}

// list suits both versions of choco without asking which this is. Each has search, and with --limit-output the second
// overlooks the --local-only and --all that the first needs.
func (c choco) list(ctx context.Context, a listArgs) (packages, error) {
	if err := tool.Operands(a.Narrow); err != nil {
		return nil, err
	}
	words := tool.Words{"search"}
	if a.Local {
		words = tool.Words{"list", "--local-only"}
	}
	words.Flag(a.Narrow, a.Narrow != "")
	words.Flag("--all", a.All || a.Local)
	words.Flag("--prerelease", a.Pre)
	words.Flag("--exact", a.Exact)
	words.Option("--source", a.Source)
	rows, err := c.table(ctx, 2, words...)
	found := packages{}
	for _, row := range rows {
		if !strings.Contains(row[0], " ") {
			found[row[0]] = append(found[row[0]], row[1])
		}
	}
	return found, err
}

// list returns the versions of each package that the sources have, or that is installed.
func list(ctx context.Context, job *engine.Job, args listArgs) (*value.Dict, error) {
	c, err := find(job)
	if err != nil {
		return nil, err
	}
	found, err := c.list(ctx, args)
	return found.dict(), err
}

type versionArgs struct {
	named
	// Remote asks the sources too.
	Remote bool `arg:"check_remote"`
	// Source is the name or URL of the source to ask.
	Source string `arg:"source"`
	// Pre takes in prereleases.
	Pre bool `arg:"pre_versions"`
}

// version returns, under a package's name in lower case, the versions that are installed and available.
func version(ctx context.Context, job *engine.Job, args versionArgs) (*value.Dict, error) {
	c, local, err := installed(ctx, job)
	var remote packages
	if err == nil && args.Remote {
		remote, err = c.list(ctx, listArgs{Narrow: args.Name, Exact: true, Pre: args.Pre, Source: args.Source})
	}
	report := value.NewDict()
	if versions := local.versions(args.Name); versions != nil {
		report.Set("installed", versions)
	}
	if versions := remote.versions(args.Name); versions != nil {
		report.Set("available", versions)
	}
	if report.Len() == 0 {
		return report, err
	}
	return value.NewDict(strings.ToLower(args.Name), report), err
}

// listFeatures returns the table of Windows' optional features.
func listFeatures(ctx context.Context, job *engine.Job, _ struct{}) (string, error) {
	return output(ctx, job, "search", "--source=windowsfeatures")
}
