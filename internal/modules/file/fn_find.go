package file

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// glob is Python's: a wildcard matches no leading dot, and the paths keep the pattern's form.
func glob(pattern string) []string {
	if !pyre.HasGlob(pattern) {
		if _, err := os.Lstat(pattern); err != nil {
			return nil
		}
		return []string{pattern}
	}
	parent, last := filepath.Split(pattern)
	dirs := []string{parent}
	if pyre.HasGlob(parent) {
		dirs = glob(trimSlashes(parent))
		for i := range dirs {
			dirs[i] += string(filepath.Separator)
		}
	}
	var found []string
	for _, dir := range dirs {
		if !pyre.HasGlob(last) {
			if _, err := os.Lstat(dir + last); err == nil {
				found = append(found, dir+last)
			}
			continue
		}
		entries, _ := os.ReadDir(cmp.Or(dir, "."))
		for _, entry := range entries {
			if name := entry.Name(); (name[0] != '.' || last[0] == '.') && fnmatch(last, name) {
				found = append(found, dir+name)
			}
		}
	}
	return found
}

type findArgs struct {
	// Path is the folder to search, or a shell pattern for several.
	Path string `arg:"path,required"`
	// Actions may hold `delete`, which is delete=f, or `print`.
	Actions []string `arg:"*"`
	// Options holds the tests, all of which must pass: name, iname, regex, iregex, type (letters of bcdpfls),
	// owner, group, size ([+-]N[kmgt]), mtime ([-]1w2d3h4m5s), grep, mindepth and maxdepth. It may also hold print
	// (any of path, name, size, type, mode, mtime, user, group and md5), delete (types, or a for all) and test.
	Options *value.Dict `arg:"**"`
}

type findOptions struct {
	MinDepth int    `arg:"mindepth"`
	MaxDepth *int   `arg:"maxdepth"`
	Print    string `arg:"print"`
	Delete   string `arg:"delete"`
	Test     bool   `arg:"test"`
}

// criterion is one of file.find's tests.
type criterion func(path string, info fs.FileInfo) (bool, error)

// find returns the paths below a folder that pass some tests, like the command find, and can delete them.
func find(ctx context.Context, job *engine.Job, args findArgs) ([]any, error) {
	if slices.Contains(args.Actions, "delete") {
		args.Options.Set("delete", "f")
	}
	options, err := bind.Fields[findOptions](args.Options)
	if err != nil {
		return nil, err
	}
	var criteria []criterion
	for _, name := range args.Options.Names() {
		if !slices.Contains([]string{"mindepth", "maxdepth", "print", "test"}, name) {
			test, err := newCriterion(ctx, job, name, args.Options.Text(name))
			if err != nil {
				return nil, fmt.Errorf("the option '%s': %w", name, err)
			}
			criteria = append(criteria, test)
		}
	}
	found := []any{}
	for _, top := range glob(expandHome(ctx, job, args.Path)) {
		paths, err := options.candidates(top)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			result, err := options.visit(ctx, job, path, criteria)
			if err != nil {
				return nil, err
			} else if result != nil {
				found = append(found, result)
			}
		}
	}
	return found, value.Sort(found)
}

func (o findOptions) candidates(top string) (paths []string, err error) {
	if o.MinDepth < 1 {
		paths = append(paths, top)
	}
	if !isDir(top) || o.MaxDepth != nil && *o.MaxDepth < 1 {
		return paths, nil
	}
	err = walk(top, func(relative string, entry fs.DirEntry) error {
		depth := 1 + strings.Count(relative, string(filepath.Separator))
		if depth >= o.MinDepth {
			paths = append(paths, strings.TrimSuffix(top, "/")+"/"+relative)
		}
		if entry.IsDir() && o.MaxDepth != nil && depth >= *o.MaxDepth {
			return fs.SkipDir
		}
		return nil
	})
	return paths, err
}

// visit returns what to list for a path, or nil.
func (o findOptions) visit(ctx context.Context, job *engine.Job, path string, criteria []criterion) (any, error) {
	info, err := describe(path, true)
	if err != nil {
		return nil, nil // it has vanished, perhaps with a folder that was deleted
	}
	for _, test := range criteria {
		if passed, err := test(path, info); !passed {
			return nil, err
		}
	}
	row := value.NewList()
	for _, field := range words(cmp.Or(o.Print, "path")) {
		cell, err := findField(ctx, job, field, path, info)
		if err != nil {
			return nil, err
		}
		row.Append(cell)
	}
	if o.Delete != "" && !o.Test {
		err = removeAll(path)
	}
	if len(row.Items) == 1 {
		return row.Items[0], err
	}
	return row, err
}

func words(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

func findField(ctx context.Context, job *engine.Job, field, path string, info fs.FileInfo) (any, error) {
	switch field {
	case "path":
		return path, nil
	case "name":
		return filepath.Base(path), nil
	case "size":
		return info.Size(), nil
	case "type":
		return fileKinds[info.Mode().Type()].letter, nil
	case "mode":
		return int64(info.Mode().Perm()), nil
	case "mtime":
		return info.ModTime().Unix(), nil
	case "user":
		return ownershipOf(ctx, job, info).User, nil
	case "group":
		return ownershipOf(ctx, job, info).Group, nil
	case "md5":
		if !info.Mode().IsRegular() {
			return "", nil
		}
		hash, err := fetch.HashFile(path, "md5")
		return hash.Sum, err
	}
	return nil, fmt.Errorf("print has no field '%s'", field)
}
