// Package kmod is Salt's kmod module: the Linux kernel's modules, now and at boot.
package kmod

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/sysfile"
)

// Module returns the kmod states and functions.
func Module() engine.Module {
	return engine.Module{
		Name:   "kmod",
		States: []engine.StateFunction{engine.State[Present]("present"), engine.State[Absent]("absent")},
		Functions: []engine.Function{
			engine.Func("available", available),
			engine.Func("check_available", checkAvailable),
			engine.Func("lsmod", lsmod),
			engine.Func("mod_list", modList),
			engine.Func("is_loaded", isLoaded),
			engine.Func("load", load),
			engine.Func("remove", remove),
		},
	}
}

// nameOf returns the module that a line names, as the kernel spells it.
func nameOf(line string) string {
	words := strings.Fields(line)
	if len(words) == 0 || strings.IndexAny(words[0], "#;") == 0 {
		return ""
	}
	return strings.ReplaceAll(words[0], "-", "_")
}

func nameOfFile(file string) string {
	name, _, _ := strings.Cut(path.Base(file), ".ko")
	return nameOf(name)
}

func folder(job *engine.Job) string { return "/lib/modules/" + job.Grains.Text("kernelrelease") }

func bootFile(job *engine.Job) string {
	if job.Grains.Has("systemd") {
		return "/etc/modules-load.d/salt_managed.conf"
	}
	return "/etc/modules"
}

func namesIn(file string, name func(line string) string) ([]string, error) {
	text, err := sysfile.Read(file)
	var names []string
	for line := range strings.Lines(text) {
		if name := name(line); name != "" {
			names = append(names, name)
		}
	}
	return names, err
}

func builtIn(job *engine.Job) ([]string, error) {
	return namesIn(folder(job)+"/modules.builtin", nameOfFile)
}

// available lists the modules that the running kernel has, loaded or not.
func available(_ context.Context, job *engine.Job, _ struct{}) ([]string, error) {
	names, err := builtIn(job)
	// A container has no such folder, and so no modules.
	_ = fs.WalkDir(os.DirFS(folder(job)), ".", func(file string, _ fs.DirEntry, _ error) error {
		if strings.Contains(path.Base(file), ".ko") {
			names = append(names, nameOfFile(file))
		}
		return nil
	})
	slices.Sort(names)
	return names, err
}

type module struct {
	// The module.
	Name string `arg:"mod,required"`
}

// checkAvailable reports whether the running kernel has a module.
func checkAvailable(ctx context.Context, job *engine.Job, m module) (bool, error) {
	names, err := available(ctx, job, struct{}{})
	return slices.Contains(names, nameOf(m.Name)), err
}

// lsmod describes the loaded modules.
func lsmod(ctx context.Context, job *engine.Job, _ struct{}) ([]*value.Dict, error) {
	out, err := job.Host.Output(ctx, "lsmod")
	var rows []*value.Dict
	for line := range strings.Lines(out) {
		if f := strings.Fields(line); len(f) > 2 && f[0] != "Module" {
			rows = append(rows, value.NewDict("size", f[1], "module", f[0], "depcount", f[2], "deps", bind.SplitCommas(append(f, "")[3])))
		}
	}
	return rows, err
}

func loaded(ctx context.Context, job *engine.Job) ([]string, error) {
	rows, err := lsmod(ctx, job, struct{}{})
	var names []string
	for _, row := range rows {
		names = append(names, row.Text("module"))
	}
	return names, err
}

type listArgs struct {
	// List the modules that are saved for boot instead.
	OnlyPersist bool `arg:"only_persist"`
}

// modList lists the loaded modules.
func modList(ctx context.Context, job *engine.Job, args listArgs) (names []string, err error) {
	if args.OnlyPersist {
		names, err = namesIn(bootFile(job), nameOf)
	} else {
		names, err = loaded(ctx, job)
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// isLoaded reports whether a module is loaded.
func isLoaded(ctx context.Context, job *engine.Job, m module) (bool, error) {
	names, err := loaded(ctx, job)
	return slices.Contains(names, nameOf(m.Name)), err
}

type loadArgs struct {
	module
	// Load it at boot too.
	Persist bool `arg:"persist"`
}

// load loads a module, and returns the modules that this affected.
func load(ctx context.Context, job *engine.Job, args loadArgs) ([]string, error) {
	return affected(ctx, job, Present{selection{Name: args.Name, Persist: args.Persist}})
}

type removeArgs struct {
	module
	// Stop loading it at boot too.
	Persist bool `arg:"persist"`
	// Turn its line in the boot file into a comment, rather than delete it.
	Comment bool `arg:"comment" default:"true"`
}

// remove unloads a module, and returns the modules that this affected.
func remove(ctx context.Context, job *engine.Job, args removeArgs) ([]string, error) {
	return affected(ctx, job, Absent{selection{Name: args.Name, Persist: args.Persist}, args.Comment})
}

func affected(ctx context.Context, job *engine.Job, state engine.Checker) ([]string, error) {
	plan, err := state.Check(ctx, job)
	if err != nil || plan.Apply == nil {
		return nil, err
	}
	outcome, err := plan.Apply(ctx)
	return slices.Sorted(slices.Values(outcome.Changes.Names())), err
}
