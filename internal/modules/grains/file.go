package grains

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

// File returns the path of the host's file of custom grains.
func File(opts *value.Dict) string {
	return filepath.Join(cmp.Or(opts.Text("config_dir"), "/etc/salt"), "grains")
}

// ReadFile returns the mapping in a YAML file of the host's, which may be missing or empty.
func ReadFile(path string) (*value.Dict, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := host.CheckOwn(path); err != nil {
		return nil, err
	}
	loaded, err := yaml.LoadFile(path, text)
	mapping, ok := loaded.(*value.Dict)
	if !ok && loaded != nil {
		return nil, fmt.Errorf("%s must hold a mapping, not this %s", path, value.TypeName(loaded))
	}
	return mapping, err
}

type fileLock struct{}

// store saves top-level grains in the file, then shows them to the job. If destructive, None deletes a grain.
func store(job *engine.Job, grains *value.Dict, destructive bool) error {
	lock := engine.Shared[sync.Mutex](job, fileLock{})
	lock.Lock()
	defer lock.Unlock()
	assign := func(into *value.Dict) {
		for name, v := range grains.All() {
			if v == nil && destructive {
				into.Delete(name)
			} else {
				into.Set(name, value.DeepCopy(v))
			}
		}
	}
	path := File(job.Opts)
	saved, err := ReadFile(path)
	if err != nil {
		return err
	}
	saved = saved.Clone()
	assign(saved)
	text, err := yaml.Dump(saved, yaml.Style{Layout: yaml.Block, SortKeys: true})
	if err != nil {
		return err
	}
	if err := host.MkdirOwn(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := host.WriteBytes(path, []byte(text), host.WriteOptions{}); err != nil {
		return err
	}
	assign(job.Grains)
	return nil
}
