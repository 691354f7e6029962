package compile

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// firstAutoOrder is where Salt starts to number states, which leaves room for the user's own numbers.
const firstAutoOrder = 10000

// loader renders SLS files into one High.
type loader struct {
	*Compiler
	high      *High
	faults    Errors
	seen      map[include]bool // without positions
	nextOrder int64
	hints     hinter
}

func (c *Compiler) newLoader() *loader {
	return &loader{Compiler: c, high: newHigh(), seen: map[include]bool{}, nextOrder: firstAutoOrder}
}

// Render renders SLS files, with all that they include. Beside the faults, it returns what it could read.
func (c *Compiler) Render(ctx context.Context, matches Matches) (*High, error) {
	var includes []include
	for _, m := range matches {
		for _, name := range m.Names {
			includes = append(includes, include{m.Env, name, m.pos[name]})
		}
	}
	l := c.newLoader()
	l.loadAll(ctx, includes, nil)
	return l.high, l.faults.orNil()
}

// RenderFile is Render for a file that need not be in the tree.
func (c *Compiler) RenderFile(ctx context.Context, file render.File) (*High, error) {
	l := c.newLoader()
	l.loadFile(ctx, file, nil)
	return l.high, l.faults.orNil()
}

func (l *loader) loadAll(ctx context.Context, patterns []include, includer *origin) {
	var includes []include
	var locations []location
	for _, pattern := range patterns {
		names, err := l.Glob(ctx, pattern.env, pattern.name)
		if err != nil {
			l.faults.add(pattern.pos, "%w", err)
			continue
		}
		for _, name := range names {
			if !l.seen[include{env: pattern.env, name: name}] {
				includes = append(includes, include{pattern.env, name, pattern.pos})
				locations = append(locations, locationsOf(pattern.env, name)...)
			}
		}
	}
	l.preload(ctx, locations)
	for _, wanted := range includes {
		l.load(ctx, wanted, includer)
	}
}

func (l *loader) load(ctx context.Context, wanted include, includer *origin) {
	key := include{env: wanted.env, name: wanted.name}
	if l.seen[key] {
		return
	}
	l.seen[key] = true
	switch file, err := l.Find(ctx, wanted.env, wanted.name); {
	case errors.Is(err, fs.ErrNotExist):
		l.reportMissing(ctx, wanted)
	case err != nil:
		l.faults.add(wanted.pos, "reading the SLS '%s': %w", wanted.name, err)
	default:
		l.loadFile(ctx, file, includer)
	}
}

// reportMissing does without its hints if the lists behind them cannot be had.
func (l *loader) reportMissing(ctx context.Context, wanted include) {
	if known, err := l.hasEnv(ctx, wanted.env); err == nil && !known {
		envs, _ := l.files.Envs(ctx)
		l.faults.add(wanted.pos, "there is no environment '%s' to find the SLS '%s' in%s", wanted.env, wanted.name, source.DidYouMean(wanted.env, envs))
		return
	}
	hint := l.hints.didYouMean(wanted.name, func() []string {
		names, _ := l.Names(ctx, wanted.env, "")
		return names
	})
	if strings.HasSuffix(wanted.name, ".sls") {
		hint = "; name it without '.sls'"
	}
	l.faults.add(wanted.pos, "no SLS matches '%s' in the environment '%s'%s", wanted.name, wanted.env, hint)
}

func (l *loader) loadFile(ctx context.Context, file render.File, includer *origin) {
	doc, err := l.Renderer.Data(ctx, file)
	if err != nil {
		l.faults = append(l.faults, &RenderError{file.Env, file.SLS, err})
		return
	}
	p := parser{high: l.high, faults: &l.faults, doc: doc, path: file.Path, origin: &origin{file.SLS, file.Env, includer}}
	before := len(l.high.declarations)
	includes := p.parse()
	own := l.high.declarations[before:]
	l.loadAll(ctx, l.absolute(includes, file.Path), p.origin)
	if auto, set := l.Opts.Lookup("state_auto_order"); !set || value.Truth(auto) {
		l.number(own)
	}
}

// absolute resolves the names that start with dots: one for the file's own folder, and each other for a parent.
func (l *loader) absolute(includes []include, path string) (resolved []include) {
	parts := strings.Split(path, "/")
	for _, wanted := range includes {
		rest := strings.TrimLeft(wanted.name, ".")
		if levels := len(wanted.name) - len(rest); levels > len(parts) {
			l.faults.add(wanted.pos, "the relative include '%s' climbs above the root of the tree", wanted.name)
			continue
		} else if levels > 0 {
			wanted.name = strings.Trim(strings.Join(parts[:len(parts)-levels], ".")+"."+rest, ".")
		}
		resolved = append(resolved, wanted)
	}
	return resolved
}

func (l *loader) number(declarations []*declaration) {
	for _, d := range declarations {
		for _, s := range d.states {
			if !s.has("order") {
				s.entries = append(s.entries, argument("order", l.nextOrder, s.pos))
				l.nextOrder++
			}
		}
	}
}

// RenderError is a fault in the template or the YAML of an SLS.
type RenderError struct {
	Env, SLS string
	Err      error
}

func (e *RenderError) Error() string {
	return "Rendering SLS '" + e.Env + ":" + e.SLS + "' failed: " + e.Err.Error()
}

func (e *RenderError) Unwrap() error { return e.Err }
