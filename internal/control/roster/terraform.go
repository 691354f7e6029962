package roster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/roster/script"
	"github.com/pinch/pinch/internal/control/roster/tfstate"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

func readTerraform(ctx context.Context, from Source) (*Inventory, error) {
	path := from.path("roster_file", ".")
	var state []byte
	var err error
	if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
		path, state, err = currentState(ctx, from.Config, path)
	} else {
		state, err = readState(path)
	}
	if err != nil {
		return nil, err
	}
	hosts, err := tfstate.Hosts(state)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	inventory := &Inventory{Files: []string{path}}
	for _, host := range hosts {
		inventory.Hosts = append(inventory.Hosts, Host{ID: host.ID, Fields: host.Fields, Pos: source.Pos{File: path}})
	}
	return inventory, nil
}

func readState(path string) ([]byte, error) {
	state, err := os.ReadFile(path)
	if err != nil {
		return nil, unreadable(err, "--roster-file")
	}
	return state, nil
}

// currentState returns the state that Terraform would use in a folder, and a file to name in messages.
func currentState(ctx context.Context, c *config.Config, dir string) (path string, state []byte, err error) {
	dataDir := config.Resolve(dir, cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform"))
	if !keepsStateElsewhere(dataDir) {
		path = filepath.Join(dir, "terraform.tfstate")
		if state, err = readState(path); err != nil || !tfstate.Encrypted(state) {
			return path, state, err
		}
	}
	tool, err := terraformCommand(c)
	if err != nil {
		return "", nil, fmt.Errorf("reading the state of %s: %w", dir, err)
	}
	state, err = script.Run(ctx, dir, nil, tool, "state", "pull")
	if err == nil && len(bytes.TrimSpace(state)) == 0 {
		err = fmt.Errorf("the backend of %s has no state yet: apply first", dir)
	}
	return cmp.Or(path, dataDir), state, err
}

// keepsStateElsewhere reports whether `init` has set up a backend, or another workspace is selected.
// A terraform.tfstate that lies in the folder is then out of date.
func keepsStateElsewhere(dataDir string) bool {
	selected, _ := os.ReadFile(filepath.Join(dataDir, "environment")) // missing in the default workspace
	if cmp.Or(os.Getenv("TF_WORKSPACE"), strings.TrimSpace(string(selected)), "default") != "default" {
		return true
	}
	data, err := os.ReadFile(filepath.Join(dataDir, "terraform.tfstate"))
	if err != nil {
		return !errors.Is(err, os.ErrNotExist)
	}
	parsed, err := value.ParseJSON(data)
	settings, _ := parsed.(*value.Dict)
	return err != nil || settings.Get("backend") != nil
}

func terraformCommand(c *config.Config) (string, error) {
	if named := c.Options.Text("terraform_command"); named != "" {
		return named, nil
	}
	for _, name := range []string{"tofu", "terraform"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("that takes tofu or terraform, and neither is in PATH; install one, or set terraform_command")
}
