package files

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// servable reports whether a clean, slash-separated path stays within a root and names nothing private.
// Names are compared without regard to case, as some file systems do.
func servable(name string) bool {
	if !fs.ValidPath(name) || !filepath.IsLocal(name) || strings.Contains(name, `\`) {
		return false
	}
	parts := strings.Split(strings.ToLower(name), "/")
	return parts[0] != "_roster" && !slices.ContainsFunc(parts, privateName)
}

func privateName(name string) bool {
	return name == ".git" || name == ".terraform" || strings.Contains(name, ".tfstate") ||
		strings.HasSuffix(name, ".tfvars") || strings.HasSuffix(name, ".tfvars.json")
}

// guard holds the real paths of pillar, configuration and keys.
type guard map[string]bool

func newGuard(private []string) guard {
	g := guard{}
	for _, path := range private {
		if target, err := realPath(path); err == nil {
			path = target
		}
		g[folded(path)] = true
	}
	return g
}

// hides reports whether a real path, reached through a root, is or lies in something private.
// What lies above the root does not count: a root may well be inside the configuration folder.
func (g guard) hides(root, target string) bool {
	root, target = folded(root), folded(target)
	for path := target; path != root && path != filepath.Dir(path); path = filepath.Dir(path) {
		if name := filepath.Base(path); g[path] || privateName(name) || name == "_roster" && filepath.Dir(path) == root {
			return true
		}
	}
	return false
}
