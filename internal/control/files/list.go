package files

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/pinch/pinch/internal/lang/tree"
)

// maxListing bounds the entries of a listing.
const maxListing = 500_000

// List implements tree.Files.
func (t *Tree) List(_ context.Context, env, dir string) (tree.Listing, error) {
	return t.list(env, dir, maxListing)
}

func (t *Tree) list(env, dir string, limit int) (tree.Listing, error) {
	w := walker{Tree: t, limit: limit, listing: tree.Listing{Symlinks: map[string]string{}}}
	if dir = path.Clean(dir); !servable(dir) {
		return w.listing, nil
	}
	for _, root := range t.dirs(env) {
		if target, info, ok := t.locate(root, dir); ok && info.IsDir() {
			if err := w.walk(root, dir, []string{target}); err != nil {
				return tree.Listing{}, fmt.Errorf("listing salt://%s: %w", dir, err)
			}
		}
	}
	w.listing.Files, w.listing.Dirs = slices.DeleteFunc(w.listing.Files, t.Ignored.Has), slices.DeleteFunc(w.listing.Dirs, t.Ignored.Has)
	maps.DeleteFunc(w.listing.Symlinks, func(name, _ string) bool { return t.Ignored.Has(name) })
	slices.Sort(w.listing.Files)
	slices.Sort(w.listing.Dirs)
	w.listing.Files, w.listing.Dirs = slices.Compact(w.listing.Files), slices.Compact(w.listing.Dirs)
	return w.listing, nil
}

type walker struct {
	*Tree
	limit   int
	listing tree.Listing
}

// walk lists dir, whose real path is the last of trail. The others are those of the folders above it.
func (w *walker) walk(root, dir string, trail []string) error {
	here := trail[len(trail)-1]
	entries, err := os.ReadDir(here)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if len(w.listing.Files)+len(w.listing.Dirs) >= w.limit {
			return fmt.Errorf("it has more than %d entries", w.limit)
		}
		name, target, kind := path.Join(dir, entry.Name()), filepath.Join(here, entry.Name()), entry.Type()
		if !servable(name) || w.guard.hides(root, target) {
			continue
		}
		if _, shadowed := w.listing.Symlinks[name]; kind == fs.ModeSymlink && !shadowed {
			link, _ := os.Readlink(target) // it was a link a moment ago
			w.listing.Symlinks[name] = filepath.ToSlash(link)
		}
		if kind&(fs.ModeSymlink|fs.ModeIrregular) != 0 { // A junction is irregular.
			followed, info, ok := w.locate(root, name)
			if !ok {
				continue
			}
			target, kind = followed, info.Mode().Type()
		}
		switch {
		case kind.IsRegular():
			w.listing.Files = append(w.listing.Files, name)
		case kind.IsDir() && !slices.Contains(trail, target):
			w.listing.Dirs = append(w.listing.Dirs, name)
			if err := w.walk(root, name, append(trail, target)); err != nil {
				return err
			}
		}
	}
	return nil
}
