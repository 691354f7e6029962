package cli

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

//go:embed skeleton
var skeleton embed.FS

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Start a Salt folder, with a roster, a state and its pillar",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, words []string) error {
			dir := append(words, ".")[0]
			if err := writeSkeleton(dir); err != nil {
				return err
			}
			_, err := fmt.Fprintf(a.console.stdout, `Started a Salt folder in %s. From there:
  1. List your hosts in etc/salt/roster.
  2. Try them:             pinch '*' test.ping
  3. Preview the changes:  pinch '*' state.apply test=True
  4. Make them:            pinch '*' state.apply
`, dir)
			return err
		},
	}
}

// writeSkeleton writes nothing if any of its files is already there.
func writeSkeleton(dir string) error {
	files, err := fs.Sub(skeleton, "skeleton")
	if err != nil {
		return err
	}
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if _, missing := os.Lstat(filepath.Join(dir, name)); err == nil && !entry.IsDir() && missing == nil {
			return fmt.Errorf("%s already exists, so nothing was written: name a new folder", filepath.Join(dir, name))
		}
		return err
	})
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}
