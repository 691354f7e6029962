package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// Recurse copies a folder of the tree to the host. Each file is handled as by file.managed.
type Recurse struct {
	// Name is the folder's absolute path.
	Name string `arg:"name,required"`
	// Source is a salt:// folder. Of a list, the first that exists is used.
	Source []string `arg:"source,required"`
	Ownership
	// DirMode is the permissions of the folders.
	DirMode *host.Mode `arg:"dir_mode"`
	// FileMode is the permissions of the files, or `keep` for those in the tree.
	FileMode sourceMode `arg:"file_mode"`
	// SymMode is the permissions of any folder that is made just for a symlink.
	SymMode *host.Mode `arg:"sym_mode"`
	Access
	fetch.Templating
	// Replace, when False, leaves the content of existing files alone.
	Replace bool `arg:"replace" default:"true"`
	// Backup, when `minion`, keeps each replaced file under file_backup in the host's cachedir.
	Backup word `arg:"backup"`
	// Clean removes what the source lacks, except what the file states in `require` manage.
	Clean bool `arg:"clean"`
	// IncludePat copies just the relative paths that match a glob, or a regular expression after E@. It may be a list.
	IncludePat patterns `arg:"include_pat"`
	// ExcludePat leaves out the paths that match, even those in include_pat, and spares them from clean.
	ExcludePat patterns `arg:"exclude_pat"`
	// IncludeEmpty also makes the folders that have no files.
	IncludeEmpty bool `arg:"include_empty"`
	// MaxDepth is how many levels of folders to copy: 0 is just the files at the top.
	MaxDepth *int `arg:"maxdepth"`
	// KeepSymlinks copies a symlink as a link, in place of what it leads to.
	KeepSymlinks bool `arg:"keep_symlinks"`
	// ForceSymlinks lets such a link replace a file.
	ForceSymlinks bool `arg:"force_symlinks"`
	// Extra holds any other arguments, which go to file.managed for each file.
	Extra *value.Dict `arg:"**"`
}

// treeItem is a folder, a file (with a source) or a symlink (with a target) that Recurse manages.
type treeItem struct{ relative, source, target string }

// Check implements engine.Checker.
func (s Recurse) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	dir, err := absolute(ctx, job, s.Name)
	if err != nil {
		return engine.Plan{}, err
	}
	if s.Extra.Has("mode") {
		return engine.Plan{}, errors.New("file.recurse has no argument mode; use file_mode and dir_mode")
	}
	if err := refuseModes(s.FileMode.keep, s.FileMode.mode, s.DirMode, s.SymMode); err != nil {
		return engine.Plan{}, err
	}
	if info, _ := inspect(dir, true); info != nil && !info.IsDir() {
		return engine.Plan{}, fmt.Errorf("%s exists and is not a directory", dir)
	}
	c := treeCopy{Recurse: s, dir: filepath.Clean(dir), realDir: host.RealPath(dir)}
	if c.perms, err = s.resolveFor(ctx, job, s.Ownership, s.DirMode); err != nil {
		return engine.Plan{}, err
	}
	if c.managed, err = bind.Fields[Managed](withName(s.Extra, dir)); err != nil {
		return engine.Plan{}, err
	}
	if c.items, err = s.list(ctx, job, job.Env()); err != nil {
		return engine.Plan{}, err
	}
	if s.Clean {
		if c.cleaner, err = newCleaning(ctx, job, c.dir, s.ExcludePat); err != nil {
			return engine.Plan{}, err
		}
		for _, item := range c.items {
			c.cleaner.keep(filepath.Join(c.dir, item.relative), false)
		}
	}
	return c.plan(ctx, job)
}

func withName(args *value.Dict, name string) *value.Dict {
	args = args.Clone()
	args.Set("name", name)
	return args
}

// list returns what to copy: folders, parents first, then symlinks, then files.
func (s Recurse) list(ctx context.Context, job *engine.Job, env string) ([]treeItem, error) {
	env, top, listing, err := s.findSource(ctx, job, env)
	if err != nil {
		return nil, err
	}
	var failure error
	links := map[string]bool{}
	wanted := func(name string) (string, bool) {
		relative := strings.TrimPrefix(name[len(top):], "/")
		for parent := relative; parent != "."; parent = path.Dir(parent) {
			if links[parent] {
				return "", false
			}
		}
		ok, err := s.admits(relative)
		failure = cmp.Or(failure, err)
		return relative, ok
	}
	var items []treeItem
	dirs := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(listing.Symlinks)) {
		if relative, ok := wanted(name); ok && s.KeepSymlinks {
			items, links[relative] = append(items, treeItem{relative: relative, target: listing.Symlinks[name]}), true
		}
	}
	for _, name := range listing.Files {
		if relative, ok := wanted(name); ok {
			items = append(items, treeItem{relative: relative, source: "salt://" + name + "?saltenv=" + env})
			dirs[path.Dir(relative)] = true
		}
	}
	for _, name := range listing.Dirs {
		if relative, ok := wanted(name); ok && s.IncludeEmpty {
			dirs[relative] = true
		}
	}
	var folders []treeItem
	for _, relative := range slices.Sorted(maps.Keys(dirs)) {
		folders = append(folders, treeItem{relative: relative})
	}
	return append(folders, items...), failure
}

func (s Recurse) findSource(ctx context.Context, job *engine.Job, defaultEnv string) (env, top string, listing tree.Listing, err error) {
	for _, source := range s.Source {
		env, top, ok := tree.ParseURL(source, defaultEnv)
		if !ok {
			return "", "", listing, fmt.Errorf("the source %s is not a salt:// URL", fetch.Redact(source))
		}
		top = strings.Trim(path.Clean("/"+top), "/")
		if listing, err = job.Files.List(ctx, env, top); err != nil || len(listing.Files)+len(listing.Dirs)+len(listing.Symlinks) > 0 {
			return env, top, listing, err
		}
		// An empty folder differs from a missing one, which must never make clean remove everything.
		parent, err := job.Files.List(ctx, env, strings.TrimSuffix(path.Dir("/" + top)[1:], "/"))
		if err != nil || slices.Contains(parent.Dirs, top) {
			return env, top, listing, err
		}
	}
	return "", "", listing, fmt.Errorf("the folder %s was not found in the environment '%s'", strings.Join(s.Source, " or "), defaultEnv)
}

func (s Recurse) admits(relative string) (bool, error) {
	if !filepath.IsLocal(relative) && (!host.Windows || relative == "") || s.MaxDepth != nil && strings.Count(relative, "/") > *s.MaxDepth {
		return false, nil
	}
	included, err := s.IncludePat.match(relative)
	excluded, excludeErr := s.ExcludePat.match(relative)
	admitted := (included || len(s.IncludePat) == 0) && !excluded
	if host.Windows && admitted {
		for name := range strings.SplitSeq(relative, "/") {
			err = cmp.Or(err, host.CheckWindowsName(name))
		}
	}
	return admitted, cmp.Or(err, excludeErr)
}
