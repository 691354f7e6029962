package engine_test

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/value"
)

// The recorded cases cover what Salt does. These cover what they cannot see, and where Pinch differs.
func TestRun(t *testing.T) {
	for name, c := range map[string]struct {
		sls                   string
		results, log, comment string // the comment is the first entry's
		code                  int
	}{
		"a panic fails one state": {
			sls:     "a: {t.act: [does: panic]}\nb: t.act",
			results: "a=False b=True", log: "b", comment: "t.act hit a bug in Pinch, which is worth reporting: out of range", code: 2,
		},
		"stopping ends the run after the running state": {
			sls:     "a: {t.act: [does: stop]}\nb: t.act",
			results: "a=True", code: 2,
		},
		"stopping ends the wait for a retry": {
			sls:     "a: {t.act: [does: stop, retry: {until: False, interval: 3600}]}",
			results: "a=True", code: 2,
		},
		"a refused argument fails, and an empty one passes": {
			sls:     "a: {t.act: [exotic: 1]}\nb: {t.act: [exotic: False]}",
			results: "a=False b=True", log: "b", comment: "'exotic' is not supported", code: 2,
		},
		"a misspelt function gets a hint": {
			sls:     "a: t.atc",
			results: "a=False", comment: "did you mean 't.act'?", code: 2,
		},
		"the engine's arguments reach the job and not the state": {
			sls:     "a: {t.act: [does: report, runas: web, umask: '027', saltenv: dev, harmless: 1, own: 2]}\nb: {t.act: [does: report]}",
			results: "a=True b=True", log: `{'own': 2} as "web" with umask -----w-rwx in dev {} as "" with umask <nil> in base`,
		},
		"a bad umask": {
			sls:     "a: {t.act: [umask: '098']}",
			results: "a=False", comment: "in octal", code: 2,
		},
		"slots quote, nest, pick and append": {
			sls:     `a: {t.act: [name: '__slot__:salt:t.echo("x, y)", k=[1, 2]).args.0 ~ !']}` + "\n" + `b: {t.act: [name: '__slot__:salt:t.echo(k=[1, 2]).kwargs.k']}`,
			results: "a=True b=True", log: "x, y)! [1,2]",
		},
		"a broken slot is never taken as text": {
			sls:     "a: {t.act: [name: '__slot__:salt:t.echo(open']}\nb: {t.act: [name: '__slot__:salt:t.gone()']}",
			results: "a=False b=False", comment: "the slot in the argument 'name'", code: 2,
		},
		"a cycle is shown": {
			sls:     "a: {t.act: [require: [b]]}\nb: {t.act: [require: [c]]}\nc: {t.act: [require: [a]]}\nd: t.act",
			results: "c=False b=False a=False d=True", log: "d", comment: "t: c -> t: a -> t: b -> t: c", code: 2,
		},
		"what a failed prereq withholds blocks its dependents": {
			sls:     "a: {t.act: [does: fail, prereq: [b]]}\nb: t.act\nc: {t.act: [require: [b]]}",
			results: "a=False b=None c=False", code: 2,
		},
		"a prereq does not run for a target that cannot": {
			sls:     "a: {t.act: [prereq: [b]]}\nb: {t.act: [require: [c]]}\nc: {t.act: [does: fail]}",
			results: "c=False b=False a=False", code: 2,
		},
		"a prereq on a skipped state is no cycle": {
			sls:     "c: {t.act: [does: nothing]}\na: {t.act: [prereq: [b]]}\nb: {t.act: [onchanges: [c]]}",
			results: "c=True b=True a=True",
		},
		"onfail_all runs its targets first": {
			sls:     "a: {t.act: [onfail_all: [b]]}\nb: {t.act: [does: fail]}",
			results: "b=False a=True", log: "a", code: 2,
		},
		"an ID with brackets names itself": {
			sls:     "a: {t.act: [require: ['b[1]']]}\nb[1]: t.act",
			results: "b[1]=True a=True", log: "b[1] a",
		},
		"an aggregate takes only what is sure to run, and that nothing watches": {
			sls: `
a: {t.act: [aggregate: True]}
plain: t.act
gated: {t.act: [creates: /]}
waiting: {t.act: [require: [plain]]}
apart: {t.act: [aggregate: False]}
watched: t.act
watcher: {t.act: [onchanges: [watched]]}`,
			results: "a=True plain=True gated=True waiting=True apart=True watched=True watcher=True",
			log:     "a+plain plain waiting apart watched watcher",
		},
		"fire_event": {
			sls:     "a: {t.act: [fire_event: True]}\nb: {t.act: [fire_event: own/tag]}",
			results: "a=True b=True", log: "a event salt/state_result/7/h1/a b event salt/state_result/7/h1/own/tag",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := run(t, newJob("id", "h1", "jid", "7"), c.sls, engine.RunOptions{})
			if got.results() != c.results || got.log != c.log || got.code != c.code {
				t.Errorf("got %q, log %q, code %d\nwant %q, log %q, code %d", got.results(), got.log, got.code, c.results, c.log, c.code)
			}
			if comment := got.entries[0].Text("comment"); !strings.Contains(comment, c.comment) {
				t.Errorf("the comment %q lacks %q", comment, c.comment)
			}
		})
	}
}

