// Package sysctl is Salt's sysctl module: the Linux kernel's settings, now and at boot.
package sysctl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/sysfile"
	"github.com/pinch/pinch/internal/modules/internal/todo"
)

// Module returns the sysctl state and functions.
func Module() engine.Module {
	return engine.Module{
		Name:   "sysctl",
		States: []engine.StateFunction{engine.State[Present]("present")},
		Functions: []engine.Function{
			engine.Func("get", get),
			engine.Func("show", show),
			engine.Func("assign", assign),
			engine.Func("persist", persist),
			engine.Func("default_config", defaultConfig),
		},
	}
}

type key struct {
	// The setting, such as net.ipv4.ip_forward.
	Name string `arg:"name,required"`
}

// file returns the setting's file. In a dotted name, a slash stands for a dot, as in net.ipv4.conf.eth0/1.forwarding.
func (k key) file() (string, error) {
	name := k.Name
	if i := strings.IndexAny(name, "./"); i >= 0 && name[i] == '.' {
		name = strings.NewReplacer(".", "/", "/", ".").Replace(name)
	}
	if !fs.ValidPath(name) || strings.ContainsAny(name, "=\r\n") {
		return "", fmt.Errorf("%q is not a valid name for a kernel setting", k.Name)
	}
	file := path.Join("/proc/sys", name)
	if _, err := os.Stat(file); err != nil {
		return "", fmt.Errorf("the kernel has no setting %s: %w", k.Name, fs.ErrNotExist)
	}
	return file, nil
}

// get returns a setting's current value.
func get(_ context.Context, _ *engine.Job, k key) (string, error) {
	file, err := k.file()
	if err != nil {
		return "", err
	}
	content, err := os.ReadFile(file)
	return strings.TrimRight(string(content), "\n"), err
}

type showArgs struct {
	// A file to list the settings of, in place of the kernel's.
	File any `arg:"config_file"`
}

// show returns every setting.
func show(ctx context.Context, job *engine.Job, args showArgs) (any, error) {
	var text string
	var err error
	if value.Truth(args.File) {
		if text, err = sysfile.Read(value.Str(args.File)); text == "" && err == nil {
			return value.NewList(), nil
		}
	} else {
		text, err = job.Host.Output(ctx, "sysctl", "-a")
	}
	settings := value.NewDict()
	for line := range strings.Lines(text) {
		if name, setting, ok := parse(line); ok {
			settings.Set(name, setting)
		}
	}
	return settings, err
}

func parse(line string) (name, setting string, ok bool) {
	name, setting, ok = strings.Cut(strings.TrimSpace(line), "=")
	return strings.TrimSpace(name), strings.TrimSpace(setting), ok && strings.IndexAny(name, "#;") != 0
}

type assignment struct {
	key
	// The value. Any space between its fields is the same as any other.
	Value any `arg:"value,required"`
}

func (a assignment) is(text string) bool {
	return slices.Equal(strings.Fields(text), strings.Fields(value.Str(a.Value)))
}

// assign changes a setting until the next boot.
func assign(_ context.Context, _ *engine.Job, a assignment) (*value.Dict, error) {
	file, err := a.file()
	if err != nil {
		return nil, err
	}
	text := value.Str(a.Value)
	if err := os.WriteFile(file, []byte(text+"\n"), 0o644); err != nil {
		return nil, fmt.Errorf("the kernel refused %s = %s: %w", a.Name, text, errors.Unwrap(err))
	}
	return value.NewDict(a.Name, text), nil
}

// defaultConfig returns the file that settings are saved in unless another is named.
func defaultConfig(context.Context, *engine.Job, struct{}) (string, error) {
	return defaultFile(), nil
}

func defaultFile() string {
	if host.RunsSystemd() {
		return "/etc/sysctl.d/99-salt.conf"
	}
	return "/etc/sysctl.conf"
}

// Present makes sure that a kernel setting has a value, now and after a boot. One that the kernel refuses is not saved.
type Present struct {
	assignment
	// The file to save it in: by default /etc/sysctl.d/99-salt.conf under systemd, else /etc/sysctl.conf.
	Config string `arg:"config"`
}

// Check implements engine.Checker.
func (p Present) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	p.Value = cmp.Or(p.Value, any(""))
	text := strings.TrimSpace(value.Str(p.Value))
	if strings.ContainsAny(text, "\r\n") {
		return engine.Plan{}, fmt.Errorf("the value of %s must be on one line", p.Name)
	}
	if _, err := p.file(); errors.Is(err, fs.ErrNotExist) {
		return engine.Blocked(nil, fmt.Errorf("the kernel has no setting %s; it may need a module", p.Name)), nil
	} else if err != nil {
		return engine.Plan{}, err
	}
	config := cmp.Or(p.Config, defaultFile())
	saved, err := sysfile.Read(config)
	if err != nil {
		return engine.Plan{}, err
	}
	var list todo.List
	// Some settings, such as net.ipv4.route.flush, can only be written.
	if live, err := get(ctx, job, p.key); err != nil || !p.is(live) {
		list.Change(p.Name, "set to "+text, p.Name, p.Value, func(ctx context.Context) error {
			_, err := assign(ctx, job, p.assignment)
			return err
		})
	}
	if p.saveIn(saved) != saved {
		list.Change(p.Name, "saved in "+config, p.Name, p.Value, func(context.Context) error {
			if err := os.MkdirAll(path.Dir(config), 0o755); err != nil {
				return err
			}
			_, err := sysfile.Edit(job, config, p.saveIn)
			return err
		})
	}
	return list.Plan("%s is already %s", p.Name, text), nil
}

func (p Present) saveIn(text string) string {
	right := false
	for line := range strings.Lines(text) {
		if name, setting, ok := parse(line); ok && name == p.Name {
			right = p.is(setting) // the last line wins at boot
		}
	}
	if right {
		return text
	}
	text = cmp.Or(text, "#\n# Kernel sysctl configuration\n#\n")
	return sysfile.Put(text, p.Name+" = "+strings.TrimSpace(value.Str(p.Value)), func(line string) bool {
		name, _, ok := parse(line)
		return ok && name == p.Name
	})
}

// persist changes a setting and saves it. It returns "Updated" or "Already set".
func persist(ctx context.Context, job *engine.Job, p Present) (string, error) {
	plan, err := p.Check(ctx, job)
	if err != nil || plan.Apply == nil {
		return "Already set", err
	}
	_, err = plan.Apply(ctx)
	return "Updated", err
}
