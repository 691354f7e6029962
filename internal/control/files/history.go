package files

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/pinch/pinch/internal/wire"
)

// These bound what a host can make the controller store.
const (
	historyQueries = 20_000
	historyBytes   = 2 << 20
)

// History is what a host asked of the tree when it last ran a job. It is only a hint:
// when it cannot be read or written, a run takes more round trips and nothing else differs.
type History struct {
	path    string
	Queries []wire.FileQuery
}

// LoadHistory returns the history, kept under cacheDir, of the job that the words identify.
func LoadHistory(cacheDir string, words ...string) History {
	h := History{path: filepath.Join(cacheDir, "fetched", fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", words))))}
	if data, err := os.ReadFile(h.path); err != nil || json.Unmarshal(data, &h.Queries) != nil {
		h.Queries = nil
	}
	return h
}

// Replace stores the queries for the next run.
func (h History) Replace(queries []wire.FileQuery) {
	queries = queries[:min(len(queries), historyQueries)]
	slices.SortFunc(queries, func(a, b wire.FileQuery) int {
		return cmp.Or(cmp.Compare(a.Env, b.Env), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Want, b.Want))
	})
	if slices.Equal(queries, h.Queries) {
		return
	}
	if data, err := json.Marshal(queries); err == nil && len(data) <= historyBytes && os.MkdirAll(filepath.Dir(h.path), 0o700) == nil {
		_ = os.WriteFile(h.path, data, 0o600)
	}
}
