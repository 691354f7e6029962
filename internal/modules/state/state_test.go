package state_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
	"github.com/pinch/pinch/internal/modules/module"
	"github.com/pinch/pinch/internal/modules/state"
	"github.com/pinch/pinch/internal/modules/test"
)

// controller gives a pillar that counts how often it was compiled.
type controller struct {
	pillar   *value.Dict
	tops     any
	compiled atomic.Int64
}

func (c *controller) Pillar(_ context.Context, request engine.PillarRequest) (*value.Dict, error) {
	pillar := c.pillar.Clone()
	pillar.Update(request.Override)
	pillar.Set("env", request.PillarEnv)
	if c.compiled.Add(1) > 1 {
		pillar.Set("again", true)
	}
	return pillar, nil
}

func (c *controller) Ask(context.Context, string, value.Args) (any, error) {
	if err, ok := c.tops.(error); ok {
		return nil, err
	}
	return c.tops, nil
}

var files = tree.Memory{
	"base": {
		"top.sls":    "base: {'*': [a]}\ndev: {'*': [d]}",
		"a.sls":      "a: test.succeed_with_changes",
		"b.sls":      "b: test.nop",
		"pillar.sls": "{{ pillar.word }}-{{ pillar.env }}-{{ opts.test }}: test.nop",
		"reload.sls": "a: {test.check_pillar: [present: again, reload_pillar: True]}\nb: {test.check_pillar: [present: again]}",
		"broken.sls": "{{ nothing }}",
		"nested.sls": "outer: {module.run: [state.apply: [a]]}",
		"inner.sls":  "outer: {module.run: [state.apply: [reload]]}",
		"probe.sls":  "probe: {module.run: [t.probe: []]}",
		"extend.sls": "include: [a]\nextend: {a: {test: [fail_without_changes]}}",
	},
	"dev": {"d.sls": "d: test.nop"},
}

// newJob returns a job with a lock of its own, in which the function t.probe calls probe.
func newJob(c *controller, probe func(context.Context, *engine.Job), opts ...any) *engine.Job {
	call := func(ctx context.Context, job *engine.Job, _ struct{}) (bool, error) {
		probe(ctx, job)
		return true, nil
	}
	return engine.NewJob(engine.Job{
		Files: files, Controller: c, Grains: value.NewDict(),
		Opts: value.NewDict(append([]any{"id", "h1", "pinch_lock", rand.Text()}, opts...)...),
		Registry: engine.NewRegistry(state.Module(), test.Module(), module.Module(),
			engine.Module{Name: "t", Functions: []engine.Function{engine.Func("probe", call)}}),
	})
}

// call runs a command line, and sums its return up as "CODE: ID=RESULT ..." or "CODE: VALUE".
func call(ctx context.Context, job *engine.Job, words ...string) string {
	result, err := job.Execute(ctx, words[0], yaml.ParseArgs(words[1:], nil))
	if err != nil {
		return err.Error()
	}
	entries, _ := result.Value.(*value.Dict)
	summary := fmt.Sprint(result.Code, ":")
	for _, key := range entries.Keys() {
		if entry := entries.Dict(key); entry.Has("__id__") {
			summary += " " + entry.Text("__id__") + "=" + value.Str(entry.Get("result"))
		}
	}
	if strings.HasSuffix(summary, ":") {
		summary += " " + value.Repr(result.Value)
	}
	return summary
}

