// Package system restarts and stops the host.
package system

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
)

// Module returns the system functions.
func Module() engine.Module {
	return engine.Module{Name: "system", Functions: []engine.Function{
		engine.Func("reboot", reboot),
		engine.Func("shutdown", shutdown),
		engine.Func("boot_id", bootID),
	}}
}

type when struct {
	// Minutes is how long to wait first.
	Minutes int `arg:"at_time"`
}

func (w when) run(ctx context.Context, job *engine.Job, option, fallback string) (string, error) {
	switch {
	case w.Minutes > 0:
		return job.Host.Output(ctx, "shutdown", option, fmt.Sprint("+", w.Minutes))
	case job.Host.Which("shutdown") == "": // BusyBox
		return job.Host.Output(ctx, fallback)
	}
	return job.Host.Output(ctx, "shutdown", option, "now")
}

// reboot restarts the host.
func reboot(ctx context.Context, job *engine.Job, w when) (string, error) {
	return w.run(ctx, job, "-r", "reboot")
}

// shutdown turns the host off.
func shutdown(ctx context.Context, job *engine.Job, w when) (string, error) {
	if host.FreeBSD {
		return w.run(ctx, job, "-p", "poweroff") // there -h leaves the power on
	}
	return w.run(ctx, job, "-h", "poweroff")
}

// bootID returns text that differs each time that the host, or the container that it is, has started.
func bootID(ctx context.Context, job *engine.Job, _ struct{}) (string, error) {
	if host.MacOS { // whose time of boot moves whenever its clock is set
		return job.Host.Output(ctx, "sysctl", "-n", "kern.bootsessionuuid")
	} else if job.Grains.Text("kernel") != "Linux" {
		return job.Host.Output(ctx, "sysctl", "-n", "kern.boottime")
	}
	kernel, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	// A container restarts without its kernel, but with a new process 1. That may be hidden from ordinary users.
	const startTime = 19 // among the fields after the name
	first, _ := os.ReadFile("/proc/1/stat")
	id := strings.Fields(string(kernel))
	if fields := strings.Fields(string(first[strings.LastIndex(string(first), ")")+1:])); len(fields) > startTime {
		id = append(id, fields[startTime])
	}
	return strings.Join(id, "/"), err
}
