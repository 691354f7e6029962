package custom

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
)

// kind is what a module gives. Its folder has this name, after an underscore.
type kind string

const (
	modules kind = "modules"
	states  kind = "states"
	grains  kind = "grains"
	utils   kind = "utils"
	libs    kind = "libs" // the Python libraries among the extra modules
)

// Folders returns the folders of an environment that hold custom code.
func Folders() []string { return []string{"_modules", "_states", "_grains", "_utils"} }

// file is a module as its source shows it, before any of it has run.
type file struct {
	kind      kind
	stem      string // its name, unless __virtual__ gives another
	from      tree.Files
	env, path string
	source    []byte // nil for a program
	library   bool   // it never stands in for a built-in function

	// These are guesses, which spare a job from loading the modules that it does not use.
	names, functions []string
	virtual          bool
}

func (f *file) url() string { return "salt://" + f.path }

// catalog is the code of one environment.
type catalog struct {
	files   []*file
	sources map[string][]byte // every Python file, by its path
}

func readCatalog(ctx context.Context, from tree.Files, env string, folders []string) (catalog, error) {
	c := catalog{sources: map[string][]byte{}}
	for _, folder := range folders {
		listing, err := from.List(ctx, env, folder)
		if err != nil {
			return c, err
		}
		for _, name := range listing.Files {
			if err := c.add(ctx, &file{kind: kind(folder[1:]), from: from, env: env, path: name}); err != nil {
				return c, fmt.Errorf("reading salt://%s: %w", name, err)
			}
		}
	}
	return c, nil
}

func readExtras(ctx context.Context, sources *value.Dict) (catalog, error) {
	files := map[string]string{}
	for path, source := range sources.All() {
		files[value.Str(path)] = value.Raw(source)
	}
	return readCatalog(ctx, tree.Memory{"base": files}, "base", append(Folders(), "_"+string(libs)))
}

func (c *catalog) add(ctx context.Context, f *file) error {
	_, name, _ := strings.Cut(f.path, "/")
	f.stem = strings.TrimSuffix(strings.TrimSuffix(name, path.Ext(name)), "/__init__")
	if f.library = f.kind == libs; f.library {
		f.kind = modules
	}
	isModule := f.kind != utils && moduleName().MatchString(f.stem)
	if path.Ext(name) == ".py" {
		source, err := f.from.Read(ctx, f.env, f.path)
		if err != nil {
			return err
		}
		f.source = append([]byte{}, source...)
		c.sources[f.path] = f.source
	} else if isModule {
		info, err := f.from.Stat(ctx, f.env, f.path)
		if err != nil {
			return err
		}
		isModule = info.Mode&0o100 != 0 && !slices.Contains(leftovers, path.Ext(name))
	}
	if isModule {
		f.guess()
		c.files = append(c.files, f)
	}
	return nil
}

var (
	// leftovers are not programs, even on a file system where every file is executable.
	leftovers = []string{".pyc", ".pyo", ".so", ".md", ".rst", ".txt", ".json", ".yaml", ".yml", ".bak", ".orig", ".rej"}

	moduleName  = lazy.Regexp(`^[a-zA-Z0-9][\w-]*$`)
	definition  = lazy.Regexp(`(?m)^def ([a-zA-Z]\w*)`)
	virtualName = lazy.Regexp(`(?m)^__virtual(name|_aliases)__\b.*|^def __virtual__.*(\n([ \t#\r].*)?)*`)
	quotedName  = lazy.Regexp(`['"](\w+)['"]`)
	naming      = lazy.Regexp(`(?m)(^__virtual|\breturn\b).*`)
)

func (f *file) guess() {
	f.names = []string{f.stem}
	for _, part := range virtualName().FindAll(f.source, -1) {
		f.virtual = true
		for _, line := range naming().FindAll(part, -1) {
			for _, match := range quotedName().FindAllSubmatch(line, -1) {
				f.names = append(f.names, string(match[1]))
			}
		}
	}
	for _, match := range definition().FindAllSubmatch(f.source, -1) {
		f.functions = append(f.functions, string(match[1]))
	}
}

// fullNames returns the functions that the file seems to have, under each name that it may take.
func (f *file) fullNames() (names []string) {
	for _, prefix := range f.names {
		for _, function := range f.functions {
			names = append(names, prefix+"."+function)
		}
	}
	return names
}

// renamed are the built-in modules that Salt keeps in files of other names, such as aptpkg.py.
var renamed = map[kind][]string{
	modules: {"cmd", "group", "ini", "locale", "log", "pkg", "random", "service", "shadow", "sys", "sysctl", "user", "virtualenv"},
	states:  {"ini", "pip", "virtualenv"},
}

// replaces reports whether the file takes the place of a whole built-in module, as one of the same file name does in Salt.
func (f *file) replaces(module string) bool {
	return f.stem == module && !f.library && !slices.Contains(renamed[f.kind], module)
}

// mayGive reports whether a function is to be looked for in the file.
func (f *file) mayGive(name string, builtIn bool) bool {
	module, function, _ := strings.Cut(name, ".")
	return slices.Contains(f.names, module) && (!builtIn || f.overrides(module, function))
}

// overrides reports whether Salt would look in the file before it looks in the built-in module.
func (f *file) overrides(module, function string) bool {
	mentions := f.source == nil || strings.Contains(string(f.source), function)
	return f.replaces(module) || !f.library && mentions && slices.Contains(renamed[f.kind], module) && strings.Contains(f.stem, module)
}
