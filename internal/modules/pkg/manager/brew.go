package manager

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/host"
)

// brew is Homebrew. As in Salt, a formula or cask is listed under each of its names.
type brew struct{ plain }

// prefix returns the folder that Homebrew is installed in, or "". An SSH login's PATH seldom leads to it.
func (b brew) prefix() string {
	candidates := []string{b.Runner.Env.Get("HOMEBREW_PREFIX"), "/opt/homebrew", "/usr/local"}
	if program := b.Runner.Which("brew"); program != "" {
		candidates = append(candidates, filepath.Dir(filepath.Dir(program)))
	}
	for _, dir := range candidates {
		if _, err := os.Stat(dir + "/bin/brew"); err == nil && dir != "" {
			return dir
		}
	}
	return ""
}

// run runs brew as its owner, who can rewrite it: as root it would hand that user the machine.
func (b brew) run(ctx context.Context, env Env, words ...string) (string, error) {
	prefix := b.prefix()
	if prefix == "" {
		return "", errors.New("Homebrew is not installed in /opt/homebrew or /usr/local; if it is elsewhere, set HOMEBREW_PREFIX")
	}
	program := prefix + "/bin/brew"
	info, err := os.Stat(program)
	if err != nil {
		return "", err
	}
	owner, _ := host.OwnerOf(info)
	if owner == 0 {
		return "", fmt.Errorf("%s belongs to root, as whom Homebrew does not run; give %s to an administrator", program, prefix)
	}
	settings := Env{"HOMEBREW_NO_AUTO_UPDATE": "1", "HOMEBREW_NO_ASK": "1", "HOMEBREW_NO_COLOR": "1", "HOMEBREW_NO_ENV_HINTS": "1", "LC_ALL": "en_US.UTF-8"}
	maps.Copy(settings, env)
	// brew refuses a working folder that its user cannot read.
	out, err := b.Runner.Check(ctx, host.Command{
		Argv: append([]string{program}, words...), User: strconv.FormatUint(uint64(owner), 10), Dir: "/", Env: settings,
	})
	return out, err
}

// act runs a change, which once begun is never killed.
func (b brew) act(ctx context.Context, env Env, words ...[]string) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	_, err := b.run(context.WithoutCancel(ctx), env, slices.Concat(words...)...)
	return withLastLines(err)
}

// Sources implements Manager. Each package has a folder, with an entry for each version.
func (b brew) Sources() []string {
	prefix := b.prefix()
	formulae, _ := filepath.Glob(prefix + "/Cellar/*")
	casks, _ := filepath.Glob(prefix + "/Caskroom/*")
	pins, _ := filepath.Glob(prefix + "/var/homebrew/pinned*")
	return slices.Concat(formulae, casks, pins)
}

// brewPackage is what a formula and a cask have in common.
type brewPackage struct {
	names, installed []string
	current          string
	pinned           bool
	facts            map[string]string
}

// brewInfo is the output of `brew info --json=v2`.
type brewInfo struct {
	Formulae []struct {
		Name, Tap, Desc, Homepage, License string
		FullName                           string `json:"full_name"`
		Aliases                            []string
		Versions                           struct{ Stable string }
		Revision                           int
		Installed                          []struct{ Version string }
		Pinned                             bool
	}
	Casks []struct {
		Token, Tap, Desc, Homepage, Version, Installed string
		FullToken                                      string `json:"full_token"`
		Pinned                                         bool
	}
}

func (info brewInfo) packages() (all []brewPackage) {
	for _, f := range info.Formulae {
		p := brewPackage{
			names: slices.Concat([]string{f.Name, f.FullName}, f.Aliases), current: f.Versions.Stable, pinned: f.Pinned,
			facts: map[string]string{"name": f.Name, "description": f.Desc, "url": f.Homepage, "license": f.License, "tap": f.Tap},
		}
		if f.Revision > 0 && p.current != "" {
			p.current += "_" + strconv.Itoa(f.Revision)
		}
		for _, keg := range f.Installed {
			p.installed = append(p.installed, keg.Version)
		}
		all = append(all, p)
	}
	for _, c := range info.Casks {
		all = append(all, brewPackage{
			names: []string{c.Token, c.FullToken, cmp.Or(c.Tap, "homebrew/cask") + "/" + c.Token}, current: c.Version, pinned: c.Pinned,
			installed: when(c.Installed != "", c.Installed),
			facts:     map[string]string{"name": c.Token, "description": c.Desc, "url": c.Homepage, "tap": c.Tap},
		})
	}
	return all
}

func (b brew) decode(ctx context.Context, into any, words ...string) error {
	out, err := b.run(ctx, nil, words...)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(out), into); err != nil {
		return fmt.Errorf("reading the output of brew %s: %w", words[0], err)
	}
	return nil
}

func (b brew) info(ctx context.Context, operands ...string) ([]brewPackage, error) {
	var info brewInfo
	err := b.decode(ctx, &info, append([]string{"info", "--json=v2"}, operands...)...)
	return info.packages(), err
}

// Read implements Manager.
func (b brew) Read(ctx context.Context) (*Database, error) {
	packages, err := b.info(ctx, "--installed")
	db := newDatabase()
	for _, p := range packages {
		for _, name := range p.names {
			if len(p.installed) > 0 && db.Versions[name] == nil { // of a formula and a cask with one name, brew means the formula
				db.Versions[name], db.Selections[name] = p.installed, map[bool]string{true: "hold", false: "install"}[p.pinned]
			}
		}
	}
	return db, err
}

