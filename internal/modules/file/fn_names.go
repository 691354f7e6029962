package file

import (
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
)

type pathArgs struct {
	// Path is a path on the host.
	Path string `arg:"path,required"`
}

func (args pathArgs) path(ctx context.Context, job *engine.Job) string {
	return expandHome(ctx, job, args.Path)
}

// basename returns what follows a path's last slash.
func basename(_ context.Context, _ *engine.Job, args pathArgs) (string, error) {
	_, name := filepath.Split(args.Path)
	return name, nil
}

// dirname returns what comes before a path's last slash.
func dirname(_ context.Context, _ *engine.Job, args pathArgs) (string, error) {
	dir, _ := filepath.Split(args.Path)
	drive := len(filepath.VolumeName(dir))
	return dir[:drive] + cmp.Or(strings.TrimRight(dir[drive:], slashes()), dir[drive:]), nil
}

// normpath returns a path without doubled slashes, . and .., going by its text alone.
func normpath(_ context.Context, _ *engine.Job, args pathArgs) (string, error) {
	if host.Windows {
		return filepath.Clean(args.Path), nil
	}
	// POSIX gives exactly two leading slashes a meaning of their own.
	if strings.HasPrefix(args.Path, "//") && !strings.HasPrefix(args.Path, "///") {
		return "/" + path.Clean(args.Path), nil
	}
	return path.Clean(args.Path), nil
}

type joinArgs struct {
	// Parts are the parts of the path.
	Parts []string `arg:"*"`
}

// join joins the parts of a path with slashes. An absolute part drops those before it.
func join(_ context.Context, _ *engine.Job, args joinArgs) (string, error) {
	if len(args.Parts) == 0 {
		return "", errors.New("there is nothing to join")
	}
	if host.Windows {
		return joinWindows(args.Parts), nil
	}
	joined := ""
	for _, part := range args.Parts {
		switch {
		case strings.HasPrefix(part, "/"):
			joined = part
		case joined == "" || strings.HasSuffix(joined, "/"):
			joined += part
		default:
			joined += "/" + part
		}
	}
	return joined, nil
}

// pardir returns "..", the name of a folder's parent.
func pardir(context.Context, *engine.Job, struct{}) (string, error) { return "..", nil }
