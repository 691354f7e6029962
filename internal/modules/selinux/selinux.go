// Package selinux is Salt's selinux module: the mode, booleans, policy modules, and the labels of files and ports.
package selinux

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Module returns the selinux states and functions.
func Module() engine.Module {
	return engine.Module{
		Name: "selinux",
		States: []engine.StateFunction{
			engine.State[Mode]("mode"),
			engine.State[Boolean]("boolean"),
			engine.State[PolicyModule]("module"),
			engine.State[ModuleInstall]("module_install"),
			engine.State[ModuleRemove]("module_remove"),
			engine.State[ContextPresent]("fcontext_policy_present"),
			engine.State[ContextAbsent]("fcontext_policy_absent"),
			engine.State[ContextApplied]("fcontext_policy_applied"),
			engine.State[PortPresent]("port_policy_present"),
			engine.State[PortAbsent]("port_policy_absent"),
		},
		Functions: tool.OfferedWith([]string{"semanage"},
			engine.Func("getenforce", getEnforce),
			engine.Func("getconfig", getConfig),
			engine.Func("setenforce", setEnforce),
			engine.Func("list_sebool", listBooleans),
			engine.Func("getsebool", getBoolean),
			engine.Func("setsebool", setBoolean),
			engine.Func("setsebools", setBooleans),
			engine.Func("list_semod", listModules),
			engine.Func("getsemod", getModule),
			engine.Func("setsemod", setModule),
			engine.Func("install_semod", installModule),
			engine.Func("remove_semod", removeModule),
			engine.Func("fcontext_get_policy", getContext),
			engine.Func("fcontext_add_policy", addContext),
			engine.Func("fcontext_delete_policy", deleteContext),
			engine.Func("fcontext_policy_is_applied", pendingLabels),
			engine.Func("fcontext_apply_policy", applyLabels),
			engine.Func("port_get_policy", getPort),
			engine.Func("port_add_policy", addPort),
			engine.Func("port_modify_policy", modifyPort),
			engine.Func("port_delete_policy", deletePort),
		),
	}
}

func run(ctx context.Context, job *engine.Job, argv ...string) error {
	_, err := job.Host.Output(ctx, argv...)
	return err
}

const (
	configPath = "/etc/selinux/config"
	enforcing  = "Enforcing"
	permissive = "Permissive"
	disabled   = "Disabled"
)

var modeLine = lazy.Regexp(`(?m)^[ \t]*SELINUX=[ \t"']*(\w*).*?(\r?)$`)

func modeNamed(text string) (string, error) {
	switch strings.ToLower(text) {
	case "enforcing", "enforce", "1", "on", "true":
		return enforcing, nil
	case "permissive", "0", "off", "false":
		return permissive, nil
	case "disabled", "disable":
		return disabled, nil
	}
	return "", fmt.Errorf("the mode must be enforcing, permissive or disabled, not %q", text)
}

// getEnforce returns the running mode: Enforcing, Permissive or Disabled.
func getEnforce(ctx context.Context, job *engine.Job, _ struct{}) (string, error) {
	out, err := job.Host.Output(ctx, "getenforce")
	return strings.TrimSpace(out), err
}

// getConfig returns the mode that the host boots in, or None.
func getConfig(context.Context, *engine.Job, struct{}) (any, error) {
	config, err := os.ReadFile(configPath)
	if line := modeLine().FindSubmatch(config); line != nil {
		return modeNamed(string(line[1]))
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return nil, err
}

// Mode makes sure that SELinux is in a mode, now and after a reboot. Switching it on or off takes a reboot.
type Mode struct {
	// enforcing, permissive or disabled.
	Name any `arg:"name|mode,required"`
}

// reachable returns the running mode that is nearest to the wanted one, short of a reboot.
func reachable(running, want string) string {
	switch {
	case running == disabled:
		return disabled
	case want == disabled:
		return permissive
	}
	return want
}

// setEnforce sets the mode, now and for the next boot, and returns the running mode.
func setEnforce(ctx context.Context, job *engine.Job, args Mode) (string, error) {
	plan, err := args.Check(ctx, job)
	if _, err := tool.Carry(ctx, plan, err); err != nil {
		return "", err
	}
	return getEnforce(ctx, job, struct{}{})
}

// Check implements engine.Checker.
func (m Mode) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	want, err := modeNamed(value.Str(m.Name))
	if err != nil {
		return engine.Plan{}, err
	}
	running, err := getEnforce(ctx, job, struct{}{})
	if err != nil {
		return tool.Unread(err)
	}
	// A file that names no valid mode is mended like any other.
	configured, _ := getConfig(ctx, job, struct{}{})
	plan, now := engine.Satisfied("SELinux is already set to %s", want), reachable(running, want)
	if running != now || configured != want {
		changes := value.NewDict("old", configured, "new", want)
		if running != now {
			changes.Set("old", running)
		}
		plan = tool.Change("SELinux", "set to "+want, changes, func(ctx context.Context) error {
			if err := writeConfig(want); err != nil || running == now {
				return err
			}
			return run(ctx, job, "setenforce", now)
		})
		plan.Preview = changes
	}
	if now != want {
		plan.Warnings = []string{"SELinux stays " + now + " until the host is rebooted"}
	}
	return plan, nil
}

func writeConfig(mode string) error {
	config, err := os.ReadFile(configPath)
	if err != nil {
		return err
	}
	line := "SELINUX=" + strings.ToLower(mode)
	if modeLine().Match(config) {
		config = modeLine().ReplaceAll(config, []byte(line+"$2"))
	} else {
		config = append([]byte(line+"\n"), config...)
	}
	return host.WriteBytes(configPath, config, host.WriteOptions{})
}
