package fleet

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/pillar"
)

// privatePaths lists what no host is served, even from inside a root.
func privatePaths(c *config.Config) []string {
	paths := slices.Concat(c.PillarRoots.Dirs(), c.Files, c.Private, pillar.PrivatePaths(c), []string{c.Dir, c.PKIDir, c.CacheDir, c.Path("~/.ssh"), c.Path("~/.gnupg")})
	// These matter when the configuration folder is itself a root.
	for _, name := range []string{"master.d", "minion", "minion.d", "roster", "roster.d", "pki", "gpgkeys"} {
		paths = append(paths, filepath.Join(c.Dir, name))
	}
	for _, option := range []string{"gpg_keydir", "ssh_priv", "ssh_log_file", "roster_file"} {
		if path := c.Options.Text(option); path != "" {
			paths = append(paths, c.Path(path))
		}
	}
	return paths
}

func checkRoots(c *config.Config) error {
	for _, states := range c.FileRoots {
		for _, pillar := range c.PillarRoots {
			a, errA := os.Stat(states.Dir)
			b, errB := os.Stat(pillar.Dir)
			if errA == nil && errB == nil && os.SameFile(a, b) {
				return fmt.Errorf("%s is in both file_roots and pillar_roots, so every host could read every other's pillar: move the pillar to a folder of its own", states.Dir)
			}
		}
	}
	return nil
}
