package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// renderer replaces a document's value with the next stage's.
type renderer func(ctx context.Context, file File, doc *Document, argline string) error

type step struct {
	run     renderer
	argline string
}

// pipeline returns the renderers that a file's #! line names, or else the default ones.
func (r *Renderer) pipeline(file File, text string) ([]step, error) {
	pipe, pos := cmp.Or(file.Pipeline, r.Opts.Text("renderer"), "jinja|yaml"), file.pos()
	if strings.HasPrefix(text, "#!") && !strings.HasPrefix(text, "#!/") {
		line := text[2:strings.IndexAny(text+"\n", "\r\n")]
		pipe, pos.Line = strings.TrimSpace(line), 1
	}
	if format, ok := strings.CutSuffix(pipe, "_jinja"); ok && !strings.ContainsAny(format, "| ") {
		pipe = "jinja|" + format // the old spelling, as in yaml_jinja
	}
	var steps []step
	for part := range strings.SplitSeq(pipe, "|") {
		step, err := r.step(part)
		if err != nil {
			return nil, &source.Error{Pos: pos, Err: err}
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// step finds the renderer that some words name, followed by its options.
func (r *Renderer) step(words string) (step, error) {
	name, argline, _ := strings.Cut(strings.TrimSpace(words), " ")
	if !r.allows(name) {
		return step{}, fmt.Errorf("the renderer '%s' is ruled out by renderer_whitelist or renderer_blacklist", name)
	}
	run := r.renderer(name)
	if run == nil {
		known := append([]string{"jinja", "yaml", "json", "yamlex", "stateconf"}, slices.Sorted(maps.Keys(r.Stages))...)
		return step{}, fmt.Errorf("the renderer '%s' is not available%s",
			name, cmp.Or(source.DidYouMean(name, known), "; these are: "+strings.Join(known, ", ")))
	}
	return step{run, strings.TrimSpace(argline)}, nil
}

func (r *Renderer) allows(name string) bool {
	allowed, _ := value.Items(r.Opts.Get("renderer_whitelist"))
	denied, _ := value.Items(r.Opts.Get("renderer_blacklist"))
	return (len(allowed) == 0 || value.Contains(allowed, name)) && !value.Contains(denied, name)
}

func (r *Renderer) renderer(name string) renderer {
	switch name {
	case "jinja":
		return r.jinjaStep
	case "stateconf":
		return r.stateconfStep
	case "yaml", "yamlex", "json":
		return func(_ context.Context, file File, doc *Document, _ string) error { return doc.parse(file, name) }
	}
	if stage := r.stage(name); stage != nil {
		return external(stage)
	}
	return nil
}

func (r *Renderer) jinjaStep(ctx context.Context, file File, doc *Document, argline string) error {
	if argline != "" && argline != "-s" {
		return source.Errorf(file.pos(), "the renderer 'jinja' has no option '%s'", argline)
	}
	text, err := doc.text(file, "the renderer 'jinja'")
	if err == nil {
		doc.Value, doc.output, err = r.jinja(ctx, file, text, true)
	}
	return err
}

func external(stage Stage) renderer {
	return func(ctx context.Context, file File, doc *Document, argline string) error {
		result, err := stage(ctx, file, doc.Value, argline)
		if _, placed := errors.AsType[*source.Error](err); err != nil && !placed {
			return &source.Error{Pos: file.pos(), Err: err}
		}
		if _, isText := result.(string); isText && !value.Equal(result, doc.Value) {
			// New text, which may be secret, and whose lines are not the file's.
			doc.origin = origin{path: file.Path, lost: true}
		}
		doc.Value = result
		return err
	}
}
