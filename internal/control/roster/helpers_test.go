package roster

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

// folder is a Salt folder that is also its own configuration folder and root_dir.
type folder struct {
	t       testing.TB
	dir     string
	log     bytes.Buffer
	facts   map[string]Facts
	learned []string // the hosts whose facts were asked for
}

func newFolder(t testing.TB, archive string) *folder {
	f := &folder{t: t, dir: t.TempDir()}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		f.write(file.Name, string(file.Data))
	}
	return f
}

func (f *folder) check(err error) {
	if f.t.Helper(); err != nil {
		f.t.Fatal(err)
	}
}

func (f *folder) write(name, text string) {
	path := filepath.Join(f.dir, name)
	f.check(os.MkdirAll(filepath.Dir(path), 0o755))
	f.check(os.WriteFile(path, []byte(text), 0o755))
}

func (f *folder) mapping(text string) *value.Dict {
	loaded, err := yaml.Load("{" + text + "}")
	f.check(err)
	return loaded.(*value.Dict)
}

// source takes options as the inside of a YAML mapping.
func (f *folder) source(options string, target Target) Source {
	overrides := f.mapping(options)
	overrides.Update(value.NewDict("config_dir", f.dir, "root_dir", f.dir))
	c, err := config.Load(config.Request{WorkDir: f.dir, Command: "salt-ssh", Overrides: overrides})
	f.check(err)
	return Source{Config: c, Renderer: &render.Renderer{}, Log: slog.New(slog.NewTextHandler(&f.log, nil)), Target: target}
}

func (f *folder) pick(options, kind, expr string) ([]Host, error) {
	f.log.Reset()
	f.learned = nil
	from := f.source(options, Target{Expr: expr, Kind: kind})
	inventory, err := Load(f.t.Context(), from)
	if err != nil {
		return nil, err
	}
	picked, _, err := Picker{Config: from.Config, Log: from.Log, Learn: func(_ context.Context, hosts []Host) (facts []Facts, _ error) {
		for _, host := range hosts {
			f.learned, facts = append(f.learned, host.ID), append(facts, f.facts[host.ID])
		}
		return facts, nil
	}}.Pick(f.t.Context(), inventory, from.Target)
	return picked, err
}

// want checks every field of the hosts that a glob picks.
func (f *folder) want(options, expr, hosts string) {
	f.t.Helper()
	picked, err := f.pick(options, "", expr)
	f.check(err)
	got := value.NewDict()
	for _, host := range picked {
		got.Set(host.ID, host.Fields)
	}
	if want := f.mapping(strings.ReplaceAll(hosts, "DIR", f.dir)); !value.Equal(got, want) {
		f.t.Errorf("%s, %s:\n got %s\nwant %s", options, expr, value.Repr(got), value.Repr(want))
	}
}

func (f *folder) wantIDs(options, kind, expr, ids string) {
	f.t.Helper()
	picked, err := f.pick(options, kind, expr)
	if got := strings.Join(idsOf(picked), " "); got != ids || err != nil {
		f.t.Errorf("%s %s: got %q, %v; want %q", kind, expr, got, err, ids)
	}
}

// wantError also checks that the error does not hold the secret that the tests' files use.
func (f *folder) wantError(options, kind, expr, words string) {
	f.t.Helper()
	_, err := f.pick(options, kind, expr)
	if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "hunter2") {
		f.t.Errorf("%s, %s %s: got %v; want an error with %q", options, kind, expr, err, words)
	}
}

func (f *folder) wantLogged(words string) {
	if f.t.Helper(); !strings.Contains(f.log.String(), words) {
		f.t.Errorf("no %q in the log: %s", words, &f.log)
	}
}