// Refresh implements Manager.
func (b brew) Refresh(ctx context.Context, _ Repositories) (any, error) {
	err := b.act(ctx, nil, []string{"update"})
	return err == nil, err
}

// Offers implements Manager. Homebrew has one version of each, and one unknown name spoils a question about several.
func (b brew) Offers(ctx context.Context, names []string, from Repositories) (map[string]Offer, error) {
	offers := map[string]Offer{}
	packages, err := b.info(ctx, names...)
	if exit, ok := errors.AsType[*host.ExitError](err); ok && strings.Contains(exit.Stderr, "No available") {
		if len(names) == 1 {
			return offers, nil
		}
		for part := range slices.Chunk(names, (len(names)+1)/2) {
			found, err := b.Offers(ctx, part, from)
			if maps.Copy(offers, found); err != nil {
				return nil, err
			}
		}
		return offers, nil
	}
	for _, p := range packages {
		for _, name := range p.names {
			if _, known := offers[name]; !known && p.current != "" && slices.Contains(names, name) {
				offers[name] = Offer{Candidate: p.current, Versions: []string{p.current}}
			}
		}
	}
	return offers, err
}

// Suffix implements Manager.
func (brew) Suffix() string { return "" }

// Inspect implements Manager.
func (brew) Inspect(context.Context, string) (Target, error) {
	return Target{}, errors.New("Homebrew installs only from taps, so it takes no sources")
}

// Install implements Manager.
func (b brew) Install(ctx context.Context, targets []Target, o Options) error {
	if err := b.tap(ctx, o.Taps, o.Env); err != nil {
		return err
	}
	byCommand := map[string][]string{}
	for _, target := range targets {
		command := map[Action]string{Add: "install", Upgrade: "upgrade", Downgrade: "reinstall", Reinstall: "reinstall"}[target.Action]
		if o.DownloadOnly {
			command = "fetch"
		}
		byCommand[command] = append(byCommand[command], target.Name)
	}
	for _, command := range slices.Sorted(maps.Keys(byCommand)) {
		if err := b.act(ctx, o.Env, []string{command}, byCommand[command], o.BrewOptions); err != nil {
			return err
		}
	}
	return nil
}

func (b brew) tap(ctx context.Context, taps []string, env Env) error {
	if len(taps) == 0 {
		return nil
	}
	known, err := b.run(ctx, nil, "tap")
	for _, tap := range taps {
		if err = cmp.Or(err, CheckWord(tap)); err == nil && !slices.Contains(lines(known), strings.ToLower(tap)) {
			err = b.act(ctx, env, []string{"tap", tap})
		}
	}
	return err
}

// Remove implements Manager. Without force, brew removes only one of several versions.
// A purge does no more, since a cask's --zap takes people's own files.
func (b brew) Remove(ctx context.Context, targets []Target, _ bool, env Env) error {
	if slices.ContainsFunc(targets, func(t Target) bool { return t.Version != "" }) {
		return errors.New("Homebrew cannot remove one of several versions; `brew cleanup` removes the old ones")
	}
	return b.act(ctx, env, []string{"uninstall", "--force"}, specs(targets, Target.spec))
}

// Hold implements Manager.
func (b brew) Hold(ctx context.Context, names []string, held bool) error {
	return b.act(ctx, nil, when(held, "pin"), when(!held, "unpin"), names)
}

// Upgrades implements Manager.
func (b brew) Upgrades(ctx context.Context, _ UpgradeOptions) (map[string]string, error) {
	var outdated map[string][]struct {
		Name    string
		Current string `json:"current_version"`
		Pinned  bool
	}
	err := b.decode(ctx, &outdated, "outdated", "--json=v2")
	upgrades := map[string]string{}
	for _, p := range slices.Concat(outdated["casks"], outdated["formulae"]) {
		if !p.Pinned {
			upgrades[p.Name] = p.Current
		}
	}
	return upgrades, err
}

// Upgrade implements Manager.
func (b brew) Upgrade(ctx context.Context, o UpgradeOptions) error {
	if o.DownloadOnly {
		return errors.New("downloadonly is not supported for an upgrade with Homebrew")
	}
	return b.act(ctx, o.Env, []string{"upgrade"}, o.BrewOptions)
}

// Owner implements Manager. A formula's files are in its folder, and what is elsewhere links to them.
func (b brew) Owner(_ context.Context, path string) (string, error) {
	if _, err := os.Stat(path); err != nil {
		return "", nil
	}
	for _, room := range []string{"/Cellar", "/Caskroom"} {
		if rest, within := strings.CutPrefix(host.RealPath(path), host.RealPath(b.prefix()+room)+"/"); within {
			name, _, _ := strings.Cut(rest, "/")
			return name, nil
		}
	}
	return "", nil
}

// Files implements Manager.
func (b brew) Files(ctx context.Context, name string) ([]string, error) {
	out, err := b.run(ctx, nil, "list", "--verbose", name)
	return slices.DeleteFunc(lines(out), func(line string) bool { return line[0] != '/' }), err
}

// Describe implements Manager.
func (b brew) Describe(ctx context.Context, name string) (map[string]string, error) {
	packages, err := b.info(ctx, name)
	if len(packages) == 0 {
		return nil, err
	}
	packages[0].facts["version"] = strings.Join(packages[0].installed, ",")
	return packages[0].facts, err
}
