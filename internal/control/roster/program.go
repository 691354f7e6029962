package roster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/roster/script"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// program is the path of a user's own roster: an executable that prints a flat roster as JSON.
type program string

// findPrograms returns the files in roster_dirs and each _roster, by name, with and without their extension.
func findPrograms(c *config.Config) (map[string]string, error) {
	settings, err := config.Settings[struct {
		Dirs []string `arg:"roster_dirs"`
	}](c)
	if err != nil {
		return nil, err
	}
	for _, root := range c.FileRoots.Dirs() {
		settings.Dirs = append(settings.Dirs, filepath.Join(root, "_roster"))
	}
	programs := map[string]string{}
	for _, dir := range settings.Dirs {
		entries, err := os.ReadDir(c.Path(dir))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			if file := entry.Name(); !entry.IsDir() && !isLitter(file) {
				for _, name := range []string{file, strings.TrimSuffix(file, filepath.Ext(file))} {
					programs[name] = cmp.Or(programs[name], filepath.Join(c.Path(dir), file))
				}
			}
		}
	}
	return programs, nil
}

func (p program) read(ctx context.Context, from Source) (*Inventory, error) {
	path := string(p)
	if !script.IsProgram(path) {
		return nil, fmt.Errorf("the roster %s is not a program: it needs a #! line, and `chmod +x`", path)
	}
	env := map[string]string{"PINCH_CONFIG_DIR": from.Config.Dir, "PINCH_ROSTER_FILE": from.rosterFile()}
	output, err := script.Run(ctx, from.Config.BaseDir, env, path, from.Target.Expr, cmp.Or(from.Target.Kind, "glob"))
	if err != nil {
		return nil, err
	}
	entries, err := value.ParseJSON(output)
	if err != nil {
		return nil, fmt.Errorf("in the output of %s: %w", path, err)
	}
	return inventoryOf(path, entries, func(*value.Dict, any) source.Pos { return source.Pos{File: path} })
}
