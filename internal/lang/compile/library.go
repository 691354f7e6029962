package compile

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/tree"
)

// Library finds SLS files by their dotted names, and reads each file once. It is safe for concurrent use.
type Library struct {
	files tree.Files
	reads sync.Map // location to func() ([]byte, error)
	names sync.Map // location to []string
}

type location struct{ env, path string }

// NewLibrary returns a library of the files.
func NewLibrary(files tree.Files) *Library { return &Library{files: files} }

func (l *Library) read(ctx context.Context, at location) ([]byte, error) {
	once, _ := l.reads.LoadOrStore(at, sync.OnceValues(func() ([]byte, error) { return l.files.Read(ctx, at.env, at.path) }))
	return once.(func() ([]byte, error))()
}

// preload reads files together, since each read may be a round trip.
// One file of each formula goes ahead, because it may bring the formula's others along.
func (l *Library) preload(ctx context.Context, locations []location) {
	var ahead, rest []location
	formulas := map[location]bool{}
	for _, at := range locations {
		folder, _, _ := strings.Cut(at.path, "/")
		if formula := (location{at.env, folder}); formulas[formula] {
			rest = append(rest, at)
		} else {
			ahead, formulas[formula] = append(ahead, at), true
		}
	}
	l.readAll(ctx, ahead)
	l.readAll(ctx, rest)
}

func (l *Library) readAll(ctx context.Context, locations []location) {
	slots := make(chan struct{}, 64)
	var reading sync.WaitGroup
	for _, at := range locations {
		slots <- struct{}{}
		reading.Go(func() {
			_, _ = l.read(ctx, at) // whoever needs the file gets the error
			<-slots
		})
	}
	reading.Wait()
}

// Preload fetches the SLS files that are about to be needed.
func (l *Library) Preload(ctx context.Context, env string, names []string) {
	var locations []location
	for _, name := range names {
		if !pyre.HasGlob(name) {
			locations = append(locations, locationsOf(env, name)...)
		}
	}
	l.preload(ctx, locations)
}

func locationsOf(env, sls string) []location {
	stem := strings.Trim(path.Clean("/"+strings.ReplaceAll(sls, ".", "/")), "/")
	return []location{{env, stem + ".sls"}, {env, path.Join(stem, "init.sls")}}
}

// Find returns NAME.sls, or else NAME/init.sls. If there is neither, its error matches fs.ErrNotExist.
func (l *Library) Find(ctx context.Context, env, sls string) (render.File, error) {
	for _, at := range locationsOf(env, sls) {
		if text, err := l.read(ctx, at); !errors.Is(err, fs.ErrNotExist) {
			return render.File{Env: env, Path: at.path, SLS: sls, Text: text}, err
		}
	}
	return render.File{}, fs.ErrNotExist
}

// Names returns the sorted names of the SLS files below a folder, which is "" for the root.
func (l *Library) Names(ctx context.Context, env, dir string) ([]string, error) {
	if known, ok := l.names.Load(location{env, dir}); ok {
		return known.([]string), nil
	}
	listing, err := l.files.List(ctx, env, dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, file := range listing.Files {
		if stem, ok := strings.CutSuffix(file, ".sls"); ok {
			names = append(names, strings.ReplaceAll(strings.TrimSuffix(stem, "/init"), "/", "."))
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	l.names.Store(location{env, dir}, names)
	return names, nil
}

// Glob returns the names that a pattern matches, or else the pattern itself.
func (l *Library) Glob(ctx context.Context, env, pattern string) ([]string, error) {
	if !pyre.HasGlob(pattern) {
		return []string{pattern}, nil
	}
	dir, _ := path.Split(strings.ReplaceAll(literalPrefix(pattern), ".", "/"))
	names, err := l.Names(ctx, env, strings.Trim(dir, "/"))
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !pyre.Fnmatch(pattern, name) })
	if len(names) == 0 {
		return []string{pattern}, err
	}
	return names, nil
}

// literalPrefix returns what comes before a pattern's first wildcard.
func literalPrefix(pattern string) string {
	if i := strings.IndexAny(pattern, "*?["); i >= 0 {
		return pattern[:i]
	}
	return pattern
}

// hasEnv reports whether an environment exists. One named __env__ stands for every name.
func (l *Library) hasEnv(ctx context.Context, env string) (bool, error) {
	if env == "base" {
		return true, nil
	}
	envs, err := l.files.Envs(ctx)
	return slices.Contains(envs, env) || slices.Contains(envs, "__env__"), err
}
