// Package ansible reads Ansible's inventories: INI, YAML, scripts and folders of them, with group_vars and host_vars.
package ansible

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/control/roster/script"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// Inventory is what `ansible-inventory --list` would show.
type Inventory struct {
	Hosts []Host
	// Groups lists each group's hosts, with those of its descendants.
	Groups map[string][]string
	// Files are the files and folders that it was read from.
	Files []string
}

// Host is a host with all its variables, those of its groups included.
type Host struct {
	Name string
	Vars *value.Dict
	Pos  source.Pos // where it is first listed
}

const maxFolderDepth = 32

var (
	// ignored matches what Ansible passes over in a folder of inventories.
	ignored = lazy.Regexp(`^\.|^(host_vars|group_vars|vars_plugins)$|(~|\.(pyc|pyo|swp|bak|rpm|md|txt|rst|orig|cfg|retry))$`)
	// yamlStart matches text whose first line, after any comments, cannot be INI.
	yamlStart = lazy.Regexp(`\A(?:[ \t]*(?:#.*)?\n)*[ \t]*(?:---|%YAML|\{|[^\s\[;=#]+:(?:\s|\z))`)
)

// Load reads an inventory. Scripts run in workDir. The error matches fs.ErrNotExist if there is none.
func Load(ctx context.Context, path, workDir string, log *slog.Logger) (*Inventory, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("no inventory: %w; name one with --roster-file", err)
	}
	t := newTree()
	if err := t.readSource(ctx, path, workDir, 0); err != nil {
		return nil, err
	}
	beside := varsFolders{dir: path, log: log}
	if !info.IsDir() {
		beside.dir = filepath.Dir(path)
	}
	inventory, err := t.resolve(beside)
	if err != nil {
		return nil, err
	}
	inventory.Files = []string{path, filepath.Join(beside.dir, "group_vars"), filepath.Join(beside.dir, "host_vars")}
	return inventory, nil
}

func (t *tree) readSource(ctx context.Context, path, workDir string, depth int) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fmt.Errorf("%v", err) // a part is missing, and not the inventory
	case info.IsDir():
		return t.readFolder(ctx, path, workDir, depth)
	case script.IsProgram(path):
		return t.readScript(ctx, path, workDir)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return t.readText(path, source.Text(data))
}

func (t *tree) readFolder(ctx context.Context, dir, workDir string, depth int) error {
	if depth > maxFolderDepth {
		return fmt.Errorf("%s is more than %d folders deep: does a link lead back up?", dir, maxFolderDepth)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !ignored().MatchString(entry.Name()) {
			if err := t.readSource(ctx, filepath.Join(dir, entry.Name()), workDir, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *tree) readText(path, text string) error {
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case IsEncrypted(text):
		return fmt.Errorf("%s is encrypted with Ansible Vault, which Pinch does not read; %s", path, askAnsible)
	case strings.Contains(text, "\x00"):
		return fmt.Errorf("%s is not UTF-8 text; save it as that", path)
	case strings.HasPrefix(text, "#!/"):
		return fmt.Errorf("%s looks like a script, but is not executable: run `chmod +x` on it", path)
	case extension == ".toml":
		return fmt.Errorf("%s: Pinch does not read inventories in TOML; %s", path, askAnsible)
	case slices.Contains(yamlExtensions, extension), extension != ".ini" && yamlStart().MatchString(text):
		return t.readYAML(path, text)
	}
	return t.readINI(path, text)
}

const askAnsible = "name instead a script that runs `ansible-inventory -i FILE --list`"

// IsEncrypted reports whether text is what Ansible Vault writes.
func IsEncrypted(text string) bool { return strings.HasPrefix(text, "$ANSIBLE_VAULT;") }
