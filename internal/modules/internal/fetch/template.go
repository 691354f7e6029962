package fetch

import (
	"cmp"
	"context"
	"strings"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/value"
)

// Templating holds the arguments that render a source. States embed it.
type Templating struct {
	// Template names the engine that renders the content, such as jinja.
	Template string `arg:"template,off"`
	// Context holds variables for the template. They win over those in defaults.
	Context *value.Dict `arg:"context"`
	// Defaults holds default variables for the template.
	Defaults *value.Dict `arg:"defaults"`
}

// Render returns the rendered file, or the file itself if there is no template or it is not UTF-8.
// The template sees `source`, then vars (in Salt: name, user, group, mode and the state's
// unknown arguments; may be nil), then the defaults and the context, each over those before.
func (t Templating) Render(ctx context.Context, job *engine.Job, file *File, vars *value.Dict) (*File, error) {
	if t.Template == "" {
		return file, nil
	}
	text, err := file.Read(ctx)
	if err != nil || !utf8.Valid(text) {
		return file, err
	}
	renderer, err := job.Renderer(ctx)
	if err != nil {
		return nil, err
	}
	all := value.NewDict()
	if file.given != "" {
		all.Set("source", file.given)
	}
	all.Update(vars)
	given := t.Defaults.Clone()
	given.Update(t.Context)
	if t.Template == "py" { // which would lose its own globals to these
		given = value.NewDict("context", given)
	}
	all.Update(given)
	// A template may change its variables, and the state's arguments are shared.
	output, err := renderer.Text(ctx, t.Template, render.File{
		Env: job.Env(), Path: cmp.Or(file.Path, file.String(), "contents"), Text: text, Vars: value.DeepCopy(all),
	})
	if err != nil {
		return nil, err
	}
	if host.Windows {
		output = CRLF(output)
	}
	rendered := Bytes([]byte(output))
	rendered.given, rendered.Mode = file.given, file.Mode
	return rendered, nil
}

// CRLF gives every line of a text the ending that Windows uses.
func CRLF(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
}
