package file

import (
	"context"
	"io"
	"os"

	"github.com/pinch/pinch/internal/engine"
)

type seekReadArgs struct {
	pathArgs
	// Size is the most bytes to read.
	Size int64 `arg:"size,required"`
	// Offset is where to start.
	Offset int64 `arg:"offset,required"`
}

// seekRead returns a part of a file, as bytes.
func seekRead(ctx context.Context, job *engine.Job, args seekReadArgs) ([]byte, error) {
	f, err := os.Open(args.path(ctx, job))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.NewSectionReader(f, args.Offset, args.Size))
}
