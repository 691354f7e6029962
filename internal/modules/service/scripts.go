package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/pinch/pinch/internal/host"
)

const initScripts = "/etc/init.d"

func isScript(name string) bool {
	info, err := os.Stat(initScripts + "/" + name)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

func listScripts(isEnabled func(name string) bool) (map[string]string, error) {
	entries, err := os.ReadDir(initScripts)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	states := map[string]string{}
	for _, entry := range entries {
		if name := entry.Name(); isScript(name) {
			states[name] = map[bool]string{true: "enabled", false: "disabled"}[isEnabled(name)]
		}
	}
	return states, nil
}

// inspectScript asks a command whether the service runs, or looks for its process if it has a sig.
func inspectScript(ctx context.Context, runner host.Runner, u Unit, enabled bool, statusCommand []string) (condition, error) {
	if !isScript(u.Name) {
		return condition{}, nil
	}
	c := condition{available: true, enabled: enabled}
	if u.Sig != "" {
		var err error
		c.running, err = hasProcess(u.Sig)
		return c, err
	}
	result, err := runner.Run(ctx, host.Command{Argv: statusCommand})
	c.running = err == nil && result.Code == 0
	return c, err
}

func runAll(ctx context.Context, runner host.Runner, action verb, u Unit, commands ...[]string) error {
	for _, argv := range commands {
		if _, err := runner.Output(ctx, argv...); err != nil {
			return fmt.Errorf("could not %s %s: %w", action, u.Name, err)
		}
	}
	return nil
}

// sysV is System V init.
type sysV struct{ host host.Runner }

func startsAtBoot(name string) bool {
	links, _ := filepath.Glob("/etc/rc[S2345].d/S[0-9][0-9]*")
	return slices.ContainsFunc(links, func(link string) bool { return filepath.Base(link)[len("S00"):] == name })
}

// command prefers service(8), which gives the script a clean environment.
func (s sysV) command(name, action string) []string {
	if s.host.Which("service") != "" {
		return []string{"service", name, action}
	}
	return []string{initScripts + "/" + name, action}
}

func (s sysV) inspect(ctx context.Context, u Unit) (condition, error) {
	return inspectScript(ctx, s.host, u, startsAtBoot(u.Name), s.command(u.Name, "status"))
}

func (s sysV) control(ctx context.Context, action verb, u Unit) error {
	switch debian := s.host.Which("update-rc.d") != ""; {
	case action != verbEnable && action != verbDisable:
		return runAll(ctx, s.host, action, u, s.command(u.Name, string(action)))
	case debian:
		return runAll(ctx, s.host, action, u, []string{"update-rc.d", u.Name, "defaults"}, []string{"update-rc.d", u.Name, string(action)})
	}
	setting := map[verb]string{verbEnable: "on", verbDisable: "off"}[action]
	return runAll(ctx, s.host, action, u, []string{"chkconfig", "--add", u.Name}, []string{"chkconfig", u.Name, setting})
}

func (sysV) list(context.Context) (map[string]string, error) { return listScripts(startsAtBoot) }

// openRC is the init system of Alpine and Gentoo.
type openRC struct{ host host.Runner }

func runlevelsOf(name string) (levels []string) {
	entries, _ := os.ReadDir("/etc/runlevels")
	for _, entry := range entries {
		if exists("/etc/runlevels/" + entry.Name() + "/" + name) {
			levels = append(levels, entry.Name())
		}
	}
	return levels
}

func (o openRC) inspect(ctx context.Context, u Unit) (condition, error) {
	levels := runlevelsOf(u.Name)
	enabled := len(levels) > 0 && !slices.ContainsFunc(u.Runlevels, func(level string) bool { return !slices.Contains(levels, level) })
	return inspectScript(ctx, o.host, u, enabled, []string{"rc-service", u.Name, "status"})
}

func (o openRC) control(ctx context.Context, action verb, u Unit) error {
	switch action {
	case verbEnable:
		return runAll(ctx, o.host, action, u, append([]string{"rc-update", "add", "--", u.Name}, u.Runlevels...))
	case verbDisable:
		levels := slices.DeleteFunc(runlevelsOf(u.Name), func(level string) bool {
			return len(u.Runlevels) > 0 && !slices.Contains(u.Runlevels, level)
		})
		if len(levels) == 0 {
			return nil
		}
		return runAll(ctx, o.host, action, u, append([]string{"rc-update", "del", "--", u.Name}, levels...))
	case verbStart:
		// OpenRC does not start a service that crashed, since it still counts as started.
		const crashed = 32
		if result, err := o.host.Run(ctx, host.Command{Argv: []string{"rc-service", u.Name, "status"}}); err == nil && result.Code == crashed {
			action = verbRestart
		}
	case verbForceReload:
		action = verbReload
	default:
	}
	return runAll(ctx, o.host, action, u, []string{"rc-service", u.Name, string(action)})
}

func (openRC) list(context.Context) (map[string]string, error) {
	return listScripts(func(name string) bool { return len(runlevelsOf(name)) > 0 })
}
