package service

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
)

func (u Unit) look(ctx context.Context, job *engine.Job) (condition, error) {
	h, err := u.open(job)
	if err != nil {
		return condition{}, err
	}
	return h.inspect(ctx)
}

// status reports whether a service runs. For a name with wildcards it returns a mapping.
func status(ctx context.Context, job *engine.Job, args Unit) (any, error) {
	if !pyre.HasGlob(args.Name) {
		now, err := args.look(ctx, job)
		return now.running, err
	}
	names, err := getAll(ctx, job, struct{}{})
	running := map[string]bool{}
	for _, name := range names {
		if pyre.Fnmatch(args.Name, name) {
			now, err := Unit{Name: name}.look(ctx, job)
			if err != nil {
				return nil, err
			}
			running[name] = now.running
		}
	}
	return running, err
}

// available reports whether a service exists.
func available(ctx context.Context, job *engine.Job, args Unit) (bool, error) {
	now, err := args.look(ctx, job)
	return now.available, err
}

// missing reports whether a service does not exist.
func missing(ctx context.Context, job *engine.Job, args Unit) (bool, error) {
	now, err := args.look(ctx, job)
	return !now.available, err
}

// enabled reports whether a service starts at boot.
func enabled(ctx context.Context, job *engine.Job, args Unit) (bool, error) {
	now, err := args.look(ctx, job)
	return now.enabled, err
}

// disabled reports whether a service does not start at boot.
func disabled(ctx context.Context, job *engine.Job, args Unit) (bool, error) {
	now, err := args.look(ctx, job)
	return !now.enabled, err
}

// offline reports whether the host has systemd but was not booted by it.
func offline(_ context.Context, job *engine.Job, _ struct{}) (bool, error) {
	found, err := detect(job)
	return handle{init: found}.offline(), err
}

func (u Unit) call(ctx context.Context, job *engine.Job, action verb) (bool, error) {
	h, err := u.open(job)
	if err != nil {
		return false, err
	}
	now, err := h.inspect(ctx)
	if err == nil {
		_, err = h.settle(ctx, now)
	}
	if err == nil {
		err = h.do(ctx, action)
	}
	return err == nil, err
}

// start starts a service.
func start(ctx context.Context, job *engine.Job, args Unit) (bool, error) {
	return args.call(ctx, job, verbStart)
}

// stop stops a service.
func stop(ctx context.Context, job *engine.Job, args Unit) (bool, error) {
	return args.call(ctx, job, verbStop)
}

// restart restarts a service.
func restart(ctx context.Context, job *engine.Job, args Unit) (bool, error) {
	return args.call(ctx, job, verbRestart)
}

// reload has a service read its configuration again.
func reload(ctx context.Context, job *engine.Job, args Unit) (bool, error) {
	return args.call(ctx, job, verbReload)
}

// forceReload reloads a running service, or restarts it if it cannot be reloaded.
func forceReload(ctx context.Context, job *engine.Job, args Unit) (bool, error) {
	return args.call(ctx, job, verbForceReload)
}

// enable makes a service start at boot.
func enable(ctx context.Context, job *engine.Job, args Unit) (bool, error) {
	return args.call(ctx, job, verbEnable)
}

// disable keeps a service from starting at boot.
func disable(ctx context.Context, job *engine.Job, args Unit) (bool, error) {
	return args.call(ctx, job, verbDisable)
}

// systemctlReload has systemd load its unit files again.
func systemctlReload(ctx context.Context, job *engine.Job, _ struct{}) (bool, error) {
	s, err := needSystemd(job)
	if err == nil {
		err = s.reloadUnits(ctx)
	}
	return err == nil, err
}

// withSetting lists the services that have a boot setting, or all for "".
func withSetting(ctx context.Context, job *engine.Job, setting string) ([]string, error) {
	found, err := detect(job)
	if err != nil {
		return nil, err
	}
	settings, err := found.list(ctx)
	maps.DeleteFunc(settings, func(_, has string) bool { return setting != "" && has != setting })
	return slices.Sorted(maps.Keys(settings)), err
}

// getAll lists every service, and on systemd every other unit.
func getAll(ctx context.Context, job *engine.Job, _ struct{}) ([]string, error) {
	return withSetting(ctx, job, "")
}

// getEnabled lists the services that start at boot.
func getEnabled(ctx context.Context, job *engine.Job, _ struct{}) ([]string, error) {
	return withSetting(ctx, job, "enabled")
}

// getDisabled lists the services that could be enabled, and are not.
func getDisabled(ctx context.Context, job *engine.Job, _ struct{}) ([]string, error) {
	return withSetting(ctx, job, "disabled")
}

// getStatic lists the systemd units that can be neither enabled nor disabled.
func getStatic(ctx context.Context, job *engine.Job, _ struct{}) ([]string, error) {
	return withSetting(ctx, job, "static")
}

// getRunning lists the systemd units that are running.
func getRunning(ctx context.Context, job *engine.Job, _ struct{}) ([]string, error) {
	s, err := needSystemd(job)
	if err != nil {
		return nil, err
	}
	rows, err := s.rows(ctx, "list-units", "--state=running")
	return slices.Sorted(maps.Keys(rows)), err
}

type showArgs struct {
	// The service or other unit.
	Name string `arg:"name,required"`
}

// show returns the properties of a systemd unit.
func show(ctx context.Context, job *engine.Job, args showArgs) (map[string]any, error) {
	s, err := Mask{Name: args.Name}.open(job)
	if err != nil {
		return nil, err
	}
	properties, err := s.properties(ctx, unitName(args.Name))
	shown := map[string]any{}
	for key, text := range properties {
		switch {
		case strings.HasPrefix(text, "{"):
			fields := value.NewDict()
			for field := range strings.SplitSeq(strings.Trim(text, "{ }"), " ; ") {
				name, content, _ := strings.Cut(field, "=")
				fields.Set(name, content)
			}
			shown[key] = fields
		case key == "Before" || key == "After" || key == "Wants":
			shown[key] = value.ListOf(strings.Fields(text))
		default:
			shown[key] = text
		}
	}
	return shown, err
}
