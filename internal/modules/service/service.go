// Package service is Salt's service module, on systemd, OpenRC, System V init, FreeBSD's rc and launchd.
package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/pyre"
)

// Module returns the service states and functions.
func Module() engine.Module {
	functions := []engine.Function{
		engine.Func("status", status),
		engine.Func("available", available),
		engine.Func("missing", missing),
		engine.Func("enabled", enabled),
		engine.Func("disabled", disabled),
		engine.Func("masked", masked),
		engine.Func("get_all", getAll),
		engine.Func("get_enabled", getEnabled),
		engine.Func("get_disabled", getDisabled),
		engine.Func("get_static", getStatic),
		engine.Func("get_running", getRunning),
		engine.Func("show", show),
		engine.Func("offline", offline),
		engine.Func("start", start),
		engine.Func("stop", stop),
		engine.Func("restart", restart),
		engine.Func("reload", reload),
		engine.Func("force_reload", forceReload),
		engine.Func("enable", enable),
		engine.Func("disable", disable),
		engine.Func("mask", mask),
		engine.Func("unmask", unmask),
		engine.Func("systemctl_reload", systemctlReload),
	}
	refused := []string{"root"}
	if host.FreeBSD {
		refused = append(refused, "chroot", "config")
	}
	for i, function := range functions {
		functions[i] = function.Refuses(refused...)
	}
	return engine.Module{
		Name: "service",
		States: []engine.StateFunction{
			engine.State[Running]("running").Refuses(refused...).Ignores("timeout"),
			engine.State[Dead]("dead").Refuses(refused...).Ignores("timeout"),
			engine.State[Enabled]("enabled").Refuses(refused...),
			engine.State[Disabled]("disabled").Refuses(refused...),
			engine.State[Masked]("masked"),
			engine.State[Unmasked]("unmasked"),
		},
		Functions: functions,
	}
}

// initSystem starts and stops services.
type initSystem interface {
	// inspect changes nothing. A service that does not exist is not an error.
	inspect(ctx context.Context, unit Unit) (condition, error)
	// control does something to a service, and waits for it unless the unit says not to.
	control(ctx context.Context, action verb, unit Unit) error
	// list returns every service's boot setting: "enabled", "disabled" or another of systemd's words.
	list(ctx context.Context) (map[string]string, error)
}

// verb is a command of systemctl's.
type verb string

const (
	verbStart       verb = "start"
	verbStop        verb = "stop"
	verbRestart     verb = "restart"
	verbReload      verb = "reload"
	verbForceReload verb = "force-reload"
	verbEnable      verb = "enable"
	verbDisable     verb = "disable"
	verbMask        verb = "mask"
	verbUnmask      verb = "unmask"
)

// condition is how a service stands.
type condition struct {
	available bool
	running   bool
	changing  bool // starting or stopping
	enabled   bool
	fixed     bool // counts as enabled, and has nothing to disable
	barred    bool // cannot be started until it is enabled
	stale     bool // systemd has yet to load its files as they are now
}

// Unit names a service.
type Unit struct {
	// The service. On systemd it may be any unit, such as backup.timer.
	Name string `arg:"name,required"`
	// A regular expression. If it is given, the service counts as running when a process's command line matches it.
	// systemd has no need of it.
	Sig string `arg:"sig,off"`
	// Do not wait for systemd to finish the job.
	NoBlock bool `arg:"no_block"`
	// Unmask the unit first (systemd).
	Unmask bool `arg:"unmask"`
	// Lift a mask that lasts until the next boot, first (systemd).
	UnmaskRuntime bool `arg:"unmask_runtime"`
	// The runlevels to enable the service in, or to disable it in (OpenRC).
	Runlevels []string `arg:"runlevels"`
	// The name or number of the jail that the service is in (FreeBSD).
	Jail string `arg:"jail,off"`
}

// validate refuses a name that could stand for other services, or for a file outside the init system's folders.
func (u Unit) validate() error {
	if u.Name == "" || u.Name == "." || u.Name == ".." || pyre.HasGlob(u.Name) || strings.ContainsAny(u.Name, "/\x00\n") ||
		strings.HasPrefix(u.Name, "-") && u.Name != "-.mount" && u.Name != "-.slice" {
		return fmt.Errorf("%q is not a valid service name", u.Name)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// detect looks afresh each time, since an earlier state may have installed an init system.
func detect(job *engine.Job) (initSystem, error) {
	switch {
	case host.FreeBSD:
		return rcD{job.Host}, nil
	case host.MacOS:
		return launchd{job.Host}, nil
	case host.RunsSystemd():
		return systemd{host: job.Host, booted: true}, nil
	case exists("/run/openrc/softlevel"):
		return openRC{job.Host}, nil
	case job.Host.Which("systemctl") != "" && job.Grains.Text("init") != "sysvinit":
		return systemd{host: job.Host}, nil
	case job.Host.Which("rc-service") != "" && job.Grains.Text("init") != "sysvinit":
		return openRC{job.Host}, nil
	case exists(initScripts):
		return sysV{job.Host}, nil
	}
	return nil, errors.New("the host has none of systemd, OpenRC and System V init")
}

// handle is a service on this host's init system.
type handle struct {
	Unit
	init initSystem
}

func (u Unit) open(job *engine.Job) (handle, error) {
	if err := u.validate(); err != nil {
		return handle{}, err
	}
	found, err := detect(job)
	return handle{u, found}, err
}

func (h handle) inspect(ctx context.Context) (condition, error) { return h.init.inspect(ctx, h.Unit) }

// offline reports whether the host has systemd but was not booted by it, as in a chroot or an image being built.
func (h handle) offline() bool {
	s, ok := h.init.(systemd)
	return ok && !s.booted
}

// settle has systemd load the unit's files if they changed, and returns how the service stands after that.
func (h handle) settle(ctx context.Context, before condition) (condition, error) {
	s, ok := h.init.(systemd)
	if !ok || !before.stale {
		return before, nil
	}
	if err := s.reloadUnits(ctx); err != nil {
		return before, err
	}
	return h.inspect(ctx)
}

func (h handle) do(ctx context.Context, action verb) error {
	if action != verbStop && action != verbDisable {
		if err := h.liftMasks(ctx); err != nil {
			return err
		}
	}
	return h.init.control(ctx, action, h.Unit)
}

func (h handle) notAvailable() error { return fmt.Errorf("the service %s is not available", h.Name) }
