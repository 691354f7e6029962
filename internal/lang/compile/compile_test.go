package compile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/match"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
)

type files = map[string]string

func compiler(envs tree.Memory, opts *value.Dict) *compile.Compiler {
	renderer := &render.Renderer{Files: envs, Grains: value.NewDict(), Pillar: value.NewDict(), Opts: opts}
	return &compile.Compiler{Library: compile.NewLibrary(envs), Renderer: renderer, Opts: opts}
}

// chunksOf compiles the SLS "main".
func chunksOf(t testing.TB, base files) ([]*compile.Chunk, error) {
	high, err := compiler(tree.Memory{"base": base}, value.NewDict()).Render(t.Context(), compile.Matches{{Env: "base", Names: []string{"main"}}})
	if err != nil {
		return nil, err
	}
	return high.Compile(nil)
}

func mustCompile(t testing.TB, base files) []*compile.Chunk {
	t.Helper()
	chunks, err := chunksOf(t, base)
	if err != nil {
		t.Fatal(err)
	}
	return chunks
}

func TestFaultsNameTheirPlace(t *testing.T) {
	for _, c := range []struct{ main, place, says string }{
		{"a: test.nop\ninclude: [commmon]", "main.sls:2", "did you mean 'common'?"},
		{"include: [common.sls]", "main.sls:1", "without '.sls'"},
		{"include:\n- prod: common", "main.sls:2", "no environment 'prod'"},
		{"include: [..up]", "main.sls:1", "climbs above"},
		{"include: common", "main.sls:1", "must be a list"},
		{"includes: [common]", "main.sls:1", "did you mean 'include'?"},
		{"include: [common]\nshared: test.nop", "common.sls:1", "main.sls:2"},
		{"- a", "main.sls", "renders to a list"},
		{"a: test.nop\n80: test.nop", "main.sls:2", "in quotes"},
		{"a:\n  test.nop:", "main.sls:2", "trailing colon"},
		{"a:\n  test.nop: []\n  test.fail: []", "main.sls:3", "more than one state"},
		{"a:\n  test: []", "main.sls:2", "no function"},
		{"a:\n  test.nop:\n  - mode:644", "main.sls:2", "too many functions"},
		{"a:\n  test.nop:\n  - name x", "main.sls:2", "colon missing"},
		{"a:\n  test.nop:\n  - names: x", "main.sls:3", "must be a list"},
		{"a:\n  test.nop:\n  - watch: [pkg.installed: x]", "main.sls:3", "did you mean 'pkg'?"},
		{"a:\n  test.nop:\n  - require: [[x]]", "main.sls:3", "'MODULE: ID'"},
		{"include: [common]\nextend:\n  shraed:\n    test: []", "main.sls:3", "did you mean 'shared'?"},
		{"include: [common]\na:\n  test.nop:\n  - watch_in: [pkg: shared]", "main.sls:4", "did you mean 'test: shared'?"},
		{"a:\n  test.nop:\n  - require: [test: b]\nb:\n  test.nop:\n  - require: [test: a]", "main.sls:6", "test: b -> test: a -> test: b"},
	} {
		_, err := chunksOf(t, files{"main.sls": c.main, "common.sls": "shared: test.nop"})
		if err == nil || !strings.HasPrefix(err.Error(), c.place) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%q: got %v, want a fault at %s that says %q", c.main, err, c.place, c.says)
		}
	}
}

func TestArgumentsKeepTheirPlace(t *testing.T) {
	chunk := mustCompile(t, files{
		"main.sls":   "include: [common]\nextend:\n  a:\n    file:\n    - mode: 600",
		"common.sls": "\na:\n  file.managed:\n  - user: root\n  - mode: 644",
	})[0]
	for arg, want := range map[string]string{"user": "common.sls:4", "mode": "main.sls:5", "absent": "common.sls:3"} {
		if got := chunk.ArgPos(arg).String(); !strings.HasPrefix(got, want) {
			t.Errorf("%s is at %s, want %s", arg, got, want)
		}
	}
}

