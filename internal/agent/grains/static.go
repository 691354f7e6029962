package grains

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/grains"
)

// static lays the grains that people have written over the core ones.
func (c collector) static(opts *value.Dict, addCustom func()) error {
	path := grains.File(opts)
	own, ownErr := grains.ReadFile(path)
	configured, configErr := minionGrains(filepath.Dir(path))
	lay := func(layer *value.Dict) {
		if value.Truth(opts.Get("grains_deep_merge")) {
			data.Update(c.Dict, layer, false)
		} else {
			c.Update(layer)
		}
	}
	lay(own)
	addCustom()
	lay(configured)
	lay(value.DeepCopy(opts.Dict("grains")))
	return errors.Join(ownErr, configErr)
}

// minionGrains returns the `grains` option of a minion's configuration.
// As in Salt, the files of minion.d merge with each other, and replace the main file's.
func minionGrains(dir string) (*value.Dict, error) {
	main, err := grainsOption(filepath.Join(dir, "minion"))
	if err != nil {
		return nil, err
	}
	var included *value.Dict
	names, _ := fs.Glob(os.DirFS(dir), "minion.d/*.conf") // the pattern is well-formed
	for _, name := range names {
		more, err := grainsOption(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		if more != nil {
			included = included.Clone()
			data.Update(included, more, true)
		}
	}
	if included != nil {
		return included, nil
	}
	return main, nil
}

func grainsOption(path string) (*value.Dict, error) {
	config, err := grains.ReadFile(path)
	if errors.Is(err, fs.ErrPermission) {
		return nil, nil // a minion's configuration may hold secrets, and be for root alone
	}
	if option := config.Get("grains"); option != nil && config.Dict("grains") == nil {
		return nil, fmt.Errorf("%s: grains must be a mapping, not this %s", path, value.TypeName(option))
	}
	return config.Dict("grains"), err
}
