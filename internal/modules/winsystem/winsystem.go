// Package winsystem holds Windows' versions of the functions about the machine as a whole.
package winsystem

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
	"github.com/pinch/pinch/internal/modules/internal/winreg"
)

// Modules returns the system, status, disk and timezone modules.
func Modules() []engine.Module {
	return []engine.Module{
		{Name: "system", Functions: []engine.Function{
			engine.Func("reboot", reboot),
			engine.Func("shutdown", shutdown),
			engine.Func("halt", powerOff),
			engine.Func("poweroff", powerOff),
			engine.Func("shutdown_abort", abort),
			engine.Func("get_pending_reboot", pendingReboot),
			engine.Func("get_computer_name", computerName),
			engine.Func("boot_id", bootID),
		}},
		{Name: "status", Functions: []engine.Function{engine.Func("uptime", uptime)}},
		{Name: "disk", Functions: []engine.Function{engine.Func("usage", usage)}},
		timezoneModule(),
	}
}

type delay struct {
	// Timeout is how many minutes to wait first.
	Timeout int `arg:"timeout|at_time" default:"5"`
}

type unit struct {
	// Seconds counts the timeout in seconds.
	Seconds bool `arg:"in_seconds"`
}

type condition struct {
	// IfPending does nothing, and returns False, unless Windows is waiting for a restart.
	IfPending bool `arg:"only_on_pending_reboot"`
}

type shutdownArgs struct {
	// Message is shown to those who are logged on.
	Message string `arg:"message"`
	delay
	// Force closes programs that have unsaved work. It can be False only with a timeout of 0.
	Force bool `arg:"force_close" default:"true"`
	// Reboot starts the host again.
	Reboot bool `arg:"reboot"`
	unit
	condition
}

func (a shutdownArgs) wait() time.Duration {
	if a.Seconds {
		return time.Duration(a.Timeout) * time.Second
	}
	return time.Duration(a.Timeout) * time.Minute
}

func (a shutdownArgs) command() (tool.Words, error) {
	if !a.Force && a.Timeout > 0 {
		return nil, errors.New("force_close can be False only with a timeout of 0: after a wait, Windows closes programs regardless")
	}
	words := tool.Words{"shutdown.exe", map[bool]string{false: "/s", true: "/r"}[a.Reboot], "/t", strconv.Itoa(int(a.wait().Seconds()))}
	words.Flag("/f", a.Force)
	if a.Message != "" {
		words = append(words, "/c", a.Message)
	}
	return words, nil
}

// shutdown turns the host off, by default in five minutes.
func shutdown(ctx context.Context, job *engine.Job, args shutdownArgs) (bool, error) {
	words, err := args.command()
	if err != nil || args.IfPending && !isRebootPending() {
		return false, err
	}
	_, err = job.Host.Output(ctx, words...)
	return err == nil, err
}

type powerArgs struct {
	delay
	unit
}

// powerOff turns the host off, by default in five minutes.
func powerOff(ctx context.Context, job *engine.Job, args powerArgs) (bool, error) {
	return shutdown(ctx, job, shutdownArgs{delay: args.delay, unit: args.unit, Force: true})
}

type rebootArgs struct {
	powerArgs
	// Wait keeps the job waiting until the host goes down, so that no later state starts.
	Wait bool `arg:"wait_for_reboot"`
	condition
}

// reboot restarts the host, by default in five minutes.
func reboot(ctx context.Context, job *engine.Job, args rebootArgs) (bool, error) {
	plan := shutdownArgs{delay: args.delay, unit: args.unit, condition: args.condition, Force: true, Reboot: true}
	begun, err := shutdown(ctx, job, plan)
	if begun && args.Wait {
		select {
		case <-ctx.Done():
		case <-time.After(plan.wait() + 30*time.Second):
		}
	}
	return begun, err
}

// abort calls off a shutdown or restart that is waiting.
func abort(ctx context.Context, job *engine.Job, _ struct{}) (bool, error) {
	const noneInProgress = 1116
	_, err := job.Host.Output(ctx, "shutdown.exe", "/a")
	if tool.ExitCode(err) == noneInProgress {
		return false, nil
	}
	return err == nil, err
}

func machineKey(path string) winreg.Key { return winreg.NewKey(winreg.LocalMachine, path, false) }

func machineValue(path, name string) any {
	data, err := machineKey(path).Get(name)
	if err != nil {
		return nil
	}
	return data.Value()
}

const (
	control    = `SYSTEM\CurrentControlSet\Control\`
	activeName = control + `ComputerName\ActiveComputerName`
)

func isRebootPending() bool {
	const current, netlogon = `SOFTWARE\Microsoft\Windows\CurrentVersion\`, `SYSTEM\CurrentControlSet\Services\Netlogon\`
	marks := []string{
		current + `Component Based Servicing\RebootPending`, current + `WindowsUpdate\Auto Update\RebootRequired`,
		netlogon + "JoinDomain", netlogon + "AvoidSpnSet",
	}
	return slices.ContainsFunc(marks, func(path string) bool { return machineKey(path).Probe() == nil }) ||
		value.Truth(machineValue(control+"Session Manager", "PendingFileRenameOperations")) ||
		value.Truth(machineValue(control+"Session Manager", "PendingFileRenameOperations2")) ||
		value.Truth(machineValue(`SOFTWARE\Microsoft\ServerManager`, "CurrentRebootAttempts")) ||
		!value.Equal(machineValue(activeName, "ComputerName"), machineValue(control+`ComputerName\ComputerName`, "ComputerName"))
}

// pendingReboot reports whether updates, files to be replaced, a new name or a domain wait for a restart.
func pendingReboot(context.Context, *engine.Job, struct{}) (bool, error) {
	return isRebootPending(), nil
}

// computerName returns the machine's name.
func computerName(context.Context, *engine.Job, struct{}) (string, error) { return os.Hostname() }

// bootID returns text that differs each time that the host has started.
func bootID(context.Context, *engine.Job, struct{}) (string, error) {
	ticks, err := bootTime()
	return strconv.FormatInt(ticks, 10), err
}

type uptimeArgs struct {
	// Readable gives text such as `2 days, 3:04:05`.
	Readable bool `arg:"human_readable"`
}

// uptime returns the seconds since the host started.
func uptime(_ context.Context, _ *engine.Job, args uptimeArgs) (any, error) {
	up := sinceBoot()
	if !args.Readable {
		return up.Seconds(), nil
	}
	clock := fmt.Sprintf("%d:%02d:%02d", int(up.Hours())%24, int(up.Minutes())%60, int(up.Seconds())%60)
	switch days := int(up.Hours()) / 24; days {
	case 0:
		return clock, nil
	case 1:
		return "1 day, " + clock, nil
	default:
		return fmt.Sprintf("%d days, %s", days, clock), nil
	}
}

// drive has a total of 0 if it holds no disk.
type drive struct {
	root        string
	total, free uint64
}

// usage returns each drive's size, and the space that is used and available.
func usage(context.Context, *engine.Job, struct{}) (*value.Dict, error) {
	all, err := drives()
	report := value.NewDict()
	for _, d := range all {
		figures := value.NewDict("filesystem", d.root, "1K-blocks", nil, "used", nil, "available", nil, "capacity", nil)
		if total, free := float64(d.total)/1024, float64(d.free)/1024; total > 0 {
			figures.Update(value.NewDict("1K-blocks", total, "used", total-free, "available", free, "capacity", fmt.Sprintf("%.0f%%", 100*(total-free)/total)))
		}
		report.Set(d.root, figures)
	}
	return report, err
}