func TestExtendLeavesAnchorsAlone(t *testing.T) {
	chunks := mustCompile(t, files{"main.sls": `
a: {test.nop: [require: &shared [c]]}
b: {test.nop: [require: *shared]}
c: test.nop
d: {test.nop: [require_in: [a]]}
`})
	got := value.Repr(value.NewList(chunks[0].Args.Get("require"), chunks[1].Args.Get("require")))
	if want := "[['c', {'test': 'd'}], ['c']]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestGraphFindsFaultsWithoutRunning(t *testing.T) {
	faults := compile.NewGraph(mustCompile(t, files{"main.sls": `
rock: {test.nop: [require: [paper]]}
paper: {test.nop: [watch: [scissors]]}
scissors: {test.nop: [onchanges: [rock]]}
typo: {test.nop: [require: [test: papre]]}
deaf: {test.nop: [listen: [file: rock]]}
early: {test.nop: [prereq: [late]]}
late: test.nop
`}), nil).Faults()
	want := []string{"did you mean 'paper'?", "did you mean 'test: rock'?", "test: scissors -> test: rock -> test: paper -> test: scissors"}
	if !slices.EqualFunc(compile.Messages(faults), want, strings.HasSuffix) {
		t.Errorf("got %v", faults)
	}
}

func TestLongCycleIsAbridged(t *testing.T) {
	faults := compile.NewGraph(mustCompile(t, files{"main.sls": `
{% for i in range(100) %}
s{{ i }}: {test.nop: [require: [s{{ (i + 1) % 100 }}]]}
{% endfor %}`}), nil).Faults()
	if len(faults) != 1 || !strings.Contains(faults.Error(), "test: s9 -> (80 more) -> test: s90") {
		t.Errorf("got %v", faults)
	}
}

func TestTopOptions(t *testing.T) {
	envs := tree.Memory{
		"base": {"top.sls": "base: {'*': [a, subfilter: {h1: [narrow], h2: [other]}]}", "alt.sls": "base: {'*': [alt]}"},
		"dev":  {"top.sls": "dev: {'*': [d], 'h1 and': [malformed]}"},
		"prod": {"top.sls": "prod: {'h*': [p]}"},
	}
	for want, opts := range map[string]*value.Dict{
		"{'base': ['a', 'narrow'], 'dev': ['d'], 'prod': ['p']}": value.NewDict(),
		"{'prod': ['p'], 'dev': ['d']}":                          value.NewDict("env_order", []string{"prod", "gone", "dev"}),
		"{'dev': ['d']}":                                         value.NewDict("saltenv", "dev"),
		"{'prod': ['p']}":                                        value.NewDict("state_top_saltenv", "prod"),
		"{'base': ['alt']}":                                      value.NewDict("state_top", "salt://alt.sls"),
	} {
		var warned bool
		matches, err := compiler(envs, opts).Matches(t.Context(), match.Host{ID: "h1"}, func(error) { warned = true })
		if got := value.Repr(matches.Dict()); err != nil || got != want || warned != strings.Contains(want, "dev") {
			t.Errorf("%s: got %s, %v (warned: %t), want %s", value.Repr(opts), got, err, warned, want)
		}
	}
}

// largeTree has a hundred states to a file, with several kinds of requisite.
func largeTree(states int) files {
	base := files{"main.sls": "include: ['part.*']"}
	for part := range states / 100 {
		base[fmt.Sprintf("part/p%03d.sls", part)] = fmt.Sprintf(`
{%% set part = %d %%}
{%% for i in range(25) %%}
{%% set n = 'app-%%d-%%d' %% (part, i) %%}
{{ n }}:
  pkg.installed:
    - require_in: [test: hub-0]
    {%% if part %%}
    - require: [sls: part.p{{ '%%03d' %% (part - 1) }}]
    {%% endif %%}
  service.running:
    - watch: [file: /etc/{{ n }}/*]
{{ n }}-config:
  file.managed:
    - name: /etc/{{ n }}/main.conf
    - require: [pkg: {{ n }}]
{{ 'hub-%%d' %% (part * 25 + i) }}:
  test.nop:
    - onchanges: [{{ n }}-config]
    - prereq: [service: {{ n }}]
{%% endfor %%}`, part)
	}
	return base
}

func BenchmarkCompile(b *testing.B) {
	for _, states := range []int{1000, 10000} {
		b.Run(fmt.Sprint(states), func(b *testing.B) {
			base := largeTree(states)
			b.ReportAllocs()
			for b.Loop() {
				if graph := compile.NewGraph(mustCompile(b, base), nil); len(graph.Chunks) != states {
					b.Fatalf("got %d chunks", len(graph.Chunks))
				}
			}
		})
	}
}
