package pip

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/cmd"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Venv describes a virtual environment.
type Venv struct {
	// The environment's folder.
	Path string `arg:"name|path,required"`
	// The program that creates it: by default the option venv_bin, else virtualenv if the host has it, else Python's venv.
	Program string `arg:"venv_bin"`
	// Let it see the system's packages.
	SystemSitePackages bool `arg:"system_site_packages"`
	// Empty it and start again, on every run.
	Clear bool `arg:"clear"`
	// The Python that it is made from.
	Base string `arg:"python"`
	// For virtualenv: folders that hold wheels of pip and setuptools.
	ExtraSearchDir []string `arg:"extra_search_dir,csv"`
	// For virtualenv: download nothing.
	NeverDownload bool `arg:"never_download"`
	// The shell's prompt within it.
	Prompt string `arg:"prompt"`
	// For venv: link to Python, rather than copy it.
	Symlinks bool `arg:"symlinks"`
	// For venv: move it to the Python that is now installed.
	UpgradeVenv bool `arg:"upgrade"`
	// The user who creates it, and runs pip.
	User string `arg:"user"`
}

func (v Venv) exists() bool {
	_, err := os.Stat(interpreter(v.Path))
	return err == nil
}

func (v Venv) create(ctx context.Context, job *engine.Job) (host.Result, error) {
	if !filepath.IsAbs(v.Path) {
		return host.Result{}, fmt.Errorf("%q is not an absolute path", v.Path)
	}
	if entries, _ := os.ReadDir(v.Path); v.Clear && len(entries) > 0 {
		if _, err := os.Lstat(interpreter(v.Path)); err != nil {
			return host.Result{}, fmt.Errorf("%s is not a virtual environment, so clear will not empty it", v.Path)
		}
	}
	if err := tool.Configure(ctx, job, map[string]*string{"venv_bin": &v.Program}); err != nil {
		return host.Result{}, err
	}
	words := tool.Words{cmp.Or(v.Program, job.Host.Which("virtualenv"), "venv")}
	if name := filepath.Base(words[0]); name == "venv" || strings.HasPrefix(name, "pyvenv") {
		words = tool.Words{cmp.Or(v.Base, tool.Python(job.Host)), "-m", "venv"}
		words.Flag("--symlinks", v.Symlinks)
		words.Flag("--upgrade", v.UpgradeVenv)
	} else {
		words.Option("--python", v.Base)
		words.Flag("--never-download", v.NeverDownload)
	}
	words.Option("--extra-search-dir", v.ExtraSearchDir...)
	words.Option("--prompt", v.Prompt)
	words.Flag("--system-site-packages", v.SystemSitePackages)
	words.Flag("--clear", v.Clear)
	_, err := os.Lstat(interpreter(v.Path))
	wasNew := err != nil
	result, err := job.Host.Run(ctx, host.Command{Argv: append(words, v.Path), User: v.User, Dir: tool.SafeDir()})
	if result.Code != 0 && wasNew {
		// Otherwise the next run would take the half-made environment for a whole one.
		_ = os.Remove(interpreter(v.Path))
	}
	return result, err
}

// create creates a virtual environment, and returns what cmd.run_all would.
func create(ctx context.Context, job *engine.Job, args Venv) (engine.Return, error) {
	return tool.Report(args.create(ctx, job))
}

func (v Venv) ask(ctx context.Context, job *engine.Job, words ...string) (string, error) {
	out, err := job.Host.Check(ctx, host.Command{Argv: append([]string{interpreter(v.Path)}, words...), User: v.User, Dir: tool.SafeDir()})
	return strings.TrimSpace(out), err
}

type siteArgs struct {
	// The environment's folder.
	Path string `arg:"venv,required"`
}

// sitePackages returns the folder of a virtual environment's packages.
func sitePackages(ctx context.Context, job *engine.Job, args siteArgs) (string, error) {
	return Venv{Path: args.Path}.ask(ctx, job, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))")
}

// Managed makes sure that a virtual environment exists, and has the given packages.
type Managed struct {
	Venv
	// Requirements files: salt:// URLs, or paths on the host.
	Requirements []string `arg:"requirements,csv"`
	// Packages to install.
	Packages Packages `arg:"pip_pkgs"`
	Index
	// The folder that pip runs in.
	Cwd string `arg:"cwd"`
	// More environment variables for pip.
	EnvVars cmd.Variables `arg:"env_vars"`
	// Upgrade the packages.
	Upgrade bool `arg:"pip_upgrade"`
	// Install over what is installed.
	IgnoreInstalled bool `arg:"pip_ignore_installed"`
	// What pip does about a path that exists: s, i, w or b.
	ExistsAction string `arg:"pip_exists_action"`
	// Use no cache.
	NoCacheDir bool `arg:"pip_no_cache_dir"`
	// The cache's folder.
	CacheDir string `arg:"pip_cache_dir"`
}

func (m Managed) order() Order {
	return Order{
		Python: Python{BinEnv: m.Path, User: m.User, Cwd: m.Cwd, EnvVars: m.EnvVars}, Index: m.Index, Requirements: m.Requirements,
		Upgrade: m.Upgrade, IgnoreInstalled: m.IgnoreInstalled, ExistsAction: m.ExistsAction, NoCacheDir: m.NoCacheDir, CacheDir: m.CacheDir,
	}
}

// Check implements engine.Checker.
func (m Managed) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	fresh, hasPackages := m.Clear || !m.exists(), len(m.Requirements)+len(m.Packages) > 0
	ready := "The virtual environment " + m.Path + " is ready"
	if !fresh && !hasPackages {
		return engine.Plan{Comment: ready}, nil
	}
	plan := engine.Plan{Comment: "The virtual environment " + m.Path + " would be created"}
	if !fresh {
		plan.Rehearse = m.order().rehearse(job, m.Packages, "Packages would be installed in "+m.Path)
	}
	plan.Apply = func(ctx context.Context) (outcome engine.Outcome, err error) {
		outcome.Changes = value.NewDict()
		if fresh {
			err = m.renew(ctx, job, outcome.Changes)
		}
		if err == nil && hasPackages {
			err = m.fill(ctx, job, outcome.Changes)
		}
		if err == nil {
			outcome.Comment = ready
		}
		return outcome, err
	}
	return plan, nil
}

func (m Managed) renew(ctx context.Context, job *engine.Job, changes *value.Dict) error {
	if m.exists() {
		// A broken environment, which has neither to tell, is the usual reason to clear one.
		cleared, _ := freeze(ctx, job, m.order().Python)
		old, _ := m.ask(ctx, job, "-V")
		changes.Update(value.NewDict("cleared_packages", cleared, "old", old))
	}
	result, err := m.create(ctx, job)
	if err := tool.Succeeded("virtualenv", result, err); err != nil {
		return err
	}
	version, err := m.ask(ctx, job, "-V")
	changes.Set("new", version)
	return err
}

func (m Managed) fill(ctx context.Context, job *engine.Job, changes *value.Dict) error {
	order := m.order()
	before, err := freeze(ctx, job, order.Python)
	if err != nil {
		return err
	}
	result, err := order.install(ctx, job, m.Packages)
	failure := tool.Succeeded("pip", result, err)
	after, err := freeze(ctx, job, order.Python)
	only := func(these, others []string) any {
		if these = slices.DeleteFunc(slices.Clone(these), func(line string) bool { return slices.Contains(others, line) }); len(these) > 0 {
			return these
		}
		return ""
	}
	if err == nil && !slices.Equal(before, after) {
		changes.Set("packages", value.NewDict("new", only(after, before), "old", only(before, after)))
	}
	return cmp.Or(failure, err)
}
