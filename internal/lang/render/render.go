// Package render turns SLS files into data and file templates into text, as Salt's renderers do.
package render

import (
	"context"
	"errors"

	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
)

// Functions is what templates know as `salt`.
type Functions interface {
	Has(ctx context.Context, name string) bool
	Names() []string
	Call(ctx context.Context, name string, args value.Args) (any, error)
}

// Stage is a renderer that needs I/O, such as gpg or py. It gets the previous stage's
// output (at first, the file's text) and the words after its name in the #! line.
type Stage func(ctx context.Context, file File, input any, argline string) (any, error)

// Renderer renders the files of one job. Making one is cheap.
type Renderer struct {
	Files                tree.Files
	Salt                 Functions
	Grains, Pillar, Opts *value.Dict
	Stages               map[string]Stage
	Cache                *Cache // may be nil
}

// Cache keeps parsed templates by their content. Its zero value is ready, and safe for concurrent use.
type Cache struct{}

// File is something to render.
type File struct {
	Env      string
	Path     string      // within Env, if it comes from the tree; else a name for messages
	SLS      string      // set for state and pillar files
	Text     []byte      // the content
	Vars     *value.Dict // more template variables, which win over Salt's
	Pipeline string      // for Data, when there is no #! line; default: the option `renderer`, else jinja|yaml
}

// Document is rendered data that remembers where it was written.
type Document struct {
	Value any
}

// KeyPos returns where, in the user's own source, a key of a mapping within Value was written.
// Without better knowledge, it names just the file.
func (d Document) KeyPos(*value.Dict, any) source.Pos { return source.Pos{} }

// Data runs a file through its renderers. A fault in it is a *source.Error.
func (r *Renderer) Data(context.Context, File) (Document, error) {
	return Document{}, errors.ErrUnsupported
}

// Text renders a file with one template engine, such as "jinja". A fault in it is a *source.Error.
func (r *Renderer) Text(_ context.Context, engine string, file File) (string, error) {
	return "", errors.ErrUnsupported
}
