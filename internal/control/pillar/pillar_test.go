package pillar_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/control/pillar"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
	"github.com/pinch/pinch/internal/modules"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// newJob returns the job of a host, web1 unless the options say otherwise, whose pillar is main.sls.
func newJob(options string, files map[string]string) *engine.Job {
	opts := value.NewDict("id", "web1")
	given, _ := must(yaml.Load(options)).(*value.Dict)
	opts.Update(given)
	base := map[string]string{}
	if files != nil {
		base["top.sls"] = "base: {'*': [main]}"
		maps.Copy(base, files)
	}
	return engine.NewJob(engine.Job{
		Registry: modules.Registry(), Files: tree.Memory{"base": base}, Opts: opts, Grains: value.NewDict("os", "Debian"), Stages: pillar.Stages(opts),
	})
}

func compile(t *testing.T, job *engine.Job) pillar.Result {
	t.Helper()
	return must(pillar.Compile(t.Context(), job, engine.PillarRequest{}))
}

func expect(t *testing.T, result pillar.Result, want string) {
	t.Helper()
	if got := value.Repr(result.Data); got != want {
		t.Errorf(" got %s\nwant %s\nfaults: %v", got, want, result.Faults)
	}
}

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestOnlyTheOperatorSeesTheSourceOfAFault(t *testing.T) {
	for name, test := range map[string]struct{ file, text, detail string }{
		"jinja":    {"main.sls", "other: hunter2\nport: {{ nope }}\n", "nope"},
		"yaml":     {"main.sls", "other: hunter2\nport: [1\n", "hunter2"},
		"list":     {"main.sls", "- hunter2\n", "must hold a mapping"},
		"include":  {"main.sls", "include: hunter2\n", "must be a list"},
		"indented": {"main.sls", "include:\n- a:\n  key: hunter2\n", "indented below it"},
		"endless":  {"main.sls", "include: [{main: {defaults: {n: {{ n + 1 if n is defined else 0 }} } } }]\n", "more than 1000"},
		"missing":  {"mains.sls", "", "did you mean 'mains'"},
		"top":      {"top.sls", "base: [hunter2]\n", "must be a mapping"},
	} {
		files := map[string]string{test.file: test.text}
		result := compile(t, newJob("", files))
		told := value.Repr(result.Data.Get("_errors"))
		if strings.Contains(told, "hunter2") || !strings.Contains(told, "'main'") && !strings.Contains(told, "'top.sls'") {
			t.Errorf("%s: the host was told %s", name, told)
		}
		if detail := fmt.Sprint(result.Faults); !strings.Contains(detail, test.detail) {
			t.Errorf("%s: the operator was told %s", name, detail)
		}
		if told := compile(t, newJob("pillar_safe_render_error: false", files)).Data.Text("_errors"); !strings.Contains(told, strings.Fields(test.detail)[0]) {
			t.Errorf("%s: without safe errors, the host was told %s", name, told)
		}
	}
}

func TestAFileIsRenderedForEachSetOfDefaults(t *testing.T) {
	expect(t, compile(t, newJob("", map[string]string{
		"main.sls": "include:\n- site: {key: a, defaults: {port: 1}}\n- site: {key: b, defaults: {port: 2}}\n",
		"site.sls": "port: {{ port }}",
	})), "{'a': {'port': 1}, 'b': {'port': 2}}")
}

func TestRosterPillarLiesBetweenTreeAndInline(t *testing.T) {
	job := newJob("pinch_host_pillar: {a: {roster: roster, inline: roster}}", map[string]string{"main.sls": "a: {inline: tree, roster: tree, tree: tree}"})
	result := must(pillar.Compile(t.Context(), job, engine.PillarRequest{Override: value.NewDict("a", value.NewDict("inline", "inline"))}))
	expect(t, result, "{'a': {'inline': 'inline', 'roster': 'roster', 'tree': 'tree'}}")
}

func TestGrainsAreTextAndReadOnDemand(t *testing.T) {
	job := newJob("", map[string]string{"main.sls": "claim: {{ grains['claim'] | json }}\nos: {{ salt['config.get']('os', merge='recurse') }}"})
	job.Grains.Set("claim", "{{ 6 * 7 }}")
	job.Grains.SetLazy("slow", func() any {
		t.Error("a grain that nothing needs was read")
		return nil
	})
	expect(t, compile(t, job), "{'claim': '{{ 6 * 7 }}', 'os': 'Debian'}")
}

func TestMaskedKeys(t *testing.T) {
	result := compile(t, newJob("mask_pillar: ['users:*:password', api, absent]", map[string]string{
		"main.sls": "users: {ann: {password: one, shell: zsh}, bob: {password: 2222}}\napi: {keys: [three], on: true}",
	}))
	if want := []string{"2222", "one", "three"}; !slices.Equal(result.Secrets, want) {
		t.Errorf("got %q", result.Secrets)
	}
}

func TestUnknownStrategyIsRefused(t *testing.T) {
	_, err := pillar.Compile(t.Context(), newJob("pillar_source_merging_strategy: recursive", nil), engine.PillarRequest{})
	if err == nil || !strings.Contains(err.Error(), "recursive") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkCompile(b *testing.B) {
	files := map[string]string{"top.sls": "base: {'*': ['app.*']}"}
	for i := range 100 {
		files[fmt.Sprintf("app/s%d.sls", i)] = fmt.Sprintf("apps:\n  s%d: {os: {{ grains.os }}, ports: [1, 2, 3]}\n", i)
	}
	job := newJob("", files)
	for b.Loop() {
		must(pillar.Compile(b.Context(), job, engine.PillarRequest{}))
	}
}
