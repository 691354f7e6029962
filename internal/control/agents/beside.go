package agents

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
)

// beside returns the agents that a release installs next to its program: those of the rarer platforms.
//
// They will run as root, and anyone may be able to write next to a program in /tmp. So a folder counts only if its index
// has the SHA-256 that the program was stamped with. That also passes over what another release left.
func beside(program, indexSHA256 string) ([]Binary, error) {
	if resolved, err := filepath.EvalSymlinks(program); err == nil {
		program = resolved
	}
	for _, place := range []string{"../share/pinch/agents", "agents"} {
		dir := folder(filepath.Join(filepath.Dir(program), place))
		index, err := dir.read(context.Background(), indexName)
		if err == nil && fmt.Sprintf("%x", sha256.Sum256(index)) == indexSHA256 {
			return listed(index, dir.read, Beside)
		}
	}
	return nil, nil
}
