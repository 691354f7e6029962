package render

import (
	"context"

	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// Script is Python whose function run() gives an SLS file's data, or a template's text.
type Script struct {
	Path, Source string
	// Vars are its global variables, besides salt, grains, pillar and opts.
	Vars *value.Dict
}

// stage returns a renderer that needs I/O, or nil.
func (r *Renderer) stage(name string) Stage {
	if name == "py" && r.Python != nil {
		return r.pythonStage
	}
	return r.Stages[name]
}

func (r *Renderer) pythonStage(ctx context.Context, file File, input any, _ string) (any, error) {
	text, ok := input.(string)
	if !ok {
		return nil, source.Errorf(file.pos(), "the renderer 'py' needs text, but the renderer before it gave a %s", value.TypeName(input))
	}
	vars := value.NewDict("saltenv", file.Env, "__env__", file.Env, "sls", file.SLS, "__sls__", file.SLS, "context", file.Vars.Clone())
	vars.Update(file.Vars)
	return r.Python(ctx, Script{Path: file.Path, Source: text, Vars: vars})
}
