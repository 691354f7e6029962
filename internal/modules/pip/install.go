package pip

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Index says where packages come from, and which will do.
type Index struct {
	// The package index, in place of PyPI.
	IndexURL string `arg:"index_url"`
	// More indexes.
	ExtraIndexURL []string `arg:"extra_index_url"`
	// The proxy, as [USER:PASSWORD@]HOST:PORT.
	Proxy string `arg:"proxy"`
	// Accept pre-releases.
	PreReleases bool `arg:"pre_releases"`
	// Do not install dependencies.
	NoDeps bool `arg:"no_deps"`
	// Packages to build from source, or :all:.
	NoBinary []string `arg:"no_binary"`
	// Folders and pages that hold packages.
	FindLinks []string `arg:"find_links,csv"`
	// Use no index, only find_links.
	NoIndex bool `arg:"no_index"`
	// A file of certificate authorities.
	Cert string `arg:"cert"`
	// Hosts to trust without a valid certificate.
	TrustedHost []string `arg:"trusted_host"`
	// The seconds to wait for a server.
	Timeout string `arg:"timeout"`
	// More words for pip. A mapping stands for an option and its value.
	ExtraArgs []any `arg:"extra_args"`
}

// Order describes what to install, and how.
type Order struct {
	// Requirements files: salt:// URLs, or paths on the host.
	Requirements []string `arg:"requirements,csv"`
	Python
	Index
	// Folders or repositories to install in editable mode.
	Editable []string `arg:"editable,csv"`
	// Where editable repositories are checked out.
	Source string `arg:"source"`
	// Install into this folder.
	Target string `arg:"target"`
	// Upgrade to the newest version that will do.
	Upgrade bool `arg:"upgrade"`
	// Install again what is installed.
	ForceReinstall bool `arg:"force_reinstall"`
	// Install over what is installed.
	IgnoreInstalled bool `arg:"ignore_installed"`
	// What to do about a path that exists: s, i, w or b.
	ExistsAction string `arg:"exists_action"`
	// Options for setup.py install, which only older pips take.
	InstallOptions []string `arg:"install_options,csv"`
	// Options for setup.py.
	GlobalOptions []string `arg:"global_options,csv"`
	// Use no cache.
	NoCacheDir bool `arg:"no_cache_dir"`
	// The cache's folder.
	CacheDir string `arg:"cache_dir"`
	// A file for pip's log.
	Log string `arg:"log"`
}

func (o Order) options() tool.Words {
	words := tool.Words{"install"}
	words.Flag("--pre", o.PreReleases)
	words.Flag("--no-deps", o.NoDeps)
	words.Flag("--no-index", o.NoIndex)
	words.Flag("--upgrade", o.Upgrade)
	words.Flag("--force-reinstall", o.ForceReinstall)
	words.Flag("--ignore-installed", o.IgnoreInstalled)
	words.Flag("--no-cache-dir", o.NoCacheDir)
	words.Option("--no-binary", o.NoBinary...)
	words.Option("--find-links", o.FindLinks...)
	words.Option("--cert", o.Cert)
	words.Option("--trusted-host", o.TrustedHost...)
	words.Option("--timeout", o.Timeout)
	words.Option("--editable", o.Editable...)
	words.Option("--src", o.Source)
	words.Option("--target", o.Target)
	words.Option("--exists-action", o.ExistsAction)
	words.Option("--install-option", o.InstallOptions...)
	words.Option("--global-option", o.GlobalOptions...)
	words.Option("--cache-dir", o.CacheDir)
	words.Option("--log", o.Log)
	for _, extra := range o.ExtraArgs {
		mapping, ok := extra.(*value.Dict)
		words.Flag(value.Str(extra), !ok)
		for option, setting := range mapping.All() {
			words = append(words, value.Str(option), value.Str(setting))
		}
	}
	return words
}

// withRequirements runs pip with requirements files, of which those in the tree are copied to the host meanwhile.
func (p Python) withRequirements(ctx context.Context, job *engine.Job, words tool.Words, files, packages []string) (host.Result, error) {
	for _, file := range files {
		if strings.HasPrefix(file, "salt://") {
			content, err := fetch.Read(ctx, job, file)
			if err != nil {
				return host.Result{}, err
			}
			var remove func()
			if file, remove, err = tool.Private(ctx, job, p.User, "requirements.txt", content); err != nil {
				return host.Result{}, err
			}
			defer remove()
		}
		words.Option("--requirement", file)
	}
	if err := tool.Operands(packages...); err != nil {
		return host.Result{}, err
	}
	return p.run(ctx, job, append(words, packages...)...)
}

