package hub

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/hubclient"
)

const treesEvery = 5 * time.Second

// treeWatch keeps the digest of the hub's states and pillar current, while there is another hub to compare with.
type treeWatch struct {
	hub     *Hub
	hashes  map[stamp]string
	warning string
}

// stamp spares a file that has not changed from being read again.
type stamp struct {
	path       string
	size, time int64
}

func (w *treeWatch) look(context.Context) {
	h := w.hub
	if len(h.others()) == 0 {
		h.trees.Store(nil)
		return
	}
	hashes, sum := map[stamp]string{}, sha256.New()
	for kind, roots := range []config.Roots{h.config.FileRoots, h.config.PillarRoots} {
		for _, root := range roots {
			fmt.Fprintln(sum, kind, root.Env)
			w.list(sum, root.Dir, hashes)
		}
	}
	w.hashes = hashes
	h.trees.Store(new(fmt.Sprintf("%x", sum.Sum(nil))))
	warning := h.treesWarning()
	if warning != w.warning && warning != "" {
		h.log.Warn(warning)
	}
	w.warning = warning
}

// list writes the name and hash of each file below a root. What cannot be read is left out, as it is not served.
func (w *treeWatch) list(to io.Writer, root string, hashes map[stamp]string) {
	c := w.hub.config
	own := []string{hubclient.Dir(c), c.CacheDir, c.PKIDir}
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, name)
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || slices.Contains(own, path)) {
			return fs.SkipDir
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !slices.Contains(c.Files, path) {
			now := stamp{path, info.Size(), info.ModTime().UnixNano()}
			if hashes[now] = w.hashes[now]; hashes[now] == "" {
				hashes[now] = hashFile(path)
			}
			fmt.Fprintf(to, "%q %x\n", name, hashes[now])
		}
		return nil
	})
}

func hashFile(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return string(sum.Sum(nil))
}

// treesWarning names the hubs whose trees differ from this one's, or is "".
func (h *Hub) treesWarning() string {
	var differing []string
	own := h.trees.Load()
	for _, m := range h.others() {
		if own != nil && m.Trees != "" && m.Trees != *own {
			differing = append(differing, m.Machine)
		}
	}
	if len(differing) == 0 {
		return ""
	}
	slices.Sort(differing)
	return fmt.Sprintf("the states or pillar of the hub on %s differ from those on %s; a host gets those of the hub that holds it",
		h.machine, strings.Join(differing, ", "))
}
