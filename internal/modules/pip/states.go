package pip

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Installed makes sure that Python packages are installed.
type Installed struct {
	// The package, perhaps with its versions, as in "django >= 4, < 5"; or a path or URL.
	// It is only a label beside pkgs, requirements or editable.
	Name string `arg:"name,required"`
	// Several packages.
	Packages Packages `arg:"pkgs"`
	Order
}

// wanted returns the packages that pip has to be asked for.
func (i Installed) wanted(installed releases) (wanted []string) {
	if i.Packages == nil && len(i.Requirements)+len(i.Editable) == 0 {
		i.Packages = Packages{i.Name}
	}
	return slices.DeleteFunc(slices.Clone(i.Packages), func(text string) bool {
		return !i.Upgrade && !i.ForceReinstall && !i.IgnoreInstalled && parseRequirement(text).metBy(installed)
	})
}

// Check implements engine.Checker.
func (i Installed) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	before, err := i.list(ctx, job)
	if err != nil {
		return tool.Unread(err)
	}
	wanted := i.wanted(before)
	all := slices.Concat(wanted, i.Requirements, i.Editable)
	if len(all) == 0 {
		return engine.Satisfied("The packages are already installed"), nil
	}
	for n := range all {
		all[n] = fetch.Redact(all[n])
	}
	subject := strings.Join(all, ", ")
	plan := engine.Plan{Comment: subject + " would be installed", Apply: func(ctx context.Context) (engine.Outcome, error) {
		installed, err := i.measure(ctx, job, wanted, before)
		if err != nil {
			return engine.Outcome{}, err
		}
		if len(installed) == 0 {
			return engine.Outcome{Comment: "pip had nothing to install"}, nil
		}
		return engine.Outcome{Comment: subject + " was installed", Changes: i.changes(wanted, installed)}, nil
	}}
	isMissing := func(text string) bool {
		name := parseRequirement(text).name
		return name != "" && before[canonical(name)].Name == ""
	}
	if !slices.ContainsFunc(wanted, isMissing) {
		plan.Rehearse = i.rehearse(job, wanted, plan.Comment)
	}
	return plan, nil
}

// changes names what was asked for, as Salt does, or else the dependencies that alone were installed.
func (i Installed) changes(wanted []string, installed releases) *value.Dict {
	changes := value.NewDict()
	for _, text := range wanted {
		if r := parseRequirement(text); r.name == "" {
			changes.Set(fetch.Redact(text)+"==???", "Installed")
		} else if now, ok := installed[canonical(r.name)]; ok {
			changes.Set(strings.ReplaceAll(r.name, "_", "-")+"=="+now.Version, "Installed")
		}
	}
	if len(i.Requirements) > 0 {
		changes.Set("requirements", true)
	}
	if len(i.Editable) > 0 {
		changes.Set("editable", true)
	}
	if changes.Len() == 0 {
		for _, now := range installed.sorted() {
			changes.Set(now.Name+"=="+now.Version, "Installed")
		}
	}
	return changes
}

// Removed makes sure that a Python package is not installed.
type Removed struct {
	// The package.
	Name string `arg:"name,required"`
	Removal
}

// Check implements engine.Checker.
func (r Removed) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	installed := func(ctx context.Context) (bool, error) { return isInstalled(ctx, job, packageArgs{r.Name, r.Python}) }
	there, err := installed(ctx)
	if err != nil {
		return tool.Unread(err)
	}
	if !there {
		return engine.Satisfied("%s is not installed", r.Name), nil
	}
	return tool.Change(r.Name, "removed", value.NewDict(r.Name, "Removed"), func(ctx context.Context) error {
		result, err := r.uninstall(ctx, job, r.Name)
		if err := tool.Succeeded("pip", result, err); err != nil {
			return err
		}
		// pip succeeds when it declines to touch the system's own packages.
		if there, err = installed(ctx); there {
			err = fmt.Errorf("%s is still installed: %s", r.Name, strings.TrimSpace(result.Stdout))
		}
		return err
	}), nil
}

// UpToDate upgrades every Python package that has a newer version.
type UpToDate struct{ Python }

// Check implements engine.Checker.
func (u UpToDate) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	outdated, err := u.list(ctx, job, "--outdated")
	if err != nil {
		return tool.Unread(err)
	}
	if len(outdated) == 0 {
		return engine.Satisfied("The packages are up to date"), nil
	}
	return tool.Measured(strings.Join(slices.Sorted(maps.Keys(outdated)), ", "), "upgraded", func(ctx context.Context) (*value.Dict, error) {
		changes, err := u.upgrade(ctx, job, outdated)
		if changes.Len() == 0 {
			return nil, err
		}
		return value.NewDict("changes", changes), err
	}), nil
}
