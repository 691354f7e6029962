package chocolatey

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pinch/pinch/internal/engine"
)

type installedKey struct{}

// inventory is what was installed when the folder of packages looked so.
type inventory struct {
	packages
	stamp string
}

// stamp changes with any package's folder, whoever ran choco.
func (c choco) stamp() string {
	var stamp strings.Builder
	folders, _ := os.ReadDir(filepath.Join(c.root(), "lib"))
	for _, folder := range folders {
		if info, err := os.Stat(filepath.Join(c.root(), "lib", folder.Name(), folder.Name()+".nupkg")); err == nil {
			fmt.Fprintln(&stamp, info.Size(), info.ModTime().UnixNano())
		}
		stamp.WriteString(folder.Name() + "\n")
	}
	return stamp.String()
}

// installed spares each state of a run the seconds that choco takes to start.
func installed(ctx context.Context, job *engine.Job) (choco, packages, error) {
	c, err := find(job)
	if err != nil {
		return c, nil, err
	}
	stamp := c.stamp()
	read := func() (inventory, error) {
		found, err := c.list(ctx, listArgs{Local: true})
		return inventory{found, stamp}, err
	}
	known, err := engine.Cached(job, installedKey{}, read)
	if err == nil && known.stamp != stamp {
		job.Forget(installedKey{})
		known, err = engine.Cached(job, installedKey{}, read)
	}
	return c, known.packages, err
}