func TestCalls(t *testing.T) {
	broken := value.NewDict("_errors", []string{"bad pillar"})
	for _, c := range []struct {
		words  []string
		pillar *value.Dict
		tops   any
		opts   []any
		want   string
	}{
		{words: []string{"state.apply"}, want: "0: a=True d=True$"},
		{words: []string{"state.apply", "whitelist=d"}, want: "0: d=True$"},
		{words: []string{"state.apply", "terse=True"}, want: "0: a=True$"},
		{words: []string{"state.apply", "a"}, pillar: value.NewDict("test", true), want: "0: a=None$"},
		{words: []string{"state.apply", "a", "test=False"}, opts: []any{"test", true}, want: "0: a=True$"},
		{words: []string{"state.apply", "a", "tset=True"}, want: "has no argument 'tset'"},
		{words: []string{"state.test", "pillar", "pillar={word: hi}", "pillarenv=qa"}, want: "0: hi-qa-True=True$"},
		{words: []string{"state.apply", "d", "saltenv=dev"}, opts: []any{"lock_saltenv", true}, want: "1: ['the option lock_saltenv"},
		{words: []string{"state.apply", "a,broken"}, want: `1: ["Rendering SLS 'base:broken' failed: `},
		{words: []string{"state.apply", "a"}, pillar: broken, want: "5: ['Pillar failed to render with the following messages:', 'bad pillar']"},
		{words: []string{"state.apply", "a", "force=True"}, pillar: broken, want: "0: a=True$"},
		{words: []string{"state.apply", "reload"}, want: "2: a=False b=True$"},
		{words: []string{"state.apply", "nested"}, want: "0: outer=True$"},
		{words: []string{"state.apply", "inner"}, want: "2: outer=False$"},
		{words: []string{"state.sls_id", "a", "extend"}, want: "2: a=False$"},
		{words: []string{"state.template_str", "#!yaml\nz: test.nop\ny: test.nop"}, want: "0: y=True z=True$"},
		{words: []string{"state.single", "test.nope", "x"}, want: "did you mean 'test.nop'?"},
		{words: []string{"state.low", "{state: test, fun: fail_with_changes, name: x}"}, want: "2: {'name': 'x', 'changes': {'testing'"},
		{words: []string{"state.show_top"}, tops: value.NewDict("base", []string{"b", "a"}), want: "0: {'base': ['a'], 'dev': ['d']}"},
		{
			words: []string{"state.show_top"}, tops: value.NewDict("base", []string{"b", "a"}), opts: []any{"master_tops", true},
			want: "0: {'base': ['a', 'b'], 'dev': ['d']}",
		},
		{words: []string{"state.apply"}, tops: errors.New("no answer"), opts: []any{"master_tops", true}, want: "1: ['master_tops: no answer']"},
	} {
		job := newJob(&controller{pillar: c.pillar, tops: c.tops}, nil, c.opts...)
		if got := call(t.Context(), job, c.words...) + "$"; !strings.Contains(got, c.want) {
			t.Errorf("%q: got %s, want %s", c.words, got, c.want)
		}
	}
}

func TestHighstateFromWithinPartOfTheTree(t *testing.T) {
	var got string
	job := newJob(&controller{}, func(ctx context.Context, job *engine.Job) {
		chunks, err := state.Highstate(ctx, job)
		got = fmt.Sprint(chunks, err, job.Step.Whole)
	})
	if call(t.Context(), job, "state.apply", "probe"); got != "[test: a test: d] <nil> false" {
		t.Errorf("got %s", got)
	}
}

func TestRunsNeverInterleave(t *testing.T) {
	lock := rand.Text()
	other := func(words ...string) string {
		return call(t.Context(), newJob(&controller{}, nil, "pinch_lock", lock), words...)
	}
	queued := make(chan string, 1)
	holder := newJob(&controller{}, func(context.Context, *engine.Job) {
		go func() { queued <- other("state.apply", "b", "queue=True") }()
		want := "another state run is under way on this host"
		if runtime.GOOS == "linux" {
			want += fmt.Sprintf(": PID %d of user %d, started at", os.Getpid(), os.Geteuid())
		}
		for prefix, words := range map[string][]string{
			"1: ['" + want: {"state.apply", "b"},
			"0: ['" + want: {"state.running"},
			"0: b=True":    {"state.apply", "b", "concurrent=True"},
			"0: {'base'":   {"state.show_top"},
		} {
			if got := other(words...); !strings.HasPrefix(got, prefix) {
				t.Errorf("%q: got %s, want %s", words, got, prefix)
			}
		}
		if len(queued) > 0 {
			t.Error("the queued run did not wait")
		}
	}, "pinch_lock", lock)

	got := []string{call(t.Context(), holder, "state.apply", "probe"), <-queued, other("state.running")}
	if want := "[0: probe=True 0: b=True 0: []]"; fmt.Sprint(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
