// Package apache is Salt's apache module on Debian: which modules, sites and configuration files are enabled.
package apache

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Modules returns the apache functions, and the states for each kind of item.
func Modules() []engine.Module {
	states := []engine.StateFunction{engine.State[Enabled]("enabled"), engine.State[Disabled]("disabled")}
	return []engine.Module{
		{Name: "apache_module", States: states},
		{Name: "apache_site", States: states},
		{Name: "apache_conf", States: states},
		{Name: "apache", Functions: tool.OfferedWith([]string{"apachectl"},
			engine.Func("version", version),
			engine.Func("check_mod_enabled", checkMod),
			engine.Func("check_site_enabled", checkSite),
			engine.Func("check_conf_enabled", checkConf),
			engine.Func("a2enmod", enableMod),
			engine.Func("a2dismod", disableMod),
			engine.Func("a2ensite", enableSite),
			engine.Func("a2dissite", disableSite),
			engine.Func("a2enconf", enableConf),
			engine.Func("a2disconf", disableConf),
		)},
	}
}

// kind is a kind of item, as in a2enKIND.
type kind string

const (
	mod  kind = "mod"
	site kind = "site"
	conf kind = "conf"
)

// Item names a module, a site or a configuration file.
type Item struct {
	// Its name, such as rewrite or 000-default.
	Name string `arg:"name|mod|site|conf,required"`
}

func (k kind) enabled(name string) bool {
	if !strings.HasSuffix(name, ".conf") && !strings.HasSuffix(name, ".load") {
		name += map[kind]string{mod: ".load", site: ".conf", conf: ".conf"}[k]
	}
	dir := "/etc/apache2/" + map[kind]string{mod: "mods", site: "sites", conf: "conf"}[k] + "-enabled/"
	if _, err := os.Lstat(dir + name); err == nil {
		return true
	}
	return k == site && name == "default.conf" && k.enabled("000-default")
}

func (k kind) set(ctx context.Context, job *engine.Job, name string, on bool) error {
	if err := tool.Operands(name); err != nil {
		return err
	}
	// The programs would take these for a pattern, or for several names.
	if name == "" || strings.ContainsAny(name, "*?[{/ \t\n") {
		return fmt.Errorf("%q is not the name of one %s", name, k)
	}
	_, err := job.Host.Output(ctx, map[bool]string{true: "a2en", false: "a2dis"}[on]+string(k), name)
	return err
}

// report changes an item, and answers as Salt does.
func (k kind) report(ctx context.Context, job *engine.Job, name string, on bool) (*value.Dict, error) {
	noun := strings.ToUpper(string(k[:1])) + string(k[1:])
	verb := map[bool]string{true: "Enable", false: "Disable"}[on]
	status := fmt.Sprintf("%s %s %sd", noun, name, strings.ToLower(verb))
	return value.NewDict("Name", "Apache2 "+verb+" "+noun, noun, name, "Status", status), k.set(ctx, job, name, on)
}

func (i Item) plan(job *engine.Job, on bool) engine.Plan {
	k := map[string]kind{"apache_module": mod, "apache_site": site, "apache_conf": conf}[job.Step.Module]
	phrase, changes := "enabled", value.NewDict("old", nil, "new", i.Name)
	if !on {
		phrase, changes = "disabled", value.NewDict("old", i.Name, "new", nil)
	}
	if job.Host.Which("a2en"+string(k)) == "" {
		return engine.Blocked(changes, fmt.Errorf("a2en%s was not found; it comes with Debian's package apache2", k))
	}
	if k.enabled(i.Name) == on {
		return engine.Satisfied("%s is already %s", i.Name, phrase)
	}
	plan := tool.Change(i.Name, phrase, changes, func(ctx context.Context) error { return k.set(ctx, job, i.Name, on) })
	plan.Preview = changes
	return plan
}

// Enabled makes sure that an Apache module, site or configuration file is enabled. It does not reload Apache.
type Enabled struct{ Item }

// Check implements engine.Checker.
func (e Enabled) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	return e.plan(job, true), nil
}

// Disabled makes sure that an Apache module, site or configuration file is disabled. It does not reload Apache.
type Disabled struct{ Item }

// Check implements engine.Checker.
func (d Disabled) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	return d.plan(job, false), nil
}

// version returns Apache's version, such as Apache/2.4.62 (Debian).
func version(ctx context.Context, job *engine.Job, _ struct{}) (string, error) {
	out, err := job.Host.Output(ctx, "apachectl", "-v")
	first, _, _ := strings.Cut(out, "\n")
	return strings.TrimPrefix(first, "Server version: "), err
}

// checkMod reports whether a module is enabled.
func checkMod(_ context.Context, _ *engine.Job, args Item) (bool, error) {
	return mod.enabled(args.Name), nil
}

// enableMod enables a module.
func enableMod(ctx context.Context, job *engine.Job, args Item) (*value.Dict, error) {
	return mod.report(ctx, job, args.Name, true)
}

// disableMod disables a module.
func disableMod(ctx context.Context, job *engine.Job, args Item) (*value.Dict, error) {
	return mod.report(ctx, job, args.Name, false)
}

// checkSite reports whether a site is enabled.
func checkSite(_ context.Context, _ *engine.Job, args Item) (bool, error) {
	return site.enabled(args.Name), nil
}

// enableSite enables a site.
func enableSite(ctx context.Context, job *engine.Job, args Item) (*value.Dict, error) {
	return site.report(ctx, job, args.Name, true)
}

// disableSite disables a site.
func disableSite(ctx context.Context, job *engine.Job, args Item) (*value.Dict, error) {
	return site.report(ctx, job, args.Name, false)
}

// checkConf reports whether a configuration file is enabled.
func checkConf(_ context.Context, _ *engine.Job, args Item) (bool, error) {
	return conf.enabled(args.Name), nil
}

// enableConf enables a configuration file.
func enableConf(ctx context.Context, job *engine.Job, args Item) (*value.Dict, error) {
	return conf.report(ctx, job, args.Name, true)
}

// disableConf disables a configuration file.
func disableConf(ctx context.Context, job *engine.Job, args Item) (*value.Dict, error) {
	return conf.report(ctx, job, args.Name, false)
}
