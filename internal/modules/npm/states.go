package npm

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

func (p Project) installed(ctx context.Context, job *engine.Job, filter string) (*value.Dict, error) {
	return list(ctx, job, listArgs{filter, p, "0"})
}

// lacksFolder reports a project's folder that is not there.
func (p Project) lacksFolder() error {
	if _, err := os.Stat(p.Dir); p.Dir != "" && errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Check implements engine.Checker.
func (r Removed) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	installed, err := r.installed(ctx, job, "")
	if err != nil && r.lacksFolder() == nil {
		return tool.Unread(err)
	}
	if !installed.Has(r.Name) {
		return engine.Satisfied("%s is not installed", r.Name), nil
	}
	return tool.Change(r.Name, "removed", value.NewDict(r.Name, "Removed"), func(ctx context.Context) error {
		_, err := uninstall(ctx, job, r)
		return err
	}), nil
}

// Installed makes sure that packages are installed.
type Installed struct {
	// The package, as NAME, NAME@VERSION, NAME@RANGE or NAME@TAG; or a path or URL.
	Name string `arg:"name,required"`
	// Several packages, in place of name.
	Packages []string `arg:"pkgs"`
	Project
	// Install again what is installed.
	ForceReinstall bool `arg:"force_reinstall"`
}

var namedPackage = lazy.Regexp(`^((?:@[\w.-]+/)?[\w.-]+)(?:@([0-9^~<>=*].*))?$`)

// has reports whether a package is sure to be installed. A tag, a path or a URL is left to npm.
func (i Installed) has(ctx context.Context, job *engine.Job, installed *value.Dict, spec string) (bool, error) {
	parts := namedPackage().FindStringSubmatch(spec)
	if i.ForceReinstall || parts == nil || !installed.Dict(parts[1]).Has("version") {
		return false, nil
	}
	if parts[2] == "" || parts[2] == installed.Dict(parts[1]).Text("version") {
		return true, nil
	}
	matching, err := i.installed(ctx, job, spec)
	return matching.Has(parts[1]), err
}

// Check implements engine.Checker.
func (i Installed) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	if err := i.lacksFolder(); err != nil {
		return engine.Blocked(nil, err), nil
	}
	before, err := i.installed(ctx, job, "")
	if err != nil {
		return tool.Unread(err)
	}
	if len(i.Packages) == 0 {
		i.Packages = []string{i.Name}
	}
	var wanted, shown []string
	for _, spec := range i.Packages {
		if there, err := i.has(ctx, job, before, spec); err != nil {
			return engine.Plan{}, err
		} else if !there {
			wanted, shown = append(wanted, spec), append(shown, fetch.Redact(spec))
		}
	}
	if wanted == nil {
		return engine.Satisfied("The packages are already installed"), nil
	}
	changes := value.NewDict("old", value.NewList(), "new", shown)
	plan := tool.Measured(strings.Join(shown, ", "), "installed", func(ctx context.Context) (*value.Dict, error) {
		if _, err := install(ctx, job, installArgs{Packages: wanted, Project: i.Project}); err != nil {
			return nil, err
		}
		after, err := i.installed(ctx, job, "")
		if !i.ForceReinstall && value.Equal(before, after) {
			return nil, err
		}
		return changes, err
	})
	plan.Preview = changes
	return plan, nil
}

// Bootstrap installs the dependencies in a project's package.json.
type Bootstrap struct {
	// The project's folder.
	Name string `arg:"name,required"`
	// The user who runs npm.
	User string `arg:"user"`
}

func changedAny(report *value.Dict) bool {
	return slices.ContainsFunc([]string{"added", "removed", "changed", "updated"}, func(count string) bool { return value.Truth(report.Get(count)) })
}

// Check implements engine.Checker.
func (b Bootstrap) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	if _, err := os.Stat(filepath.Join(b.Name, "package.json")); err != nil {
		return engine.Blocked(nil, err), nil
	}
	run := func(dry bool, comment string) func(context.Context) (engine.Outcome, error) {
		return func(ctx context.Context) (engine.Outcome, error) {
			report, err := install(ctx, job, installArgs{Project: Project{Dir: b.Name, User: b.User}, DryRun: dry})
			switch {
			case err != nil:
				return engine.Outcome{}, err
			case !changedAny(report):
				return engine.Outcome{Comment: b.Name + " has its dependencies"}, nil
			case dry:
				return engine.Outcome{Comment: comment, Pending: true, Changes: value.NewDict("old", value.NewList(), "new", report)}, nil
			}
			return engine.Outcome{Comment: comment, Changes: value.NewDict(b.Name, "Bootstrapped")}, nil
		}
	}
	return engine.Plan{Rehearse: run(true, "The dependencies would be installed"), Apply: run(false, "The dependencies were installed")}, nil
}