func TestParallelStatesHaveTheirOwnValues(t *testing.T) {
	job := newJob()
	chunks := chunksOf(t, "a: {t.act: [names: [x, y, z], does: mutate, parallel: True, data: {}]}")
	if result := job.Run(t.Context(), chunks, engine.RunOptions{}); result.Code != 0 {
		t.Fatal(value.Repr(result.Value))
	}
	if job.Grains.Has("touched") || chunks[0].Args.Dict("data").Has("touched") {
		t.Error("a parallel state changed a value that others see")
	}
}

type observer struct{ events []string }

func (o *observer) StateStarted(chunk *compile.Chunk, number, total int) {
	o.events = append(o.events, fmt.Sprintf("%s %d/%d", chunk.ID, number, total))
}

func (o *observer) StateFinished(key string, entry *value.Dict) {
	o.events = append(o.events, key+" "+entry.Text("__run_num__"))
}

func TestObserverHearsOfSkippedStatesToo(t *testing.T) {
	job, heard := newJob(), &observer{}
	job.Observer = heard
	run(t, job, "a: {t.act: [onfail: [b]]}\nb: t.act", engine.RunOptions{})
	if want := []string{"b 1/2", "t_|-b_|-b_|-act 0", "a 2/2", "t_|-a_|-a_|-act 1"}; !slices.Equal(heard.events, want) {
		t.Errorf("got %q", heard.events)
	}
}

// Whatever the requisites, cycles included: each state is reported once, none acts before what it
// requires has succeeded, and a preview does nothing.
func TestRandomRequisites(t *testing.T) {
	kinds := []string{"require", "watch", "onchanges", "onfail", "require_any", "onfail_all", "prereq", "prereq_in", "require_in"}
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 0))
		const states = 7
		var sls strings.Builder
		for i := range states {
			fmt.Fprintf(&sls, "s%d:\n  t.act:\n  - does: %s\n", i, []string{"change", "change", "nothing", "fail"}[random.IntN(4)])
			for _, kind := range random.Perm(len(kinds))[:random.IntN(3)] {
				fmt.Fprintf(&sls, "  - %s: [s%d]\n", kinds[kind], random.IntN(states))
			}
		}
		if preview := run(t, newJob(), sls.String(), engine.RunOptions{Test: true}); preview.log != "" || len(preview.entries) != states {
			t.Fatalf("seed %d: the preview did %q and reported %q", seed, preview.log, preview.results())
		}
		got := run(t, newJob(), sls.String(), engine.RunOptions{})
		if len(got.entries) != states {
			t.Fatalf("seed %d: got %q", seed, got.results())
		}
		for _, chunk := range chunksOf(t, sls.String()) {
			before, _, _ := strings.Cut(got.results(), chunk.ID+"=")
			required, _ := value.Items(chunk.Args.Get("require"))
			for _, target := range required {
				if dict, ok := target.(*value.Dict); ok {
					target = dict.Get("t")
				}
				if strings.Contains(got.log, chunk.ID) && !strings.Contains(before, value.Str(target)+"=True") {
					t.Fatalf("seed %d: %s acted without %s: %s\n%s", seed, chunk.ID, target, got.results(), &sls)
				}
			}
		}
	}
}

// chain has each state require the next, and all but the last quarter require that quarter too.
func chain(states int) []*compile.Chunk {
	chunks := make([]*compile.Chunk, states)
	for i := range chunks {
		id, sls, requires := fmt.Sprint("s", i), "last", value.NewList()
		if i < states-1 {
			requires.Append(fmt.Sprint("s", i+1))
		}
		if i < states*3/4 {
			sls = "first"
			requires.Append(value.NewDict("sls", "last"))
		}
		args := value.NewDict("name", id, "does", "nothing", "require", requires)
		chunks[i] = &compile.Chunk{Module: "t", Function: "act", ID: id, Name: id, SLS: sls, Args: args}
	}
	return chunks
}

func TestLongChainNeedsLittleStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(256 << 10))
	const states = 20000
	result := newJob().Run(t.Context(), chain(states), engine.RunOptions{})
	if last := result.Value.(*value.Dict).Dict("t_|-s0_|-s0_|-act"); result.Code != 0 || last.Get("__run_num__") != int64(states-1) {
		t.Errorf("got the code %d, and %s", result.Code, value.Repr(last))
	}
}

func BenchmarkRun(b *testing.B) {
	for _, states := range []int{1000, 10000} {
		b.Run(fmt.Sprint(states), func(b *testing.B) {
			job, chunks := newJob(), chain(states)
			b.ReportAllocs()
			for b.Loop() {
				if result := job.Run(b.Context(), chunks, engine.RunOptions{}); result.Code != 0 {
					b.Fatal("the run failed")
				}
			}
		})
	}
}
