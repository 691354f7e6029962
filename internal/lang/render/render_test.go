package render_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
)

type functions map[string]func(context.Context, value.Args) (any, error)

func (f functions) Has(_ context.Context, name string) bool { return f[name] != nil }

func (f functions) Names() []string { return slices.Sorted(maps.Keys(f)) }

func (f functions) Call(ctx context.Context, name string, args value.Args) (any, error) {
	return f[name](ctx, args)
}

var errRefused = errors.New("refused")

func newRenderer(files map[string]string) *render.Renderer {
	r := &render.Renderer{Files: tree.Memory{"base": files}, Pillar: value.NewDict("port", 80), Cache: &render.Cache{}}
	r.Salt = functions{
		"test.arg":  func(_ context.Context, args value.Args) (any, error) { return value.Tuple(args.Positional), nil },
		"test.fail": func(context.Context, value.Args) (any, error) { return nil, errRefused },
		"test.again": func(ctx context.Context, _ value.Args) (any, error) {
			return r.Text(ctx, "jinja", sls("{{ salt.test.again() }}"))
		},
	}
	r.Stages = map[string]render.Stage{"twice": func(_ context.Context, _ render.File, input any, argline string) (any, error) {
		return value.NewList(input, input, argline), nil
	}}
	return r
}

func sls(text string) render.File {
	return render.File{Env: "base", Path: "app/init.sls", SLS: "app", Text: []byte(text)}
}

