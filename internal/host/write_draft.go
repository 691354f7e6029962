package host

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// draft is a temporary file beside the one that it will replace. Its writer holds a lock on it.
type draft struct {
	dir  *os.Root
	name string // "" once it has been renamed
	file *os.File
}

// newDraft takes the first free name of a fixed series, so that what a dead writer left is found without a search.
func newDraft(dir *os.Root, target string, old *os.File) (*draft, error) {
	const maxWriters = 100
	for n := range maxWriters {
		name := draftName(target, n)
		removeAbandoned(dir, name)
		file, err := createDraft(dir, name, old)
		if err == nil {
			return &draft{dir, name, file}, nil
		} else if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	return nil, errors.New("too many others are writing it")
}

func draftName(target string, n int) string {
	digest := sha256.Sum256([]byte(target)) // the target's name may leave no room for more
	return fmt.Sprintf(".pinch-%x-%d~", digest[:8], n)
}

// RemoveDraft removes what a killed WriteFile left beside a file. If there is nothing, it costs one system call.
func RemoveDraft(path string) {
	parent, name := filepath.Dir(path), draftName(filepath.Base(path), 0)
	if _, err := os.Lstat(filepath.Join(parent, name)); err != nil {
		return
	}
	if dir, err := os.OpenRoot(parent); err == nil {
		defer dir.Close()
		removeAbandoned(dir, name)
	}
}

// overwrite copies the draft into the old file. The part that makes
// the file longer goes first, so that a full disk can be undone.
func (d *draft) overwrite(name string, options WriteOptions) error {
	file, err := d.dir.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	oldSize, oldErr := file.Seek(0, io.SeekEnd)
	size, err := d.file.Seek(0, io.SeekEnd)
	if err := cmp.Or(oldErr, err, inherit(file, file, options)); err != nil {
		return err
	}
	copyRange := func(from, to int64) error {
		_, err := io.Copy(io.NewOffsetWriter(file, from), io.NewSectionReader(d.file, from, to-from))
		return err
	}
	shared := min(oldSize, size)
	if err := copyRange(shared, size); err != nil {
		return cmp.Or(file.Truncate(oldSize), err)
	}
	if err := copyRange(0, shared); err != nil {
		return err
	}
	return cmp.Or(file.Truncate(size), file.Sync())
}
