// Package pip is Salt's pip and virtualenv modules: Python's packages, through the host's own pip.
package pip

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/cmd"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Modules returns the pip and virtualenv states and functions.
func Modules() []engine.Module {
	// pip itself has dropped these.
	gone := []string{
		"use_wheel", "no_use_wheel", "mirrors", "build", "download", "download_cache", "no_install", "no_download", "repo",
		"allow_all_external", "allow_external", "allow_unverified", "process_dependency_links", "pip_download", "pip_download_cache",
	}
	managed := func(name string) engine.StateFunction {
		return engine.State[Managed](name).Refuses(gone...).Ignores("use_vt", "distribute")
	}
	return []engine.Module{{
		Name: "pip",
		States: []engine.StateFunction{
			engine.State[Installed]("installed").Refuses(gone...).Ignores("use_vt"),
			engine.State[Removed]("removed").Ignores("use_vt", "proxy", "timeout"),
			engine.State[UpToDate]("uptodate").Ignores("use_vt"),
		},
		Functions: []engine.Function{
			engine.Func("version", version),
			engine.Func("list", list),
			engine.Func("freeze", freeze).Ignores("use_vt"),
			engine.Func("is_installed", isInstalled),
			engine.Func("list_upgrades", listUpgrades),
			engine.Func("upgrade_available", upgradeAvailable),
			engine.Func("upgrade", upgrade).Ignores("use_vt"),
			engine.Func("install", install).Refuses(gone...).Ignores("use_vt", "disable_version_check"),
			engine.Func("uninstall", uninstall).Ignores("use_vt", "proxy", "timeout"),
		},
	}, {
		Name:   "virtualenv",
		States: []engine.StateFunction{managed("managed"), managed("manage")},
		Functions: []engine.Function{
			engine.Func("create", create).Ignores("use_vt", "distribute"),
			engine.Func("get_site_packages", sitePackages),
		},
	}}
}

// Python picks the pip to run, and how.
type Python struct {
	// A virtual environment's folder, or a pip or python program. By default, the host's python3.
	BinEnv string `arg:"bin_env|pip_bin"`
	// The user who runs pip.
	User string `arg:"user"`
	// The folder that pip runs in.
	Cwd string `arg:"cwd"`
	// More environment variables.
	EnvVars cmd.Variables `arg:"env_vars"`
}

func interpreter(venv string) string {
	if host.Windows {
		return filepath.Join(venv, "Scripts", "python.exe")
	}
	return filepath.Join(venv, "bin", "python")
}

func (p Python) program(job *engine.Job) []string {
	switch info, err := os.Stat(p.BinEnv); {
	case p.BinEnv == "":
		return []string{tool.Python(job.Host), "-m", "pip"}
	case err == nil && info.IsDir():
		return []string{interpreter(p.BinEnv), "-m", "pip"}
	case strings.HasPrefix(filepath.Base(p.BinEnv), "py"):
		return []string{p.BinEnv, "-m", "pip"}
	}
	return []string{p.BinEnv}
}

func (p Python) run(ctx context.Context, job *engine.Job, words ...string) (host.Result, error) {
	env := map[string]string{"PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_NO_INPUT": "1"}
	maps.Copy(env, p.EnvVars)
	// Python imports from the folder that it starts in, so that is never left to chance.
	result, err := job.Host.Run(ctx, host.Command{Argv: append(p.program(job), words...), User: p.User, Dir: cmp.Or(p.Cwd, tool.SafeDir()), Env: env})
	if errors.Is(err, fs.ErrNotExist) || result.Code != 0 && strings.HasSuffix(strings.TrimSpace(result.Stderr), "No module named pip") {
		err = fmt.Errorf("%s: %w", strings.Join(p.program(job), " "), exec.ErrNotFound)
	}
	return result, err
}

func (p Python) output(ctx context.Context, job *engine.Job, words ...string) (string, error) {
	result, err := p.run(ctx, job, words...)
	return result.Stdout, tool.Succeeded("pip", result, err)
}