func TestData(t *testing.T) {
	r := newRenderer(map[string]string{
		"app/near.j2": "\ufeff{% set near = 'n' %}\r\n",
		"lib/map.j2":  "{% from './far.j2' import far %}{% set both = far %}",
		"lib/far.j2":  "{% set far = 'f' %}",
	})
	for text, want := range map[string]string{
		" \n":                                "{}",
		"{# nothing #}\n":                    "{}",
		"\ufeff#!yaml\r\na: '{{ b }}'\r\n":   "{'a': '{{ b }}'}",
		"#!/bin/sh\na: {{ 1 }}":              "{'a': 1}",
		"#! jinja | json \n[{{ 1 }}]":        "[1]",
		"#!yaml_jinja\na: {{ pillar.port }}": "{'a': 80}",
		"#!yaml|twice x y\na: 1":             "[{'a': 1}, {'a': 1}, 'x y']",
		"#!jinja\r\n{{ tpldir }}\r\n":        `'#!jinja\r\napp\r\n'`,

		"a: {{ salt.test.arg({'k': 1}.keys(), range(1))|list }}":                                                 "{'a': [['k'], [0]]}",
		"{{ ['test.arg' in salt, 'a.b' in salt, salt.a is defined, salt.get('a.b', 1), salt.test is defined] }}": "[True, False, False, 1, True]",
		"{% from '../lib/map.j2' import both %}{% from './near.j2' import near %}\n- {{ both ~ near }}":          "['fn']",
		"{% from 'lib/map.j2' import both %}{% from './near.j2' import near %}\n- {{ both ~ near }}":             "['fn']",
		"{% set mine = 1 %}- {{ show_full_context().mine }}":                                                     "[1]",
	} {
		doc, err := r.Data(t.Context(), sls(text))
		if got := value.Repr(doc.Value); err != nil || got != want {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestKeyPos(t *testing.T) {
	r := newRenderer(map[string]string{"part.sls": "# part\nincluded: 1\n"})
	doc := must(r.Data(t.Context(), sls(`{% macro m() %}
made: 1
{% endmacro -%}
first: 1
{%- for i in range(2) %}
loop{{ i }}: 1
{{ 'printed' ~ i }}: 1
{%- endfor %}
{% include 'part.sls' %}
{{ m() }}
{# é #}last: 1
`)))
	for key, want := range map[string]string{
		"first": "app/init.sls:4:1", "loop1": "app/init.sls:6:1", "printed1": "app/init.sls:7:1",
		"included": "part.sls:2:1", "made": "app/init.sls:10:1", "last": "app/init.sls:11:8", "absent": "app/init.sls",
	} {
		if got := doc.KeyPos(doc.Value.(*value.Dict), key).String(); got != want {
			t.Errorf("%s is at %s, want %s", key, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	r := newRenderer(map[string]string{
		"app/map.j2": "{% set settings = {} %}\n{% macro port() %}{{ pillar.prot }}{% endmacro %}",
		"app/bad.j2": "\n{% if %}", "app/bad.yaml": "{# c #}\na: 1\na: 2\n", "app/bad.json": "{\n 1}",
	})
	for text, want := range map[string][]string{
		"a: {{ range(2**62, 2**62 + 3) }}":    {"the numbers of a range must be between"},
		"a: {{ pilar }}":                      {"app/init.sls:1:7: 'pilar' is undefined; did you mean 'pillar'?", ">    1 | a: {{ pilar }}"},
		"{{ 1|uper }}":                        {"1:6: there is no filter named 'uper'; did you mean 'upper'?"},
		"{{ salt['test.agr']() }}":            {"the function 'test.agr' is not available; did you mean 'test.arg'?"},
		"{{ salt.tets.arg() }}":               {"the module 'tets' is not available; did you mean 'test'?"},
		"{{ salt.test.arg(nope) }}":           {"'nope' is undefined"},
		"{% if 1 %}\n{% endfor %}":            {"2:4: unexpected 'endfor': the 'if' on line 1 needs its 'endif' first"},
		"{% include 'app/mpa.j2' %}":          {"1:12: salt://app/mpa.j2 was not found", "did you mean 'app/map.j2'?"},
		"{% include '../../etc' %}":           {"was not found"},
		"{% import 'app/bad.j2' as b %}":      {"app/bad.j2:2:7: expected an expression", "reached from app/init.sls:1:11"},
		"{% import_yaml './bad.yaml' as b %}": {"app/bad.yaml:3:1: found conflicting ID 'a'", "reached from app/init.sls:1:16"},
		"{% import_json './bad.json' as b %}": {"app/bad.json:2:2: this is not valid JSON"},
		"#!mako|yaml\na: 1":                   {"app/init.sls:1: the renderer 'mako' is not available"},
		"#!yaml|jinja\na: 1":                  {"the renderer 'jinja' needs text"},
		"#!yaml\na: [\n":                      {"app/init.sls:"},
		"{# c\n#}\na: {{ 'b: c' }}\n":         {"app/init.sls:3:4: ", "3 | a: {{ 'b: c' }}", "which renders as:", "2 | a: b: c"},

		"{% from 'app/map.j2' import setings %}{{ setings }}": {"app/map.j2 does not export 'setings'; did you mean 'settings'?"},
		"{% from 'app/map.j2' import port %}\n{{ port() }}": {
			"app/map.j2:2:29: 'dict object' has no attribute 'prot'; did you mean 'port'?", "reached from app/init.sls:2:4",
		},
	} {
		_, err := r.Data(t.Context(), sls(text))
		if _, placed := errors.AsType[*source.Error](err); !placed || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%q: got %#v", text, err)
		}
		for _, part := range want {
			if !strings.Contains(fmt.Sprint(err), part) {
				t.Errorf("%q: the error lacks %q:\n%v", text, part, err)
			}
		}
	}
	if _, err := r.Data(t.Context(), sls("{{ salt.test.fail() }}")); !errors.Is(err, errRefused) {
		t.Errorf("a function's error is lost in: %v", err)
	}
}

func TestLimits(t *testing.T) {
	r := newRenderer(map[string]string{"self": "{% include 'self' %}", "heir": "{% extends 'heir' %}"})
	grow := func(start, next string, times int) string {
		return fmt.Sprintf("{%% set n = namespace(v=%s) %%}{%% for _ in range(%d) %%}{%% set n.v = %s %%}{%% endfor %%}", start, times, next)
	}
	for text, want := range map[string]string{
		"{% include 'self' %}":                            "500 deep",
		"{% extends 'heir' %}":                            "500 deep",
		"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}": "500 deep",
		"{{ salt.test.again() }}":                         "50 deep",
		"{{ " + strings.Repeat("(", 1000) + "1" + strings.Repeat(")", 1000) + " }}": "300 deep",
		strings.Repeat("{% if 1 %}", 1000):                                          "300 deep",
		"{{ 1" + strings.Repeat("+1", 30_000) + " }}":                               "20000 deep",
		grow("[1]", "[n.v]|map('first')", 30_000) + "{{ n.v|list }}":                "20000 deep",
		grow("[]", "[n.v]", 1000) + "{{ n.v|json }}":                                "500 deep",
		grow("()", "(n.v, n.v)", 99) + "{{ {n.v: 1} }}":                             "unhashable",
		grow("'a' * 999", "[n.v, n.v]", 99) + "{{ n.v }}":                           "64 MiB",
		grow("'a'", "n.v ~ n.v", 99):                                                "64 MiB",
		"{{ 'a' * 10 ** 12 }}":                                                      "64 MiB",
		"{{ '%99999999999s' % 1 }}":                                                 "64 MiB",
		"{{ [1] * 10 ** 12 }}":                                                      "5000000 items",
		"{{ 9 ** (9 ** 9) }}":                                                       "65536 bits",
		"{% set r = range(9999) %}{% for _ in r %}{% for _ in r if false %}{% endfor %}{% endfor %}": "10000000 loop passes",
	} {
		_, err := r.Text(t.Context(), "jinja", sls(text))
		if message := fmt.Sprint(err); !strings.Contains(message, want) || !strings.Contains(message, "app/init.sls") {
			t.Errorf("%.80s: got %.200s; want %s", text, message, want)
		}
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := newRenderer(nil).Data(ctx, sls("{% for _ in 'a' %}{% endfor %}")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestCachedTemplatesShareNoValues(t *testing.T) {
	r := newRenderer(map[string]string{"list": "{% set l = [] %}"})
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			got, err := r.Text(t.Context(), "jinja", sls("{% from 'list' import l %}{% do l.append(1) %}{{ l }}"))
			if got != "[1]" {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
	group.Wait()
}

func BenchmarkStates(b *testing.B) {
	for _, states := range []int{1000, 10_000} {
		file := sls(fmt.Sprintf(`{%% for i in range(%d) %%}
/srv/{{ i }}:
  file.managed:
    - contents: {{ '%%s-%%d' %% (pillar.get('port'), loop.index) }}
{%% endfor %%}`, states))
		b.Run(fmt.Sprint(states), func(b *testing.B) {
			r := newRenderer(nil)
			b.ReportAllocs()
			for b.Loop() {
				must(r.Data(b.Context(), file))
			}
		})
	}
}
