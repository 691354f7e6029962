package file

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
)

type nodeArgs struct {
	// Name is a path on the host.
	Name string `arg:"name,required"`
}

func (n nodeArgs) is(ctx context.Context, job *engine.Job, kind fs.FileMode) (bool, error) {
	info, err := inspect(expandHome(ctx, job, n.Name), true)
	return info != nil && info.Mode().Type() == kind, err
}

// isPipe returns whether a path is a named pipe.
func isPipe(ctx context.Context, job *engine.Job, args nodeArgs) (bool, error) {
	return args.is(ctx, job, fs.ModeNamedPipe)
}

// isCharDevice returns whether a path is a character device.
func isCharDevice(ctx context.Context, job *engine.Job, args nodeArgs) (bool, error) {
	return args.is(ctx, job, fs.ModeDevice|fs.ModeCharDevice)
}

// isBlockDevice returns whether a path is a block device.
func isBlockDevice(ctx context.Context, job *engine.Job, args nodeArgs) (bool, error) {
	return args.is(ctx, job, fs.ModeDevice)
}

type chattrArgs struct {
	// Files lists the paths.
	Files []string `arg:"*"`
	// Operator is add or remove.
	Operator string `arg:"operator,required"`
	// Attributes holds chattr's letters, such as `i`.
	Attributes string `arg:"attributes,required"`
	// Flags holds the letters of chattr's options, such as R to recurse.
	Flags string `arg:"flags"`
}

// chattr adds attributes to files, or removes them.
func chattr(ctx context.Context, job *engine.Job, args chattrArgs) (bool, error) {
	sign, ok := map[string]string{"add": "+", "remove": "-"}[args.Operator]
	if !ok {
		return false, fmt.Errorf("operator must be add or remove, not '%s'", args.Operator)
	}
	if args.Attributes == "" || strings.Trim(args.Attributes, chattrLetters) != "" {
		return false, fmt.Errorf("attributes must hold some of the letters %s", chattrLetters)
	}
	argv := []string{"chattr", sign + args.Attributes}
	if args.Flags != "" {
		argv = append(argv, "-"+args.Flags)
	}
	_, err := job.Host.Output(ctx, slices.Concat(argv, []string{"--"}, args.Files)...)
	return err == nil, err
}