// release is an entry of pip's list.
type release struct {
	Name, Version string
	Latest        string `json:"latest_version"`
	LatestType    string `json:"latest_filetype"`
}

// releases are keyed by canonical name.
type releases map[string]release

func (p Python) list(ctx context.Context, job *engine.Job, options ...string) (releases, error) {
	out, err := p.output(ctx, job, append([]string{"list", "--format=json"}, options...)...)
	if err != nil {
		return nil, err
	}
	var entries []release
	if err := json.Unmarshal([]byte(out), &entries); err != nil {
		return nil, fmt.Errorf("reading pip's list: %w", err)
	}
	found := releases{}
	for _, entry := range entries {
		found[canonical(entry.Name)] = entry
	}
	return found, nil
}

func (r releases) sorted() []release {
	return slices.SortedFunc(maps.Values(r), func(a, b release) int { return strings.Compare(a.Name, b.Name) })
}

// version returns pip's version.
func version(ctx context.Context, job *engine.Job, args Python) (string, error) {
	out, err := args.output(ctx, job, "--version")
	number, _, _ := strings.Cut(strings.TrimPrefix(out, "pip "), " ")
	return number, err
}

type listArgs struct {
	// List only the packages whose names start with this.
	Prefix string `arg:"prefix"`
	Python
}

// list returns the installed packages' versions.
func list(ctx context.Context, job *engine.Job, args listArgs) (*value.Dict, error) {
	found, err := args.list(ctx, job)
	versions := value.NewDict()
	for _, entry := range found.sorted() {
		if strings.HasPrefix(canonical(entry.Name), canonical(args.Prefix)) {
			versions.Set(entry.Name, entry.Version)
		}
	}
	return versions, err
}

// freeze lists the installed packages as requirements.
func freeze(ctx context.Context, job *engine.Job, args Python) ([]string, error) {
	out, err := args.output(ctx, job, "freeze", "--all")
	return tool.Lines(out), err
}

type packageArgs struct {
	// The package.
	Name string `arg:"pkgname|pkg,required"`
	Python
}

// isInstalled reports whether a package is installed.
func isInstalled(ctx context.Context, job *engine.Job, args packageArgs) (bool, error) {
	found, err := args.list(ctx, job)
	return found[canonical(args.Name)].Name != "", err
}

// listUpgrades returns the newest version of each package that has a newer one.
func listUpgrades(ctx context.Context, job *engine.Job, args Python) (*value.Dict, error) {
	found, err := args.list(ctx, job, "--outdated")
	versions := value.NewDict()
	for _, entry := range found.sorted() {
		versions.Set(entry.Name, entry.Latest+" ["+entry.LatestType+"]")
	}
	return versions, err
}

// upgradeAvailable reports whether a package has a newer version.
func upgradeAvailable(ctx context.Context, job *engine.Job, args packageArgs) (bool, error) {
	found, err := args.list(ctx, job, "--outdated")
	return found[canonical(args.Name)].Name != "", err
}

// upgrade upgrades every package that has a newer version.
func upgrade(ctx context.Context, job *engine.Job, args Python) (*value.Dict, error) {
	outdated, err := args.list(ctx, job, "--outdated")
	if err != nil {
		return nil, err
	}
	changes, err := args.upgrade(ctx, job, outdated)
	return value.NewDict("changes", changes, "result", true, "comment", ""), err
}

func (p Python) upgrade(ctx context.Context, job *engine.Job, outdated releases) (*value.Dict, error) {
	changes := value.NewDict()
	if len(outdated) == 0 {
		return changes, nil
	}
	_, failure := p.output(ctx, job, append([]string{"install", "--upgrade"}, slices.Sorted(maps.Keys(outdated))...)...)
	after, err := p.list(ctx, job)
	for _, old := range outdated.sorted() {
		if now := after[canonical(old.Name)].Version; err == nil && now != old.Version {
			changes.Set(old.Name, value.NewDict("old", old.Version, "new", now))
		}
	}
	return changes, errors.Join(failure, err)
}
