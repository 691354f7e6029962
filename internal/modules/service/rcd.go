package service

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/host"
)

// rcD is FreeBSD's rc(8), whose scripts are switched on by variables in rc.conf.
type rcD struct{ host host.Runner }

// jailed returns a command line of service or sysrc, which both take a jail in the same way.
func (u Unit) jailed(program string, words ...string) []string {
	if u.Jail != "" {
		return slices.Concat([]string{program, "-j", u.Jail}, words)
	}
	return append([]string{program}, words...)
}

// rcScript is what a script says of itself. One without a variable runs at every boot.
type rcScript struct {
	exists, enabled bool
	variable        string
}

func (r rcD) describe(ctx context.Context, u Unit) (rcScript, error) {
	// Older versions of service(8) split their words again.
	if strings.ContainsAny(u.Name+u.Jail, " \t") {
		return rcScript{}, fmt.Errorf("%q is not a valid service name", u.Name)
	}
	result, err := r.host.Run(ctx, host.Command{Argv: u.jailed("service", u.Name, "rcvar")})
	switch {
	case err != nil, result.Code != 0 && strings.Contains(result.Stdout+result.Stderr, "does not exist in /etc/rc.d"):
		return rcScript{}, err
	case result.Code != 0 && !strings.Contains(strings.ToLower(result.Stdout+result.Stderr), "usage"):
		return rcScript{}, fmt.Errorf("could not inspect %s: %w", u.Name, &host.ExitError{Program: "service", Result: result})
	}
	setting := regexp.MustCompile(`(?m)^(\w+)="(.*)"$`).FindStringSubmatch(result.Stdout)
	if setting == nil {
		return rcScript{exists: true, enabled: true}, nil
	}
	return rcScript{exists: true, variable: setting[1], enabled: slices.Contains([]string{"yes", "true", "on", "1"}, strings.ToLower(setting[2]))}, nil
}

func (r rcD) inspect(ctx context.Context, u Unit) (condition, error) {
	script, err := r.describe(ctx, u)
	if !script.exists {
		return condition{}, err
	}
	c := condition{available: true, enabled: script.enabled, fixed: script.variable == ""}
	if u.Sig != "" {
		c.running, err = psShows(ctx, r.host, u.Sig)
		return c, err
	}
	result, err := r.host.Run(ctx, host.Command{Argv: u.jailed("service", u.Name, "onestatus")})
	c.running = err == nil && result.Code == 0
	return c, err
}

// control puts "one" before a verb, without which a script that is not enabled does nothing.
func (r rcD) control(ctx context.Context, action verb, u Unit) error {
	switch action {
	case verbEnable, verbDisable:
		script, err := r.describe(ctx, u)
		if err != nil {
			return err
		} else if script.variable == "" {
			return fmt.Errorf("could not %s %s: there is no script of that name with a variable in rc.conf", action, u.Name)
		}
		// With -s, a setting in rc.conf.d is changed where it is.
		setting := script.variable + map[verb]string{verbEnable: "=YES", verbDisable: "=NO"}[action]
		return runAll(ctx, r.host, action, u, u.jailed("sysrc", "-s", u.Name, setting))
	case verbForceReload:
		if r.control(ctx, verbReload, u) == nil {
			return nil
		}
		action = verbRestart
	default:
	}
	return runAll(ctx, r.host, action, u, u.jailed("service", u.Name, "one"+string(action)))
}

func (r rcD) list(ctx context.Context) (map[string]string, error) {
	all, err := r.host.Output(ctx, "service", "-l")
	if err != nil {
		return nil, err
	}
	settings := map[string]string{}
	for name := range strings.FieldsSeq(all) {
		if name != strings.ToUpper(name) { // those, such as DAEMON, only mark stages of the boot
			settings[name] = "disabled"
		}
	}
	enabled, err := r.host.Output(ctx, "service", "-e")
	for script := range strings.FieldsSeq(enabled) {
		settings[path.Base(script)] = "enabled"
	}
	return settings, err
}
