package file

import (
	"context"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

type templateArgs struct {
	// Contents is the template's text.
	Contents string `arg:"contents,required"`
	fetch.Templating
	// SaltEnv is the environment that the template imports from.
	SaltEnv string `arg:"saltenv"`
}

// applyTemplate renders some text as a template.
func applyTemplate(ctx context.Context, job *engine.Job, args templateArgs) (string, error) {
	if args.SaltEnv != "" {
		job = job.WithOptions("saltenv", args.SaltEnv)
		job.Step = nil // whose own environment would win
	}
	rendered, err := args.Render(ctx, job, fetch.Bytes([]byte(args.Contents)), nil)
	if err != nil {
		return "", err
	}
	text, err := rendered.Read(ctx)
	return string(text), err
}
