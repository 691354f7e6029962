// Package custom runs a tree's own code: the Python and the programs in _modules, _states and _grains, and `#!py` files.
package custom

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/custom/python"
)

const (
	// ExtraOption tells a host that the controller has extra modules.
	ExtraOption = "pinch_extra_mods"
	// ExtraService answers with the source of each, by its path in a tree.
	ExtraService = "extra_modules"
)

// Loader is one job's engine.Loader. It starts no process until a module is used.
type Loader struct {
	ctx  context.Context // the helper outlives the call that first needs it
	job  *engine.Job
	from tree.Files

	starting sync.Mutex
	helper   *python.Helper

	mutex    sync.Mutex
	envs     []string
	catalogs []catalog // the first to have a module wins
	loaded   map[*file]*module
	loads    int
}

// module is a file that has been loaded.
type module struct {
	*file
	names     []string
	functions map[string][]string // each one's parameters; nil for a program's
	fault     error               // why it is not available
	declined  bool                // by its own choice

	helper *python.Helper // these two are for Python
	key    int

	program string // these two are for a program
	wants   []string
}

// Attach gives a job the custom code of a tree: the extra modules, base's, and that of the job's own environment.
// The job's End, or the end of ctx, ends what it starts.
func Attach(ctx context.Context, job *engine.Job, from tree.Files) (*Loader, error) {
	l := &Loader{ctx: ctx, job: job, from: from, loaded: map[*file]*module{}}
	job.Loader = l
	if value.Truth(job.Opts.Get(ExtraOption)) {
		if err := l.includeExtras(ctx); err != nil {
			return nil, err
		}
	}
	if err := l.Include(ctx, "base"); err != nil {
		return nil, err
	}
	return l, l.Include(ctx, job.Env())
}

func (l *Loader) includeExtras(ctx context.Context) error {
	answer, err := l.job.Controller.Ask(ctx, ExtraService, value.Args{})
	if err != nil {
		return fmt.Errorf("fetching the extra modules: %w", err)
	}
	sources, _ := answer.(*value.Dict)
	extras, err := readExtras(ctx, sources)
	l.catalogs = []catalog{extras}
	return err
}

// Include implements engine.Loader.
func (l *Loader) Include(ctx context.Context, env string) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if slices.Contains(l.envs, env) {
		return nil
	}
	found, err := readCatalog(ctx, l.from, env, Folders())
	if err == nil {
		l.envs, l.catalogs = append(l.envs, env), append([]catalog{found}, l.catalogs...)
	}
	return err
}

// Refresh implements engine.Loader.
func (l *Loader) Refresh() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	clear(l.loaded)
}

// files returns the modules of one kind that pass a test, less those that another of the same name hides.
func (l *Loader) files(k kind, wanted func(*file) bool) []*file {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	var found []*file
	var seen []string
	for _, c := range l.catalogs {
		for _, f := range c.files {
			if f.kind != k || slices.Contains(seen, f.stem) {
				continue
			}
			if seen = append(seen, f.stem); wanted(f) {
				found = append(found, f)
			}
		}
	}
	return found
}

func every(*file) bool { return true }

// loading marks a context as being within the loading of a file.
type loading struct{ *file }

// load returns a file's module. It never waits for another load, since a module may look for others while it loads.
func (l *Loader) load(ctx context.Context, job *engine.Job, f *file) *module {
	if ctx.Value(loading{f}) != nil {
		return &module{file: f, fault: errors.New("it is still loading"), declined: true}
	}
	l.mutex.Lock()
	m, known := l.loaded[f]
	l.loads++
	key := l.loads
	l.mutex.Unlock()
	if known && (m.helper == nil || !m.helper.Ended()) {
		return m
	}
	m = &module{file: f, key: key}
	if ctx = context.WithValue(ctx, loading{f}, true); f.source == nil {
		m.fault = l.loadProgram(ctx, job, m)
	} else {
		m.fault = l.loadPython(ctx, job, m)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !errors.Is(m.fault, python.ErrMissing) { // a later state may install it
		l.loaded[f] = m
	}
	return m
}
