// Package render turns SLS files into data and file templates into text, as Salt's renderers do.
package render

import (
	"bytes"
	"cmp"
	"context"
	"strings"
	"unicode/utf8"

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

// Stage is a renderer that needs I/O, such as gpg. It gets the previous stage's
// output (at first, the file's text) and the words after its name in the #! line.
type Stage func(ctx context.Context, file File, input any, argline string) (any, error)

// Renderer renders the files of one job. Making one is cheap.
type Renderer struct {
	Files                tree.Files // may be nil
	Salt                 Functions  // may be nil
	Grains, Pillar, Opts *value.Dict
	Stages               map[string]Stage
	Cache                *Cache // may be nil
	// Python is the renderer py. It may be nil.
	Python func(ctx context.Context, script Script) (any, error)

	settings stateSettings
}

// File is something to render.
type File struct {
	Env      string
	Path     string      // within Env, if it comes from the tree; else a name for messages
	SLS      string      // set for state and pillar files
	Text     []byte      // the content
	Vars     *value.Dict // more template variables, which win over Salt's
	Pipeline string      // for Data, when there is no #! line; default: the option `renderer`, else jinja|yaml
}

func (f File) pos() source.Pos { return source.Pos{File: f.Path} }

// Data runs a file through its renderers. A fault in it is a *source.Error.
func (r *Renderer) Data(ctx context.Context, file File) (Document, error) {
	text := strings.TrimPrefix(string(file.Text), byteOrderMark)
	doc := Document{Value: text, origin: origin{path: file.Path}}
	if strings.TrimSpace(text) == "" {
		doc.Value = value.NewDict()
		return doc, nil
	}
	steps, err := r.pipeline(file, text)
	if err != nil {
		return Document{}, err
	}
	for _, step := range steps {
		if err := step.run(ctx, file, &doc, step.argline); err != nil {
			return Document{}, err
		}
	}
	// Jinja turns every line end into LF; text that came with CRLF gets it back.
	if result, ok := doc.Value.(string); ok && strings.Contains(text, "\r\n") && !strings.Contains(result, "\r\n") {
		doc.Value = strings.ReplaceAll(result, "\n", "\r\n")
	}
	return doc, nil
}

// Text renders a file with one template engine, such as "jinja". A fault in it is a *source.Error.
func (r *Renderer) Text(ctx context.Context, engine string, file File) (string, error) {
	if engine != "jinja" {
		return r.otherText(ctx, engine, file)
	}
	if !utf8.Valid(file.Text) && bytes.IndexByte(file.Text, 0) >= 0 {
		return string(file.Text), nil // a binary file among the templates of a folder
	}
	text, _, err := r.jinja(ctx, file, string(file.Text), file.SLS != "")
	return text, err
}

func (r *Renderer) otherText(ctx context.Context, engine string, file File) (string, error) {
	stage := r.stage(engine)
	if stage == nil {
		return "", source.Errorf(file.pos(), "the template engine '%s' is not supported%s",
			engine, cmp.Or(source.DidYouMean(engine, []string{"jinja"}), "; use jinja"))
	}
	doc := Document{Value: string(file.Text)}
	if err := external(stage)(ctx, file, &doc, ""); err != nil {
		return "", err
	}
	return doc.text(file, "a file's content")
}

const byteOrderMark = "\ufeff"
