// Package winservice is the service module on Windows, which works through the service control manager.
package winservice

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/engine"
)

// Module returns the service states and functions.
func Module() engine.Module {
	others := []string{"sig", "no_block", "unmask", "unmask_runtime", "runlevels"}
	return engine.Module{
		Name: "service",
		States: []engine.StateFunction{
			engine.State[Running]("running").Ignores(append(others, "reload", "force", "full_restart")...),
			engine.State[Dead]("dead").Ignores(others...),
			engine.State[Enabled]("enabled").Ignores(others...),
			engine.State[Disabled]("disabled").Ignores(others...),
		},
		Functions: []engine.Function{
			engine.Func("status", status),
			engine.Func("available", available),
			engine.Func("missing", missing),
			engine.Func("enabled", enabled),
			engine.Func("disabled", disabled),
			engine.Func("info", info),
			engine.Func("getsid", getSID),
			engine.Func("get_all", getAll),
			engine.Func("get_enabled", getEnabled),
			engine.Func("get_disabled", getDisabled),
			engine.Func("get_service_name", getServiceName),
			engine.Func("start", start),
			engine.Func("stop", stop),
			engine.Func("restart", restart),
			engine.Func("enable", enable),
			engine.Func("disable", disable),
			engine.Func("create", create),
			engine.Func("modify", modify),
			engine.Func("delete", remove),
		},
	}
}

// manager is the service control manager. For a service that does not exist, its errors match errMissing.
type manager interface {
	// list returns each service's display name, by its name.
	list() (map[string]string, error)
	query(name string) (service, error)
	// sid is empty if it cannot be found.
	sid(name string) string
	// dependants returns the active services that need this one, in the order in which they can be stopped.
	dependants(name string) ([]string, error)
	// start and stop do not wait, and pass for a service that is already so.
	start(name string) error
	stop(name string) error
	create(name string, with settings) error
	change(name string, with settings) error
	remove(name string) error
	// overWinRM reports whether this process lives in a remote shell, which ends with that service.
	overWinRM() bool
}

var errMissing = errors.New("there is no such service")

// The numbers are those of winsvc.h.
const (
	stopped, starting, stopping, running, continuing, pausing, paused = 1, 2, 3, 4, 5, 6, 7

	startAuto, startManual, startDisabled = 2, 3, 4

	interactive = 0x100

	serviceSpecificError = 1066
)

// service is how a service is set up, and how it stands.
type service struct {
	command, display, description, account, group string
	dependencies                                  []string
	kind, startType, errorControl, tag            uint32
	delayed                                       bool

	state, accepts, exitCode, ownCode, checkPoint, waitHint, pid uint32
}

// settings are changes to a service. What is nil stays.
type settings struct {
	command, display, description, account, password, group *string
	dependencies                                            []string
	kind, startType, errorControl                           *uint32
	delayed                                                 *bool
}

type managerKey struct{}

func managerOf(job *engine.Job) manager {
	found, _ := engine.Cached(job, managerKey{}, func() (manager, error) { return system(), nil })
	return found
}

type named struct {
	// Name is the service's own name, such as Spooler, and not its display name.
	Name string `arg:"name,required"`
}

func (n named) query(job *engine.Job) (service, error) {
	found, err := managerOf(job).query(n.Name)
	if errors.Is(err, errMissing) {
		return found, fmt.Errorf("%s: %w%s", n.Name, err, n.hint(job))
	}
	return found, n.failed("inspecting", err)
}

func (n named) hint(job *engine.Job) string {
	all, _ := managerOf(job).list()
	for name, display := range all {
		if strings.EqualFold(display, n.Name) {
			return "; that is the display name of " + name
		}
	}
	return ""
}

func (n named) failed(doing string, err error) error {
	if err != nil {
		return fmt.Errorf("%s the service %s: %w", doing, n.Name, err)
	}
	return nil
}

type patient struct {
	named
	// Timeout is how many seconds to wait for the service.
	Timeout float64 `arg:"timeout" default:"90"`
}

func sleep(ctx context.Context, seconds float64) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(time.Duration(seconds * float64(time.Second))):
		return nil
	}
}

// await returns the service once it is in none of some states.
func (p patient) await(ctx context.Context, job *engine.Job, while ...uint32) (service, error) {
	for began := time.Now(); ; {
		now, err := p.query(job)
		if err != nil || !slices.Contains(while, now.state) {
			return now, err
		}
		if time.Since(began).Seconds() >= p.Timeout {
			return now, fmt.Errorf("the service %s is still in the state '%v' after %g seconds; see timeout", p.Name, stateName(now.state), p.Timeout)
		}
		if err := sleep(ctx, 0.1); err != nil {
			return now, err
		}
	}
}

func (p patient) start(ctx context.Context, job *engine.Job) error {
	if _, err := p.await(ctx, job, stopping); err != nil {
		return err
	}
	if err := managerOf(job).start(p.Name); err != nil {
		return p.failed("starting", err)
	}
	switch now, err := p.await(ctx, job, starting, continuing); {
	case err != nil || now.state == running:
		return err
	case now.state != stopped:
		return fmt.Errorf("the service %s is paused; continue it, or restart it", p.Name)
	case now.exitCode == serviceSpecificError:
		return fmt.Errorf("the service %s was started, but stopped with its own error %d", p.Name, now.ownCode)
	default:
		return fmt.Errorf("the service %s was started, but stopped with the exit code %d", p.Name, now.exitCode)
	}
}

// stop leaves the service alone if others need it.
func (p patient) stop(ctx context.Context, job *engine.Job) error {
	now, err := p.await(ctx, job, starting, stopping, continuing, pausing)
	if err != nil || now.state == stopped {
		return err
	}
	if int(now.pid) == os.Getpid() {
		return fmt.Errorf("the service %s runs this job, so it cannot be stopped from here", p.Name)
	}
	others, err := managerOf(job).dependants(p.Name)
	if len(others) > 0 {
		err = fmt.Errorf("these need it, and must be stopped first: %s", strings.Join(others, ", "))
	}
	if err == nil {
		err = managerOf(job).stop(p.Name)
	}
	if err != nil {
		return p.failed("stopping", err)
	}
	_, err = p.await(ctx, job, running, paused, stopping)
	return err
}

// restart also restarts the services that need this one. Whatever fails, it starts again those that it stopped.
func (p patient) restart(ctx context.Context, job *engine.Job) error {
	others, err := managerOf(job).dependants(p.Name)
	if err != nil {
		return p.failed("inspecting", err)
	}
	var all []patient
	for _, name := range append(others, p.Name) {
		one := patient{named{name}, p.Timeout}
		if now, err := one.query(job); err != nil {
			return err
		} else if now.startType == startDisabled {
			return fmt.Errorf("the service %s is disabled, so it could not be started again", name)
		} else if strings.EqualFold(name, "WinRM") && managerOf(job).overWinRM() {
			return errors.New("this job came through WinRM and would end with it, so nothing would start WinRM again; use a scheduled task")
		}
		all = append(all, one)
	}
	for i, one := range all {
		if err = one.stop(ctx, job); err != nil {
			all = all[:i]
			break
		}
	}
	for _, one := range slices.Backward(all) {
		err = errors.Join(err, one.start(context.WithoutCancel(ctx), job))
	}
	return err
}

func (n named) setStart(job *engine.Job, startType uint32, delayed *bool) error {
	return n.failed("changing", managerOf(job).change(n.Name, settings{startType: &startType, delayed: delayed}))
}
