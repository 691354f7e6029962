// Package extras finds the Python that thin_extra_mods and min_extra_mods name, and lays it out as a tree's own code.
package extras

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/custom"
)

// maxBytes bounds the source, which every host is sent with every job.
const maxBytes = 32 << 20

// locator prints where a module is, without running it.
const locator = `import importlib.util, sys
spec = importlib.util.find_spec(sys.argv[1])
print(list(spec.submodule_search_locations or [spec.origin])[0])`

// Names returns the paths and the Python modules' names that the options list.
func Names(c *config.Config) ([]string, error) {
	settings, err := config.Settings[struct {
		Thin []string `arg:"thin_extra_mods,csv"`
		Min  []string `arg:"min_extra_mods,csv"`
	}](c)
	return append(settings.Thin, settings.Min...), err
}

// Read returns each file's source by its path in a tree. As in Salt, a name that is not found is only logged.
func Read(ctx context.Context, c *config.Config, names []string, log *slog.Logger) (*value.Dict, error) {
	b := bundle{sources: value.NewDict()}
	for _, name := range names {
		place, imported := locate(ctx, c, name)
		if place == "" {
			log.Error(fmt.Sprintf("the extra module '%s' is not a path in %s, nor a module of this machine's python3", name, c.BaseDir))
		} else if err := b.add(place, imported); err != nil {
			return nil, fmt.Errorf("the extra module '%s': %w", name, err)
		}
	}
	return b.sources, nil
}

// locate returns a file or folder, and the slash-separated name by which Python imports it.
func locate(ctx context.Context, c *config.Config, name string) (place, imported string) {
	for _, place := range []string{c.Path(name), c.Path(name + ".py")} {
		if _, err := os.Stat(place); err == nil {
			return place, strings.TrimSuffix(filepath.Base(place), ".py")
		}
	}
	found, err := host.Runner{}.Check(ctx, host.Command{Argv: []string{"python3", "-B", "-c", locator, name}, Dir: c.BaseDir})
	if found = strings.TrimSpace(found); err != nil || !filepath.IsAbs(found) {
		return "", ""
	}
	return found, strings.ReplaceAll(name, ".", "/")
}

type bundle struct {
	sources *value.Dict
	size    int
}

func (b *bundle) add(place, imported string) error {
	for parent := path.Dir(imported); parent != "."; parent = path.Dir(parent) {
		if marker := "_libs/" + parent + "/__init__.py"; !b.sources.Has(marker) {
			b.sources.Set(marker, value.Bytes(""))
		}
	}
	if info, err := os.Stat(place); err != nil || !info.IsDir() {
		if filepath.Ext(place) != ".py" {
			return errors.New("only Python source can be sent to hosts")
		}
		return b.read(place, "_libs/"+imported+".py")
	}
	_, err := os.Stat(filepath.Join(place, "__init__.py"))
	isPackage := err == nil
	return fs.WalkDir(os.DirFS(place), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path.Ext(name) != ".py" {
			return err
		}
		return b.read(filepath.Join(place, name), pathsOf(name, imported, isPackage)...)
	})
}

// pathsOf says where a folder's file belongs. Any library may have a folder named modules, so only an extension's counts.
func pathsOf(name, imported string, isPackage bool) []string {
	var paths []string
	if isPackage {
		paths = append(paths, path.Join("_libs", imported, name))
	}
	folder, _, _ := strings.Cut(name, "/")
	switch {
	case slices.Contains(custom.Folders(), folder):
		return append(paths, name)
	case slices.Contains(custom.Folders(), "_"+folder) && (!isPackage || strings.HasPrefix(imported, "saltext")):
		return append(paths, "_"+name)
	case slices.Contains(custom.Folders(), imported):
		return []string{imported + "/" + name}
	case !isPackage:
		return []string{"_libs/" + name}
	}
	return paths
}

func (b *bundle) read(file string, paths ...string) error {
	source, err := os.ReadFile(file)
	if b.size += len(source) * len(paths); b.size > maxBytes {
		return fmt.Errorf("the extra modules are larger than the limit of %d MiB", maxBytes>>20)
	}
	for _, name := range paths {
		b.sources.Set(name, value.Bytes(source))
	}
	return err
}
