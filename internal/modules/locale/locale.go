// Package locale is Salt's locale module: which locales the host has, and which is its default.
package locale

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/sysfile"
	"github.com/pinch/pinch/internal/modules/internal/todo"
)

const (
	wantedLocales    = "/etc/locale.gen"
	supportedLocales = "/usr/share/i18n/SUPPORTED"
)

// Module returns the locale states and functions.
func Module() engine.Module {
	return engine.Module{
		Name:   "locale",
		States: []engine.StateFunction{engine.State[Present]("present"), engine.State[System]("system")},
		Functions: []engine.Function{
			engine.Func("list_avail", listAvail),
			engine.Func("avail", avail),
			engine.Func("gen_locale", genLocale).Refuses("verbose"),
			engine.Func("get_locale", getLocale),
			engine.Func("set_locale", setLocale),
		},
	}
}

type named struct {
	// The locale, such as en_GB.UTF-8.
	Name string `arg:"name|locale,required"`
}

// form is LANGUAGE_TERRITORY.CODESET@MODIFIER CHARMAP.
var form = lazy.Regexp(`^(\w[\w-]*)(?:\.([\w.-]+))?(@[\w-]+)?(?: +([\w.-]+))?$`)

type parts struct{ base, codeset, modifier, charmap string }

func split(name string) (parts, error) {
	m := form().FindStringSubmatch(strings.TrimSpace(name))
	if m == nil {
		return parts{}, fmt.Errorf("%q is not the name of a locale, such as en_GB.UTF-8", name)
	}
	return parts{m[1], m[2], m[3], m[4]}, nil
}

// names reports whether a name is a spelling of this locale: `locale -a` writes UTF-8 as utf8.
func (p parts) names(name string) bool {
	q, err := split(name)
	plain := func(p parts) string { return p.base + "." + strings.ReplaceAll(p.codeset, "-", "") + p.modifier }
	return err == nil && strings.EqualFold(plain(p), plain(q))
}

// Present makes sure that a locale is generated.
type Present struct{ named }

// Check implements engine.Checker.
func (p Present) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	there, err := avail(ctx, job, p.named)
	var list todo.List
	if !there {
		list.Change("The locale "+p.Name, "generated", "locale", p.Name, func(ctx context.Context) error {
			_, err := genLocale(ctx, job, p.named)
			return err
		})
	}
	return list.Plan("The locale %s is already there", p.Name), err
}

// System makes sure that a locale is the host's default.
type System struct{ named }

// Check implements engine.Checker.
func (s System) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	current, err := getLocale(ctx, job, struct{}{})
	var list todo.List
	if current != s.Name {
		list.Change("The default locale", "set to "+s.Name, "locale", s.Name, func(ctx context.Context) error {
			_, err := setLocale(ctx, job, s.named)
			return err
		})
	}
	_, invalid := split(s.Name)
	return list.Plan("The default locale is already %s", s.Name), errors.Join(err, invalid)
}

// listAvail lists the locales that are generated.
func listAvail(ctx context.Context, job *engine.Job, _ struct{}) ([]string, error) {
	out, err := job.Host.Output(ctx, "locale", "-a")
	return strings.Fields(out), err
}

// avail reports whether a locale is generated.
func avail(ctx context.Context, job *engine.Job, n named) (bool, error) {
	wanted, err := split(n.Name)
	if err != nil {
		return false, err
	}
	all, err := listAvail(ctx, job, struct{}{})
	return slices.ContainsFunc(all, wanted.names), err
}

// genLocale generates a locale.
func genLocale(ctx context.Context, job *engine.Job, n named) (bool, error) {
	wanted, err := split(n.Name)
	if err != nil {
		return false, err
	}
	name := strings.Fields(n.Name)[0]
	argv := []string{"localedef", "-i", wanted.base + wanted.modifier, name}
	if _, err := os.Stat(wantedLocales); err == nil {
		if err := enable(job, name, wanted); err != nil {
			return false, err
		}
		argv = []string{"locale-gen"}
	} else if charmap := strings.Replace(strings.ToUpper(cmp.Or(wanted.charmap, wanted.codeset)), "UTF8", "UTF-8", 1); charmap != "" {
		argv = append(argv, "-f", charmap)
	}
	if _, err := job.Host.Output(ctx, argv...); err != nil {
		return false, err
	}
	if there, err := avail(ctx, job, n); err != nil || !there {
		return false, errors.Join(fmt.Errorf("%s did not generate %s", argv[0], name), err)
	}
	return true, nil
}

// enable lists a locale for locale-gen, which also runs when the C library is upgraded.
func enable(job *engine.Job, name string, wanted parts) error {
	supported, err := sysfile.Read(supportedLocales)
	if err != nil {
		return err
	}
	for entry := range strings.Lines(supported) {
		if entry = strings.TrimSpace(entry); wanted.names(entry) {
			_, err := sysfile.Edit(job, wantedLocales, func(text string) string {
				// Arch's file has examples at its top, indented further.
				return sysfile.Put(text, entry, func(line string) bool { return line == entry || line == "#"+entry || line == "# "+entry })
			})
			return err
		}
	}
	return fmt.Errorf("%s is not among the locales in %s", name, supportedLocales)
}

// defaults returns the file that holds the default locale, and the variable for it.
func defaults(job *engine.Job) (file, variable string) {
	switch family := job.Grains.Text("os_family"); {
	case family == "Debian":
		return "/etc/default/locale", "LANG"
	case family == "Suse" && job.Grains.Text("osmajorrelease") == "12":
		return "/etc/sysconfig/language", "RC_LANG"
	}
	return "/etc/locale.conf", "LANG"
}

func variables(file string) (*value.Dict, error) {
	text, err := sysfile.Read(file)
	found := value.NewDict()
	for line := range strings.Lines(text) {
		if name, setting, ok := strings.Cut(strings.TrimSpace(line), "="); ok {
			found.Set(name, strings.Trim(setting, `"'`))
		}
	}
	return found, err
}

// getLocale returns the default locale.
func getLocale(_ context.Context, job *engine.Job, _ struct{}) (string, error) {
	file, variable := defaults(job)
	found, err := variables(file)
	return found.Text(variable), err
}

// setLocale sets the default locale, and keeps the other variables, such as LC_TIME.
func setLocale(ctx context.Context, job *engine.Job, n named) (bool, error) {
	if _, err := split(n.Name); err != nil {
		return false, err
	}
	file, variable := defaults(job)
	if !host.RunsSystemd() || variable != "LANG" {
		_, err := sysfile.Edit(job, file, func(text string) string {
			return sysfile.Put(text, variable+"="+strconv.Quote(n.Name), func(line string) bool { return strings.HasPrefix(line, variable+"=") })
		})
		return err == nil, err
	}
	found, err := variables(file)
	if err != nil {
		return false, err
	}
	argv := []string{"localectl", "set-locale", "LANG=" + n.Name}
	for _, name := range found.Names() {
		if name == "LANGUAGE" || strings.HasPrefix(name, "LC_") && name != "LC_ALL" {
			argv = append(argv, name+"="+found.Text(name))
		}
	}
	_, err = job.Host.Output(ctx, argv...)
	return err == nil, err
}
