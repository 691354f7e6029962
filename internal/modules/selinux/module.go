package selinux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// listModules returns whether each policy module is enabled.
func listModules(ctx context.Context, job *engine.Job, _ struct{}) (*value.Dict, error) {
	out, err := job.Host.Output(ctx, "semodule", "-lfull")
	modules := value.NewDict()
	for line := range strings.Lines(out) {
		// A line holds the priority, the name, the language and perhaps "disabled".
		if words := strings.Fields(line); len(words) >= 3 {
			modules.Set(words[1], value.NewDict("Enabled", words[len(words)-1] != "disabled", "Version", nil))
		}
	}
	return modules, err
}

// ModuleRemove makes sure that a policy module is not installed.
type ModuleRemove struct {
	// The module.
	Name string `arg:"name|module,required"`
}

// getModule returns whether a policy module is enabled, or an empty mapping.
func getModule(ctx context.Context, job *engine.Job, args ModuleRemove) (*value.Dict, error) {
	modules, err := listModules(ctx, job, struct{}{})
	return modules.Dict(args.Name).Clone(), err
}

// removeModule removes a policy module.
func removeModule(ctx context.Context, job *engine.Job, args ModuleRemove) (bool, error) {
	return true, run(ctx, job, "semodule", "--remove="+args.Name)
}

// Check implements engine.Checker.
func (m ModuleRemove) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	old, err := getModule(ctx, job, m)
	return tool.Thing{Kind: "Module", Name: m.Name, Exists: old.Len() > 0, Err: err}.Absent(func(ctx context.Context) error {
		_, err := removeModule(ctx, job, m)
		return err
	})
}

type setModuleArgs struct {
	// The module.
	Name string `arg:"module,required"`
	// Enabled or Disabled.
	State Switch `arg:"state,required"`
}

// setModule enables or disables a policy module.
func setModule(ctx context.Context, job *engine.Job, args setModuleArgs) (bool, error) {
	return true, run(ctx, job, "semodule", map[Switch]string{true: "--enable=", false: "--disable="}[args.State]+args.Name)
}

// ModuleInstall installs a policy module from a file, on every run.
type ModuleInstall struct {
	// The .pp or .cil file: a salt:// URL, or a path on the host.
	Source string `arg:"name|module_path,required"`
}

// installModule installs a policy module from a file.
func installModule(ctx context.Context, job *engine.Job, args ModuleInstall) (bool, error) {
	content, err := fetch.Read(ctx, job, args.Source)
	if err != nil {
		return false, err
	}
	// The file's name gives the module's name and language.
	name, _, _ := strings.Cut(path.Base(args.Source), "?")
	file, remove, err := tool.Private(ctx, job, "", name, content)
	if err != nil {
		return false, err
	}
	defer remove()
	return true, run(ctx, job, "semodule", "--install="+file)
}

// measured plans some work, whose changes are those to the list of modules.
func measured(job *engine.Job, subject, phrase string, work func(context.Context) error) engine.Plan {
	return tool.Measured(subject, phrase, func(ctx context.Context) (*value.Dict, error) {
		before, err := listModules(ctx, job, struct{}{})
		if err != nil {
			return nil, err
		}
		failure := work(ctx)
		after, err := listModules(ctx, job, struct{}{})
		changes := value.NewDict()
		for name, now := range after.All() {
			if !value.Equal(before.Get(name), now) {
				changes.Set(name, value.NewDict("old", before.Get(name), "new", now))
			}
		}
		return changes, cmp.Or(failure, err)
	})
}

// Check implements engine.Checker.
func (m ModuleInstall) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	return measured(job, m.Source, "installed", func(ctx context.Context) error {
		_, err := installModule(ctx, job, m)
		return err
	}), nil
}

// PolicyModule makes sure that a policy module is enabled or disabled.
type PolicyModule struct {
	// The module.
	Name string `arg:"name,required"`
	// Enabled or Disabled.
	State Switch `arg:"module_state" default:"Enabled"`
	// Only any: SELinux no longer keeps modules' versions.
	Version string `arg:"version" default:"any"`
	// Install the module first, on every run.
	Install bool `arg:"install"`
	// For install, the .pp or .cil file: a salt:// URL, or a path on the host.
	Source string `arg:"source"`
	// Remove the module instead.
	Remove bool `arg:"remove"`
}

// Check implements engine.Checker.
func (m PolicyModule) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	switch {
	case m.Install && m.Remove:
		return engine.Plan{}, errors.New("give install or remove, not both")
	case m.Version != "any":
		return engine.Plan{}, errors.New("SELinux no longer keeps modules' versions; leave version out")
	case m.Remove:
		return ModuleRemove{m.Name}.Check(ctx, job)
	case m.Install:
		return measured(job, "Module "+m.Name, "installed", func(ctx context.Context) error {
			if _, err := installModule(ctx, job, ModuleInstall{cmp.Or(m.Source, m.Name)}); err != nil {
				return err
			}
			plan, err := m.planSwitch(ctx, job)
			_, err = tool.Carry(ctx, plan, err)
			return err
		}), nil
	}
	return m.planSwitch(ctx, job)
}

func (m PolicyModule) planSwitch(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	old, err := getModule(ctx, job, ModuleRemove{m.Name})
	switch {
	case err != nil:
		return tool.Unread(err)
	case old.Len() == 0:
		return engine.Blocked(nil, fmt.Errorf("the module %s is not installed", m.Name)), nil
	case old.Get("Enabled") == bool(m.State):
		return engine.Satisfied("Module %s is already %s", m.Name, m.State), nil
	}
	return measured(job, "Module "+m.Name, "switched "+m.State.String(), func(ctx context.Context) error {
		_, err := setModule(ctx, job, setModuleArgs{m.Name, m.State})
		return err
	}), nil
}
