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
func newDraft(dir *os.Root, target string) (*draft, error) {
	const maxWriters = 100
	for n := range maxWriters {
		name := draftName(target, n)
		removeAbandoned(dir, name)
		file, err := dir.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		if tryLock(file) && isNamed(file, dir, name) {
			return &draft{dir, name, file}, nil
		}
		file.Close()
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

func isNamed(file *os.File, dir *os.Root, name string) bool {
	opened, err := file.Stat()
	if err != nil {
		return false
	}
	named, err := dir.Lstat(name)
	return err == nil && os.SameFile(opened, named)
}

func (d *draft) fill(content io.Reader, old *os.File, options WriteOptions) error {
	if _, err := io.Copy(d.file, content); err != nil {
		return err
	}
	if err := inherit(d.file, old, options); err != nil {
		return err
	}
	return d.file.Sync()
}

// inherit gives a file the options' owner and mode, or else the old file's. The mode
// comes last: until then the file is private, and a change of owner clears the set-ID bits.
func inherit(file, old *os.File, options WriteOptions) error {
	mode := cmp.Or(options.NewMode, 0o666&^processUmask)
	if old != nil {
		info, err := old.Stat()
		if err != nil {
			return err
		}
		uid, gid := OwnerOf(info)
		options.UID, options.GID, mode = cmp.Or(options.UID, &uid), cmp.Or(options.GID, &gid), ModeOf(info.Mode())
	}
	if err := setOwner(file, options.UID, options.GID); err != nil {
		return err
	}
	if old != nil && old != file {
		if err := copyAttributes(file, old); err != nil {
			return err
		}
	}
	return setMode(file, *cmp.Or(options.Mode, &mode))
}

// setOwner asks for no needless change, which a filesystem without owners would refuse.
func setOwner(file *os.File, uid, gid *uint32) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	hasUID, hasGID := OwnerOf(info)
	uid, gid = cmp.Or(uid, &hasUID), cmp.Or(gid, &hasGID)
	if *uid == hasUID && *gid == hasGID {
		return nil
	}
	if err := file.Chown(int(*uid), int(*gid)); err != nil {
		return fmt.Errorf("giving it the owner %d:%d: %w", *uid, *gid, errors.Unwrap(err))
	}
	return nil
}

func setMode(file *os.File, mode Mode) error {
	if info, err := file.Stat(); err != nil || ModeOf(info.Mode()) == mode {
		return err
	}
	return file.Chmod(mode.FileMode())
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
