package file

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
)

// patterns is a list of globs, and of regular expressions that start with E@.
type patterns []func(path string) (bool, error)

// UnmarshalValue implements bind.Unmarshaler.
func (p *patterns) UnmarshalValue(v any) error {
	if !value.Truth(v) {
		return nil
	}
	for _, pattern := range textList(v) {
		expression, isRegex := strings.CutPrefix(pattern, "E@")
		if !isRegex {
			*p = append(*p, func(path string) (bool, error) { return fnmatch(pattern, path), nil })
			continue
		}
		re, err := pyre.Compile(expression, 0)
		if err != nil {
			return err
		}
		*p = append(*p, func(path string) (bool, error) { return search(re, path) })
	}
	return nil
}

// fnmatch minds neither case nor the kind of slash on Windows.
func fnmatch(pattern, path string) bool {
	return pyre.Fnmatch(host.Fold(filepath.ToSlash(pattern)), host.Fold(path))
}

func (p patterns) match(path string) (bool, error) {
	for _, test := range p {
		if matched, err := test(path); matched || err != nil {
			return matched, err
		}
	}
	return false, nil
}

func search(re *pyre.Regexp, text string) (bool, error) {
	match, err := re.Search(text)
	return match != nil, err
}

// walk visits all that is below a folder, parents first, with paths relative to it.
// It follows no symlink but the folder itself, and passes over what vanishes meanwhile.
func walk(dir string, visit func(relative string, entry fs.DirEntry) error) error {
	top := strings.TrimRight(dir, slashes()) + string(filepath.Separator)
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != top {
			var relative string
			if relative, err = filepath.Rel(dir, path); err == nil {
				err = visit(relative, entry)
			}
		}
		if os.IsNotExist(err) {
			return nil
		}
		return err
	})
}

// cleaning decides what `clean: True` removes from a folder.
type cleaning struct {
	dir     string
	exclude patterns
	kept    map[string]bool // by folded relative path; true to keep all that is below it too
}

// newCleaning returns a cleaning that spares what the running state's required file states manage.
func newCleaning(ctx context.Context, job *engine.Job, dir string, exclude patterns) (*cleaning, error) {
	if err := refuseRoot(host.RealPath(dir)); err != nil {
		return nil, err
	}
	c := &cleaning{dir: dir, exclude: exclude, kept: map[string]bool{}}
	for _, target := range requisitesOf(job, "require") {
		for _, chunk := range job.Step.Run {
			if !target.names(chunk) {
				continue
			}
			if err := c.keepManaged(ctx, job, chunk); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

func (c *cleaning) keepManaged(ctx context.Context, job *engine.Job, chunk *compile.Chunk) error {
	path := host.OnSystemDrive(expandHome(ctx, job, chunk.Name))
	if chunk.Module != "file" || chunk.Function != "recurse" {
		c.keep(path, true)
		return nil
	}
	recurse, err := bind.Fields[Recurse](chunk.Args)
	if err != nil {
		return err
	}
	items, err := recurse.list(ctx, job, chunk.Env)
	for _, item := range items {
		c.keep(filepath.Join(path, item.relative), false)
	}
	return err
}

// keep spares a path, and so the folders above it.
func (c *cleaning) keep(path string, withContent bool) {
	relative, err := filepath.Rel(c.dir, path)
	if err != nil || !filepath.IsLocal(relative) {
		return
	}
	for relative = host.Fold(relative); ; relative, withContent = filepath.Dir(relative), false {
		if c.kept[relative] = c.kept[relative] || withContent; relative == "." {
			return
		}
	}
}

// strays returns the relative paths of all that is to go, parents first.
func (c *cleaning) strays() ([]string, error) {
	if c.kept["."] || !isDir(c.dir) {
		return nil, nil
	}
	var found []string
	err := walk(c.dir, func(relative string, entry fs.DirEntry) error {
		if c.kept[host.Fold(relative)] && entry.IsDir() {
			return fs.SkipDir
		}
		excluded, err := c.exclude.match(filepath.ToSlash(relative))
		if excluded {
			c.keep(filepath.Join(c.dir, relative), false)
		}
		found = append(found, relative)
		return err
	})
	return slices.DeleteFunc(found, func(relative string) bool {
		_, kept := c.kept[host.Fold(relative)]
		return kept
	}), err
}

// sweep removes the strays, and returns the full paths of those that are gone, without what was within them.
func (c *cleaning) sweep() (removed []string, err error) {
	strays, err := c.strays()
	if err != nil || len(strays) == 0 {
		return nil, err
	}
	// Through an open folder, so that a symlink swapped in meanwhile cannot lead outside.
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	gone := map[string]bool{}
	for _, relative := range strays {
		if gone[relative] = true; gone[filepath.Dir(relative)] {
			continue
		}
		if err := host.RemoveAllIn(root, relative); err != nil {
			return removed, withPath(root, err)
		}
		removed = append(removed, filepath.Join(c.dir, relative))
	}
	return removed, nil
}

// requisite is one target of a requisite, such as `file: /etc/motd`. A bare ID has the kind "id".
type requisite struct{ kind, name string }

func requisitesOf(job *engine.Job, key string) []requisite {
	if job.Step == nil {
		return nil
	}
	items, _ := value.Items(job.Step.Args.Get(key))
	var all []requisite
	for _, item := range items {
		pair, ok := item.(*value.Dict)
		if !ok {
			all = append(all, requisite{"id", value.Str(item)})
		}
		for kind, name := range pair.All() {
			module, _, _ := strings.Cut(value.Str(kind), ".")
			all = append(all, requisite{module, value.Str(name)})
		}
	}
	return all
}

// names reports whether the requisite stands for a chunk that manages a path.
func (r requisite) names(chunk *compile.Chunk) bool {
	matches := func(text string) bool { return text == r.name || pyre.HasGlob(r.name) && pyre.Fnmatch(r.name, text) }
	switch r.kind {
	case "file":
		return matches(chunk.ID) || matches(chunk.Name)
	case "id":
		return chunk.Module == "file" && matches(chunk.ID)
	}
	return false
}
