package tree

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// Memory is a Files that maps each environment's paths to their contents.
type Memory map[string]map[string]string

// Envs implements Files.
func (m Memory) Envs(context.Context) ([]string, error) { return slices.Sorted(maps.Keys(m)), nil }

// Read implements Files.
func (m Memory) Read(_ context.Context, env, name string) ([]byte, error) {
	text, ok := m[env][name]
	if !ok {
		return nil, NotFound(env, name)
	}
	return []byte(text), nil
}

// Stat implements Files.
func (m Memory) Stat(ctx context.Context, env, name string) (Info, error) {
	data, err := m.Read(ctx, env, name)
	return Info{Size: int64(len(data)), Mode: 0o644, SHA256: fmt.Sprintf("%x", sha256.Sum256(data))}, err
}

// Open implements Files.
func (m Memory) Open(ctx context.Context, env, name string) (io.ReadCloser, error) {
	data, err := m.Read(ctx, env, name)
	return io.NopCloser(strings.NewReader(string(data))), err
}

// List implements Files.
func (m Memory) List(_ context.Context, env, dir string) (Listing, error) {
	var listing Listing
	for name := range m[env] {
		if dir != "" && !strings.HasPrefix(name, dir+"/") {
			continue
		}
		listing.Files = append(listing.Files, name)
		for parent := path.Dir(name); parent != "." && parent != dir; parent = path.Dir(parent) {
			listing.Dirs = append(listing.Dirs, parent)
		}
	}
	slices.Sort(listing.Files)
	slices.Sort(listing.Dirs)
	listing.Dirs = slices.Compact(listing.Dirs)
	return listing, nil
}

// NotFound returns the error for a file that an environment lacks.
func NotFound(env, path string) error { return notFound{env, path} }

type notFound struct{ env, path string }

func (e notFound) Error() string {
	return fmt.Sprintf("salt://%s was not found in the environment '%s'", e.path, e.env)
}

func (notFound) Is(target error) bool { return target == fs.ErrNotExist }
