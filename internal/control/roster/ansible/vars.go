package ansible

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// varsFolders is the folder that holds group_vars and host_vars.
type varsFolders struct {
	dir string
	log *slog.Logger
}

// read returns the variables of each wanted name. Only the first of NAME, NAME.yml, NAME.yaml and NAME.json counts.
func (v varsFolders) read(folder string, wanted func(name string) bool) (map[string]*value.Dict, error) {
	dir := filepath.Join(v.dir, folder)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	byName := map[string]*value.Dict{}
	for _, extension := range append([]string{""}, yamlExtensions...) {
		for _, entry := range entries {
			if name, ok := strings.CutSuffix(entry.Name(), extension); ok && wanted(name) && byName[name] == nil {
				byName[name] = value.NewDict()
				if err := v.merge(byName[name], filepath.Join(dir, entry.Name()), 0); err != nil {
					return nil, err
				}
			}
		}
	}
	return byName, nil
}

// merge adds the variables of a file, or of the files in a folder.
func (v varsFolders) merge(vars *value.Dict, path string, depth int) error {
	if info, err := os.Stat(path); err != nil || !info.IsDir() || depth > maxFolderDepth {
		return v.mergeFile(vars, path)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		extension := filepath.Ext(entry.Name())
		if !ignored().MatchString(entry.Name()) && (extension == "" || slices.Contains(yamlExtensions, extension)) {
			if err := v.merge(vars, filepath.Join(path, entry.Name()), depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v varsFolders) mergeFile(vars *value.Dict, path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("%v", err) // a part is missing, and not the inventory
	}
	text := source.Text(data)
	if IsEncrypted(text) {
		v.log.Warn(fmt.Sprintf("leaving out %s: it is encrypted with Ansible Vault, which Pinch does not read", path))
		return nil
	}
	d, err := loadYAML(path, text)
	if err != nil {
		return err
	}
	loaded, err := mapping(d.Value, "a file of variables", source.Pos{File: path})
	vars.Update(loaded)
	return err
}
