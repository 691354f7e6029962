package saltcheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// finder finds and renders the tests of SLS files.
type finder struct {
	job    *engine.Job
	env    string
	folder string // where tests are, beside their states
	all    bool   // take every file of a folder, whatever its name
}

func newFinder(ctx context.Context, job *engine.Job, in environment) (*finder, error) {
	if in.Saltenv != "" {
		job = job.WithOptions("saltenv", in.Saltenv)
	}
	folder, err := job.Call(ctx, "config.get", value.NewArgs("saltcheck_test_location", "saltcheck-tests"))
	return &finder{job: job, env: job.Env(), folder: value.Str(folder)}, err
}

// show calls one of the state.show_ functions, whose faults are a list of messages.
func (f *finder) show(ctx context.Context, function string, args value.Args) (any, error) {
	shown, err := f.job.Execute(ctx, function, args.With("saltenv", f.env))
	if messages, _ := value.Items(shown.Value); err == nil && shown.Code != 0 {
		err = errors.New(strings.Join(value.Strings(messages), "\n"))
	}
	return shown.Value, err
}

func (f *finder) topStates(ctx context.Context) ([]string, error) {
	shown, err := f.show(ctx, "state.show_top", value.Args{})
	top, _ := shown.(*value.Dict)
	states, _ := value.Items(top.Get(f.env))
	if len(states) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("the top file gives this host no states in the environment '%s'", f.env))
	}
	return value.Strings(states), nil
}

// included returns the SLS files that give a state its chunks, in their order, and the name itself.
func (f *finder) included(ctx context.Context, state string) ([]string, error) {
	exists := strings.ContainsAny(state, "*?[")
	for _, suffix := range []string{".sls", "/init.sls"} {
		_, err := f.job.Files.Stat(ctx, f.env, strings.ReplaceAll(state, ".", "/")+suffix)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		exists = exists || err == nil
	}
	if !exists {
		return []string{state}, nil
	}
	shown, err := f.show(ctx, "state.show_low_sls", value.NewArgs(state).With("test", true))
	if err != nil {
		return nil, err
	}
	var names []string
	chunks, _ := value.Items(shown)
	for _, item := range chunks {
		if chunk, _ := item.(*value.Dict); !slices.Contains(names, chunk.Text("__sls__")) {
			names = append(names, chunk.Text("__sls__"))
		}
	}
	return append(names, state), nil
}

// testFiles returns the paths of a state's tests.
func (f *finder) testFiles(ctx context.Context, state string) ([]string, error) {
	names, err := f.included(ctx, state)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, name := range names {
		own := strings.ReplaceAll(name, ".", "/")
		formula, within, _ := strings.Cut(own, "/")
		for _, place := range [][2]string{{own, "init"}, {path.Dir(own), path.Base(own)}, {formula, cmp.Or(within, formula)}} {
			folder := path.Join(place[0], f.folder)
			listing, err := f.job.Files.List(ctx, f.env, folder)
			if err != nil {
				return nil, err
			}
			for _, file := range listing.Files {
				wanted := file == path.Join(folder, place[1]+".tst") || f.all && path.Ext(file) == ".tst"
				if wanted && !slices.Contains(paths, file) {
					paths = append(paths, file)
				}
			}
		}
	}
	return paths, nil
}

// tests returns a state's tests by their names. A name that an earlier file has gets its own file's path after it.
func (f *finder) tests(ctx context.Context, state string) (*value.Dict, error) {
	paths, err := f.testFiles(ctx, state)
	if err != nil {
		return nil, err
	}
	all := value.NewDict()
	for _, path := range paths {
		tests, err := f.render(ctx, path)
		if err != nil {
			return nil, err
		}
		for key, test := range tests.All() {
			name := value.Str(key)
			if all.Has(name) {
				name += " (" + path + ")"
			}
			all.Set(name, test)
		}
	}
	return all, nil
}

func (f *finder) render(ctx context.Context, path string) (*value.Dict, error) {
	text, err := f.job.Files.Read(ctx, f.env, path)
	if err != nil {
		return nil, err
	}
	renderer, err := f.job.Renderer(ctx)
	if err != nil {
		return nil, err
	}
	document, err := renderer.Data(ctx, render.File{Env: f.env, Path: path, Text: text})
	tests, ok := document.Value.(*value.Dict)
	if err == nil && !ok {
		err = source.Errorf(source.Pos{File: path}, "must map each test's name to the test, not be this %s", value.TypeName(document.Value))
	}
	return tests, err
}
