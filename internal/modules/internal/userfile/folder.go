package userfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pinch/pinch/internal/host"
)

// openFolder opens the folder that holds the file.
func (f File) openFolder(create bool) (*os.Root, error) {
	dir, err := os.OpenRoot(f.base)
	if err != nil {
		return nil, err
	}
	folders, path := f.below[:len(f.below)-1], f.base
	for i, name := range folders {
		path = filepath.Join(path, name)
		created := false
		if create {
			err = dir.Mkdir(name, 0o700)
			if created = err == nil; !created && !errors.Is(err, fs.ErrExist) {
				dir.Close()
				return nil, fmt.Errorf("creating %s: %w", path, errors.Unwrap(err))
			}
		}
		parent := dir
		dir, err = enter(parent, name, path)
		parent.Close()
		if err != nil {
			return nil, err
		}
		if created && !host.Windows { // where it inherits its permissions
			if err := f.furnish(dir, i == len(folders)-1); err != nil {
				dir.Close()
				return nil, fmt.Errorf("creating %s: %w", path, err)
			}
		}
	}
	return dir, nil
}

// enter opens a folder's own entry, and nothing that a link leads to.
func enter(parent *os.Root, name, path string) (*os.Root, error) {
	named, err := parent.Lstat(name)
	if err != nil {
		return nil, err
	} else if !named.IsDir() {
		return nil, refusal(path, named)
	}
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return nil, fmt.Errorf("opening %s: %v", path, err) // not %w: a folder that vanishes must not read as an empty file
	}
	if opened, err := dir.Stat("."); err != nil || !os.SameFile(opened, named) {
		dir.Close()
		return nil, fmt.Errorf("%s was replaced while it was being opened", path)
	}
	return dir, nil
}

// furnish gives a new folder its mode and owner.
func (f File) furnish(dir *os.Root, innermost bool) error {
	folder, err := dir.Open(".")
	if err != nil {
		return err
	}
	defer folder.Close()
	if entries, _ := folder.ReadDir(1); len(entries) > 0 {
		return errors.New("another folder took its place")
	}
	if !innermost || f.owner == nil {
		return folder.Chmod(0o755)
	}
	if os.Geteuid() != 0 {
		return nil
	}
	return folder.Chown(int(f.owner.UID), int(f.owner.GID))
}
