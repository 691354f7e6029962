//go:build unix

package host

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// createDraft makes a private file, and locks it.
func createDraft(dir *os.Root, name string, _ *os.File) (*os.File, error) {
	file, err := dir.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil && (!tryLock(file) || !isNamed(file, dir, name)) {
		file.Close()
		return nil, fs.ErrExist
	}
	return file, err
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
