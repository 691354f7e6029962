// Package tree describes the files behind salt:// URLs.
package tree

import (
	"context"
	"io"
	"io/fs"
	"slices"
	"strings"
)

// Files is a set of environments, each a tree of slash-separated relative paths.
// A missing file or environment is an error that matches fs.ErrNotExist.
// Implementations are safe for concurrent use.
type Files interface {
	// Envs returns the environments in their configured order.
	Envs(ctx context.Context) ([]string, error)
	// Stat describes a regular file. It is cheap, and repeating it is free.
	Stat(ctx context.Context, env, path string) (Info, error)
	// Read returns a file's content, which the caller must not change.
	Read(ctx context.Context, env, path string) ([]byte, error)
	// Open streams a file of any size.
	Open(ctx context.Context, env, path string) (io.ReadCloser, error)
	// List returns all that lies below a folder ("" for the root), which need not exist.
	List(ctx context.Context, env, dir string) (Listing, error)
}

// Info describes a file.
type Info struct {
	Size   int64
	Mode   fs.FileMode // the permissions
	SHA256 string      // in hex
}

// Listing holds sorted paths, relative to the root of the environment.
type Listing struct {
	Files    []string // with the links that lead to files
	Dirs     []string
	Symlinks map[string]string // each link's target
}

// States returns the names of the SLS files, sorted.
func (l Listing) States() []string {
	var names []string
	for _, file := range l.Files {
		if name, ok := strings.CutSuffix(file, ".sls"); ok {
			names = append(names, strings.ReplaceAll(strings.TrimSuffix(name, "/init"), "/", "."))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ParseURL splits salt://PATH?saltenv=ENV. The environment defaults to env.
func ParseURL(url, env string) (urlEnv, path string, ok bool) {
	path, ok = strings.CutPrefix(url, "salt://")
	if before, named, found := strings.Cut(path, "?saltenv="); found {
		path, env = before, named
	}
	return env, strings.TrimLeft(path, "/"), ok
}
