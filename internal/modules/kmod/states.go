package kmod

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/sysfile"
	"github.com/pinch/pinch/internal/modules/internal/todo"
)

type selection struct {
	// The module, unless mods is given.
	Name string `arg:"name,required"`
	// Also change what is loaded at boot.
	Persist bool `arg:"persist"`
	// A list of modules.
	Mods []string `arg:"mods"`
}

// survey is the modules that a state names, and those that the host has.
type survey struct{ named, loaded, saved []string }

func (s selection) survey(ctx context.Context, job *engine.Job) (found survey, err error) {
	if found.named = s.Mods; s.Mods == nil {
		found.named = []string{s.Name}
	}
	for _, mod := range found.named {
		if nameOf(mod) == "" || strings.ContainsAny(mod, "/\r\n") {
			return found, fmt.Errorf("%q is not a valid name for a kernel module", mod)
		}
	}
	if found.loaded, err = loaded(ctx, job); err == nil && s.Persist {
		found.saved, err = namesIn(bootFile(job), nameOf)
	}
	return found, err
}

// Present makes sure that kernel modules are loaded. One that is built into the kernel counts as loaded.
type Present struct{ selection }

// Check implements engine.Checker.
func (p Present) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	found, err := p.survey(ctx, job)
	if err != nil {
		return engine.Plan{}, err
	}
	fixed, err := builtIn(job)
	var list todo.List
	for _, mod := range found.named {
		name := nameOf(mod)
		if !slices.Contains(found.loaded, name) && !slices.Contains(fixed, name) {
			list.Add(mod, "loaded", func(ctx context.Context, changes *value.Dict) error { return probe(ctx, job, mod, changes) })
		}
		if p.Persist && !slices.Contains(found.saved, name) {
			list.Change(mod, "added to "+bootFile(job), name, "loaded", func(context.Context) error { return save(job, mod) })
		}
	}
	return list.Plan("Already loaded: %s", strings.Join(found.named, ", ")), err
}

// probe loads a module, and records it with those that it needed.
func probe(ctx context.Context, job *engine.Job, mod string, changes *value.Dict) error {
	before, err := loaded(ctx, job)
	if err != nil {
		return err
	}
	if _, err := job.Host.Output(ctx, append([]string{"modprobe", "--"}, strings.Fields(mod)...)...); err != nil {
		return err
	}
	after, err := loaded(ctx, job)
	for _, name := range after {
		if !slices.Contains(before, name) {
			changes.Set(name, "loaded")
		}
	}
	return err
}

func save(job *engine.Job, mod string) error {
	if err := os.MkdirAll(path.Dir(bootFile(job)), 0o755); err != nil {
		return err
	}
	_, err := sysfile.Edit(job, bootFile(job), func(text string) string {
		return sysfile.Put(text, mod, func(line string) bool { return strings.TrimLeft(line, "# \t") == mod })
	})
	return err
}

// Absent makes sure that kernel modules are not loaded.
type Absent struct {
	selection
	// With persist, turn a module's line in the boot file into a comment, rather than delete it.
	Comment bool `arg:"comment" default:"true"`
}

// Check implements engine.Checker.
func (a Absent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	found, err := a.survey(ctx, job)
	var list todo.List
	for _, mod := range found.named {
		name := nameOf(mod)
		if slices.Contains(found.loaded, name) {
			list.Change(mod, "unloaded", name, "removed", func(ctx context.Context) error {
				_, err := job.Host.Output(ctx, "rmmod", name)
				return err
			})
		}
		if slices.Contains(found.saved, name) {
			list.Change(mod, "taken out of "+bootFile(job), name, "removed", func(context.Context) error {
				_, err := sysfile.Edit(job, bootFile(job), func(text string) string { return a.without(text, name) })
				return err
			})
		}
	}
	return list.Plan("Not loaded: %s", strings.Join(found.named, ", ")), err
}

func (a Absent) without(text, name string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if nameOf(line) != name {
			kept.WriteString(line)
		} else if a.Comment {
			kept.WriteString("#" + line)
		}
	}
	return kept.String()
}
