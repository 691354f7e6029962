package archive

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// index is what the host remembers of an archive in place of a copy, so that a run with nothing to do fetches nothing.
type index struct {
	Declared fetch.Hash // what the state or the tree gave as its hash
	SHA256   string
	Strip    int
	Entries  listing
}

func indexPath(job *engine.Job, dir string, source *fetch.File) string {
	name := fmt.Sprintf("%x.json", sha256.Sum256([]byte(dir+"\n"+source.String())))
	return filepath.Join(cmp.Or(job.Opts.Text("cachedir"), "/var/cache/salt/minion"), "archive_index", name)
}

// readIndex returns nil unless there is a sound index.
func readIndex(path string) *index {
	var found index
	if content, err := os.ReadFile(path); err != nil || host.CheckOwn(path) != nil || json.Unmarshal(content, &found) != nil {
		return nil
	}
	return &found
}

func (i index) write(path string) error {
	content, err := json.Marshal(i)
	if err != nil {
		return err
	}
	if err := host.MkdirOwn(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return host.WriteBytes(path, content, host.WriteOptions{NewMode: 0o600})
}
