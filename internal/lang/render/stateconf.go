package render

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

var endOfSettings = lazy.Regexp(`#\s*-+\s*end of state config\s*-+`)

// stateconfOptions are the words after `#!stateconf`.
type stateconfOptions struct {
	goal, start, ordered, piped bool
	steps                       []step // the template's, then the data's
}

// stateconfStep renders a file's settings, then the whole file with those as variables.
func (r *Renderer) stateconfStep(ctx context.Context, file File, doc *Document, argline string) error {
	options, err := r.stateconfOptions(argline)
	if err != nil {
		return &source.Error{Pos: source.Pos{File: file.Path, Line: 1}, Err: err}
	}
	if options.piped {
		return r.rewrite(file, doc, options)
	}
	text, err := doc.text(file, "the renderer 'stateconf'")
	if err != nil {
		return err
	}
	if end := endOfSettings().FindStringIndex(text); end != nil {
		head := Document{Value: text[:end[0]], origin: doc.origin}
		if err := r.stateconfPass(ctx, file, &head, stateconfOptions{steps: options.steps}); err != nil {
			return err
		}
	}
	return r.stateconfPass(ctx, file, doc, options)
}

func (r *Renderer) stateconfPass(ctx context.Context, file File, doc *Document, options stateconfOptions) error {
	dir := cmp.Or(file.SLS, ".")
	if strings.Contains(file.SLS, ".") {
		dir = path.Dir(strings.ReplaceAll(file.SLS, ".", "/"))
	}
	vars := value.NewDict("sls_dir", dir)
	vars.Update(file.Vars)
	for id, settings := range r.settings.declared {
		vars.Set(strings.TrimPrefix(id, file.SLS+"::"), settings)
	}
	file.Vars = vars
	for _, step := range options.steps {
		if err := step.run(ctx, file, doc, step.argline); err != nil {
			return err
		}
	}
	return r.rewrite(file, doc, options)
}

func (r *Renderer) stateconfOptions(argline string) (stateconfOptions, error) {
	words, flags := strings.Fields(argline), ""
	for ; len(words) > 0 && strings.HasPrefix(words[0], "-"); words = words[1:] {
		flags += words[0][1:]
	}
	has := func(flag string) bool { return strings.Contains(flags, flag) }
	options := stateconfOptions{goal: !has("G"), start: has("s"), ordered: has("o"), piped: has("p")}
	data, template, paired := strings.Cut(cmp.Or(strings.Join(words, " "), "yaml . jinja"), " . ")
	if !paired || strings.Trim(flags, "Gosp") != "" {
		return options, fmt.Errorf("'stateconf %s' is not of the form 'stateconf [-Gosp] yaml . jinja'", argline)
	}
	for _, part := range []string{template, data} {
		step, err := r.step(part)
		if err != nil {
			return options, err
		}
		options.steps = append(options.steps, step)
	}
	return options, nil
}

// stateSettings holds the arguments of stateconf.set by ID, across the files that one Renderer renders.
type stateSettings struct {
	declared, extended map[string]*value.Dict
}

// collect notes a file's settings. An includer is rendered first, so what it extends is known in time.
func (s *stateSettings) collect(high *value.Dict) {
	if s.declared == nil {
		s.declared, s.extended = map[string]*value.Dict{}, map[string]*value.Dict{}
	}
	for _, state := range statesOf(high.Dict("extend")) {
		state.addSettings(s.extended)
	}
	for _, state := range statesOf(high) {
		state.addSettings(s.declared)
		if settings := s.declared[state.id]; settings != nil {
			settings.Update(s.extended[state.id])
		}
	}
}

func (s declaredState) addSettings(all map[string]*value.Dict) {
	if s.module != "stateconf" {
		return
	}
	all[s.id] = cmp.Or(all[s.id], value.NewDict())
	for _, arg := range mappings(s.args) {
		all[s.id].Update(value.DeepCopy(arg))
	}
}
