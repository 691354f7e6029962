package slsutil

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/pinch/pinch/internal/engine"
)

type pathArgs struct {
	// A path within the state tree.
	Path string `arg:"path,required"`
	// The environment; the current one unless given.
	Env string `arg:"saltenv"`
}

// fileExists reports whether the state tree has a file.
func fileExists(ctx context.Context, job *engine.Job, args pathArgs) (bool, error) {
	_, err := job.Files.Stat(ctx, cmp.Or(args.Env, job.Env()), args.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// dirExists reports whether the state tree has a folder with anything in it.
func dirExists(ctx context.Context, job *engine.Job, args pathArgs) (bool, error) {
	listing, err := job.Files.List(ctx, cmp.Or(args.Env, job.Env()), path.Clean(args.Path))
	return len(listing.Files)+len(listing.Dirs) > 0, err
}

// pathExists reports whether the state tree has a file or a folder.
func pathExists(ctx context.Context, job *engine.Job, args pathArgs) (bool, error) {
	if found, err := fileExists(ctx, job, args); found || err != nil {
		return found, err
	}
	return dirExists(ctx, job, args)
}

type findupArgs struct {
	// The folder of the state tree to start in, such as tpldir.
	Start string `arg:"startpath,required"`
	// A name, or a list of them.
	Names []string `arg:"filenames,required"`
	// The environment; the current one unless given.
	Env string `arg:"saltenv"`
}

// findup returns the path of the nearest file of some name, in a folder of the state tree or those above it.
func findup(ctx context.Context, job *engine.Job, args findupArgs) (string, error) {
	start := path.Clean(args.Start)
	if start != "." {
		if found, err := pathExists(ctx, job, pathArgs{start, args.Env}); !found {
			return "", cmp.Or(err, fmt.Errorf("the state tree has no '%s' to start from", start))
		}
	}
	for dir := start; ; dir = path.Dir(dir) {
		for _, name := range args.Names {
			if found, err := pathExists(ctx, job, pathArgs{path.Join(dir, name), args.Env}); found || err != nil {
				return path.Join(dir, name), err
			}
		}
		if dir == path.Dir(dir) {
			return "", fmt.Errorf("found no %s in '%s' or above it", strings.Join(args.Names, " or "), start)
		}
	}
}