func (o Order) install(ctx context.Context, job *engine.Job, packages []string, more ...string) (host.Result, error) {
	// These URLs often hold passwords, so they stay out of the argument list.
	env := map[string]string{"PIP_INDEX_URL": o.IndexURL, "PIP_EXTRA_INDEX_URL": strings.Join(o.ExtraIndexURL, " "), "PIP_PROXY": o.Proxy}
	maps.DeleteFunc(env, func(_, text string) bool { return text == "" })
	maps.Copy(env, o.EnvVars)
	o.EnvVars = env
	// Paths within a requirements file are usually meant from its folder.
	if o.Cwd == "" && len(o.Requirements) > 0 && filepath.IsAbs(o.Requirements[0]) {
		if _, err := os.Stat(o.Requirements[0]); err == nil {
			o.Cwd = filepath.Dir(o.Requirements[0])
		}
	}
	return o.withRequirements(ctx, job, append(o.options(), more...), o.Requirements, packages)
}

// rehearse has pip say whether it would install anything. One that cannot, as before 22.2, is taken to.
func (o Order) rehearse(job *engine.Job, packages []string, pending string) func(context.Context) (engine.Outcome, error) {
	return func(ctx context.Context) (engine.Outcome, error) {
		var report struct{ Install []struct{} }
		// Even a dry run builds in an editable's folder, or writes the log.
		if o.Log = ""; len(o.Editable) == 0 {
			result, err := o.install(ctx, job, packages, "--dry-run", "--quiet", "--no-cache-dir", "--report=-")
			if err == nil && json.Unmarshal([]byte(result.Stdout), &report) == nil && len(report.Install) == 0 {
				return engine.Outcome{Comment: "pip has nothing to install"}, nil
			}
		}
		return engine.Outcome{Comment: pending, Pending: true}, nil
	}
}

// measure installs, and returns what was installed, by canonical name.
func (o Order) measure(ctx context.Context, job *engine.Job, packages []string, before releases) (releases, error) {
	result, err := o.install(ctx, job, packages)
	if err := tool.Succeeded("pip", result, err); err != nil {
		return nil, err
	}
	after, err := o.list(ctx, job)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(after, func(name string, now release) bool { return before[name] == now })
	// The list does not show a version that was installed again.
	_, summary, _ := strings.Cut(result.Stdout, "Successfully installed ")
	summary, _, _ = strings.Cut(summary, "\n")
	for word := range strings.FieldsSeq(summary) {
		if dash := strings.LastIndexByte(word, '-'); dash > 0 {
			after[canonical(word[:dash])] = release{Name: word[:dash], Version: word[dash+1:]}
		}
	}
	return after, nil
}

func (o Order) list(ctx context.Context, job *engine.Job) (releases, error) {
	var options tool.Words
	options.Option("--path", o.Target)
	return o.Python.list(ctx, job, options...)
}

// Packages is a list of requirements. In text, commas part them, and a semicolon stands for a comma.
type Packages []string

// UnmarshalValue implements bind.Unmarshaler.
func (p *Packages) UnmarshalValue(v any) error {
	if text, ok := v.(string); ok {
		for _, item := range bind.SplitCommas(text) {
			*p = append(*p, strings.ReplaceAll(item, ";", ","))
		}
		return nil
	}
	items, ok := value.Items(v)
	if !ok && v != nil {
		return fmt.Errorf("must be a list, not %s", value.TypeName(v))
	}
	for _, item := range items {
		mapping, ok := item.(*value.Dict)
		if !ok {
			*p = append(*p, value.Str(item))
		}
		for name, specifiers := range mapping.All() {
			*p = append(*p, value.Str(name)+" "+value.Str(specifiers))
		}
	}
	return nil
}

type installArgs struct {
	// The packages, each perhaps with its versions.
	Packages Packages `arg:"pkgs"`
	Order
}

// install runs pip install, and returns what cmd.run_all would.
func install(ctx context.Context, job *engine.Job, args installArgs) (engine.Return, error) {
	return tool.Report(args.install(ctx, job, args.Packages))
}

// Removal describes what to uninstall besides packages.
type Removal struct {
	// Files that list more packages: salt:// URLs, or paths on the host.
	Requirements []string `arg:"requirements,csv"`
	Python
	// A file for pip's log.
	Log string `arg:"log"`
}

func (r Removal) uninstall(ctx context.Context, job *engine.Job, packages ...string) (host.Result, error) {
	words := tool.Words{"uninstall", "--yes"}
	words.Option("--log", r.Log)
	return r.withRequirements(ctx, job, words, r.Requirements, packages)
}

type uninstallArgs struct {
	// The packages.
	Packages Packages `arg:"pkgs"`
	Removal
}

// uninstall runs pip uninstall, and returns what cmd.run_all would.
func uninstall(ctx context.Context, job *engine.Job, args uninstallArgs) (engine.Return, error) {
	return tool.Report(args.uninstall(ctx, job, args.Packages...))
}
