// Package jinja runs Jinja 3.1 templates on Python's value semantics.
package jinja

import (
	"context"
	"errors"
	"slices"

	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/jinja/syntax"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// Limits on one rendering, with all that it imports.
const (
	maxCalls   = 500        // nested macro calls, imports and includes
	maxDepth   = 20_000     // nested expressions and statements, across those calls
	maxSteps   = 10_000_000 // passes through loops, and calls
	maxRange   = 100_000    // as in Jinja's sandbox, which Salt uses
	maxCopied  = 8 << 30    // bytes of text and lists made by operators and blocks
	chainShown = 12         // how many of the imports and calls an error lists
)

// Func is a filter or test, whose first argument is the value. It fails through package py.
type Func func(value.Args) any

// Host supplies what lies outside the language.
type Host interface {
	// Load returns the template that another names. A missing one is an error that matches fs.ErrNotExist.
	Load(name string, from *syntax.File) (*syntax.File, error)
	// Decode reads the text of a load_* or import_* tag as "yaml" or "json".
	Decode(format string, text *Output) (any, error)
	// Extension returns a filter or test that adds to or replaces Jinja's, or nil.
	Extension(kind syntax.Kind, name string) Func
	// Extensions returns the names that Extension knows.
	Extensions(kind syntax.Kind) []string
}

// Env is what a template runs in.
type Env struct {
	Host Host
	// Globals are the variables of the template, and of all that it imports. Host.Load may change them:
	// each template sees them as they were when it started.
	Globals        map[string]any
	AllowUndefined bool
}

// Render runs a template. Any error is a *source.Error.
func Render(ctx context.Context, env Env, file *syntax.File) (*Output, error) {
	r := &run{Env: env, ctx: ctx, out: &Output{mapped: true}, frame: frame{site: site{file: file}}}
	if err := py.Try(func() {
		r.checkNeeds(file)
		r.template(file, r.globalScope())
	}); err != nil {
		return nil, r.locate(err)
	}
	return r.out, nil
}

// run is the state of one rendering.
type run struct {
	Env
	frame
	ctx     context.Context
	out     *Output
	callers []frame
	loaded  map[string]*loaded
	depth   int
	steps   int
	copied  int64
}

// site is a place in a template.
type site struct {
	file *syntax.File
	at   syntax.Offset
}

// frame is what a call into a macro, block or template changes.
type frame struct {
	site
	unit       *unit
	autoescape bool
}

// enter starts a call. Nothing is deferred, so that after a fault r still says where it was.
func (r *run) enter(callee frame) {
	if len(r.callers) >= maxCalls {
		py.Raise("macros, imports and includes are nested more than %d deep; does one reach itself without end?", maxCalls)
	}
	r.step()
	r.callers, r.frame = append(r.callers, r.frame), callee
}

func (r *run) leave() {
	last := len(r.callers) - 1
	r.callers, r.frame = r.callers[:last], r.callers[last]
}

func (r *run) descend() {
	if r.depth++; r.depth > maxDepth {
		py.Raise("expressions and tags are nested more than %d deep", maxDepth)
	}
}

func (r *run) step() {
	if r.steps++; r.steps > maxSteps {
		py.Raise("the template is past the limit of %d loop passes and calls", maxSteps)
	}
	select {
	case <-r.ctx.Done():
		py.Check(context.Cause(r.ctx))
	default:
	}
}

// made accounts for a new value, so that a loop of large copies ends too.
func (r *run) made(v any) any {
	const itemSize = 16
	if text, ok := py.AsText(v); ok {
		r.copied += int64(len(text))
	} else if items, ok := value.Items(v); ok {
		r.copied += int64(len(items)) * itemSize
	}
	if r.copied > maxCopied {
		py.Raise("the template has copied more than %d GiB of text and lists; append to a list instead of adding to it", maxCopied>>30)
	}
	return v
}

// placed is an error that already names its place, in a file that the current one led to.
type placed struct{ fault *source.Error }

func (p placed) Error() string { return p.fault.Error() }

// checkPlaced raises err, which keeps its own place if it has one.
func checkPlaced(err error) {
	if fault, ok := errors.AsType[*source.Error](err); ok && fault.Pos.File != "" {
		err = placed{fault}
	}
	py.Check(err)
}

func (r *run) locate(err error) *source.Error {
	fault, callers := r.file.ErrorAt(r.at, err), r.callers
	if p, ok := errors.AsType[placed](err); ok {
		fault, callers = p.fault, append(callers, r.frame)
	}
	for _, caller := range slices.Backward(callers) {
		if pos := caller.file.Position(caller.at); len(fault.Chain) < chainShown && !slices.Contains(fault.Chain, pos) {
			fault.Chain = append(fault.Chain, pos)
		}
	}
	return fault
}
