package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/host"
)

const (
	localUnits   = "/etc/systemd/system"
	runtimeUnits = "/run/systemd/system"
)

type systemd struct {
	host   host.Runner
	booted bool
}

func unitName(name string) string {
	switch path.Ext(name) {
	case ".service", ".socket", ".device", ".mount", ".automount", ".swap", ".target", ".path", ".timer", ".slice", ".scope":
		return name
	}
	return name + ".service"
}

func hasUnitFile(unit string) bool {
	if prefix, _, isInstance := strings.Cut(unit, "@"); isInstance && exists(localUnits+"/"+prefix+"@"+path.Ext(unit)) {
		return true
	}
	return slices.ContainsFunc([]string{localUnits, runtimeUnits, "/usr/local/lib/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system"},
		func(dir string) bool { return exists(dir + "/" + unit) })
}

func (s systemd) run(ctx context.Context, words ...string) (string, error) {
	return s.host.Output(ctx, append([]string{"systemctl"}, words...)...)
}

func (s systemd) properties(ctx context.Context, unit string, flags ...string) (map[string]string, error) {
	out, err := s.run(ctx, slices.Concat([]string{"show"}, flags, []string{"--", unit})...)
	properties := map[string]string{}
	for line := range strings.Lines(out) {
		key, text, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		properties[key] = text
	}
	return properties, err
}

// defersToScript reports whether a service is left to its init script, which works where systemd did not boot the host.
func (s systemd) defersToScript(u Unit) bool { return !s.booted && isScript(u.Name) }

func (s systemd) inspect(ctx context.Context, u Unit) (condition, error) {
	if s.defersToScript(u) {
		return sysV{s.host}.inspect(ctx, u)
	}
	unit := unitName(u.Name)
	if !s.booted || strings.Contains(unit, "@.") {
		// Without a manager to ask, and for a template, there are only the files.
		state, err := s.fileState(ctx, unit)
		c := condition{available: state != "" && state != "not-found"}
		c.setFileState(state)
		return c, err
	}
	shown, err := s.properties(ctx, unit, "--property=Id,LoadState,ActiveState,UnitFileState,NeedDaemonReload,SourcePath")
	if err != nil {
		return condition{}, err
	}
	active, unknown := shown["ActiveState"], shown["LoadState"] == "not-found"
	c := condition{
		running:  active == "active" || active == "reloading" || active == "refreshing",
		changing: active == "activating" || active == "deactivating",
		stale:    shown["NeedDaemonReload"] == "yes" || unknown && (hasUnitFile(unit) || isScript(strings.TrimSuffix(unit, ".service"))),
	}
	c.available = !unknown || c.stale || c.running || c.changing
	state := shown["UnitFileState"]
	if script, found := strings.CutPrefix(shown["SourcePath"], "/etc/"); found && strings.Contains(script, "init.d/") {
		c.enabled = startsAtBoot(path.Base(script))
		return c, nil
	}
	// The manager remembers the state from its last reload, so links made or removed since then are news to it.
	if linked := isWanted(shown["Id"]); c.available && (state == "enabled") != linked {
		state, err = s.fileState(ctx, shown["Id"])
	}
	c.setFileState(state)
	return c, err
}

func isWanted(unit string) bool {
	entries, _ := os.ReadDir(localUnits)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		kind := filepath.Ext(entry.Name())
		return (kind == ".wants" || kind == ".requires") && exists(localUnits+"/"+entry.Name()+"/"+unit)
	})
}

// fileState asks is-enabled, whose exit status only repeats its answer.
func (s systemd) fileState(ctx context.Context, unit string) (string, error) {
	out, err := s.run(ctx, "is-enabled", "--", unit)
	if _, answered := errors.AsType[*host.ExitError](err); answered {
		err = nil
	}
	return strings.TrimSpace(out), err
}

// setFileState counts as enabled all that `systemctl is-enabled` does.
func (c *condition) setFileState(state string) {
	c.fixed = slices.Contains([]string{"static", "indirect", "generated", "transient", "alias", "enabled-runtime"}, state)
	c.enabled = c.fixed || state == "enabled"
}

func (s systemd) control(ctx context.Context, action verb, u Unit) error {
	if s.defersToScript(u) {
		return sysV{s.host}.control(ctx, action, u)
	}
	unit, words := unitName(u.Name), []string{string(action)}
	if u.NoBlock {
		words = append(words, "--no-block")
	}
	if _, err := s.run(ctx, append(words, "--", unit)...); err != nil {
		return fmt.Errorf("could not %s %s: %w%s", action, u.Name, err, s.lastWords(ctx, action, unit))
	}
	return nil
}

// lastWords returns the end of a unit's journal, which has the cause that systemctl only points to.
func (s systemd) lastWords(ctx context.Context, action verb, unit string) string {
	if !s.booted || action == verbEnable || action == verbDisable {
		return ""
	}
	out, err := s.host.Output(ctx, "journalctl", "--quiet", "--no-pager", "--output=cat", "--lines=10", "--since=-2min", "--unit="+unit)
	if err != nil || strings.TrimSpace(out) == "" {
		return ""
	}
	return "\n\nIts journal ends with:\n" + strings.TrimSpace(out)
}

func (s systemd) reloadUnits(ctx context.Context) error {
	_, err := s.run(ctx, "daemon-reload")
	return err
}

// rows runs a listing command, and returns the columns of each unit by the name that Salt gives it.
func (s systemd) rows(ctx context.Context, words ...string) (map[string][]string, error) {
	out, err := s.run(ctx, append(words, "--full", "--plain", "--no-legend", "--no-pager")...)
	rows := map[string][]string{}
	for line := range strings.Lines(out) {
		if columns := strings.Fields(line); len(columns) > 1 {
			rows[strings.TrimSuffix(columns[0], ".service")] = columns[1:]
		}
	}
	return rows, err
}

func (s systemd) list(ctx context.Context) (map[string]string, error) {
	states, err := sysV{s.host}.list(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := s.rows(ctx, "list-unit-files")
	for name, columns := range rows {
		if _, scripted := states[name]; !scripted || columns[0] != "generated" {
			states[name] = columns[0]
		}
	}
	return states, err
}
