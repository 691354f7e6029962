package host

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/pinch/pinch/internal/host/acl"
)

// WriteOptions adjusts WriteFile. The zero value keeps all that an existing file has.
type WriteOptions struct {
	UID, GID *uint32
	Mode     *Mode
	// NewMode is for a file that does not exist yet, when Mode is nil. Zero means 0666 less the process's umask.
	NewMode Mode
	// Access changes the owner and permissions on Windows. Without it, a mode there counts only if it is private, such as 0600.
	Access acl.Change
	// NoFollow replaces a symlink, rather than the file that it leads to.
	NoFollow bool
	// Check is given the path of the finished temporary file. Its error is returned as it is, and nothing changes.
	Check func(temporary string) error
	// Vet is shown the open file that is to be replaced, if there is one, before anything is taken from it.
	Vet func(old *os.File) error
}

// WriteBytes is WriteFile for content that is in memory.
func WriteBytes(path string, content []byte, options WriteOptions) error {
	return WriteFile(path, bytes.NewReader(content), options)
}

// WriteFile creates or replaces a file, durably and in one step, and keeps its owner, mode and
// extended attributes. Nobody whom the finished file shuts out can read the content on the way.
// On any error, the reader's included, the old file stays. A killed process can leave
// a hidden temporary file, which RemoveDraft or the next write to the same path removes.
//
// A file that is a mount point, such as a container's /etc/hosts, cannot be replaced: it is overwritten instead.
// So is one that a program on Windows holds open.
func WriteFile(path string, content io.Reader, options WriteOptions) error {
	ActAsRoot()
	if !options.NoFollow {
		path = RealPath(path)
		if _, err := os.Stat(path); errors.Is(err, syscall.ELOOP) {
			return writeError(path, err)
		}
	}
	parent, name := filepath.Split(path)
	dir, err := os.OpenRoot(cmp.Or(parent, "."))
	if err != nil {
		return writeError(path, err)
	}
	defer dir.Close()
	return WriteFileIn(dir, name, content, options)
}

// WriteFileIn is WriteFile for an entry of an open folder. It never follows a symlink,
// so it is safe in a folder that another user controls.
func WriteFileIn(dir *os.Root, name string, content io.Reader, options WriteOptions) error {
	path := filepath.Join(dir.Name(), name)
	old, err := openOld(dir, name)
	if err != nil {
		return writeError(path, err)
	}
	defer old.Close()
	if old != nil && options.Vet != nil {
		if err := options.Vet(old); err != nil {
			return writeError(path, err)
		}
	}
	draft, err := newDraft(dir, name, old)
	if err != nil {
		return writeError(path, err)
	}
	defer draft.discard()

	if err := draft.fill(content, old, options); err != nil {
		return writeError(path, err)
	}
	if options.Check != nil {
		if err := options.Check(filepath.Join(dir.Name(), draft.name)); err != nil {
			return err
		}
	}
	old.Close() // Windows cannot replace an open file
	if err = draft.rename(name); errors.Is(err, syscall.EBUSY) {
		err = draft.overwrite(name, options)
	}
	return writeError(path, err)
}

// writeError names the user's file in place of the temporary one.
func writeError(path string, err error) error {
	switch cause := err.(type) { //nolint:errorlint // a wrapped error has something to say
	case nil:
		return nil
	case *fs.PathError:
		err = cause.Err
	case *os.LinkError:
		err = cause.Err
	}
	return fmt.Errorf("writing %s: %w", path, err)
}

// RealPath resolves the symlinks in a path, even those that lead to something that does not exist yet.
func RealPath(path string) string {
	const maxLinks = 40
	for range maxLinks {
		if resolved, err := resolveLinks(path); err == nil {
			return resolved
		}
		target, err := os.Readlink(path)
		parent, name := filepath.Split(path)
		if err != nil {
			if len(parent) <= len(filepath.VolumeName(parent))+1 {
				return path
			}
			return filepath.Join(RealPath(parent[:len(parent)-1]), name)
		}
		if path = target; !filepath.IsAbs(target) {
			path = parent + target // not cleaned: ".." depends on the links before it
		}
	}
	return path
}

// openOld opens the file that is to be replaced. It returns nil if there is none, or just a symlink.
func openOld(dir *os.Root, name string) (*os.File, error) {
	info, err := dir.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case info.Mode()&fs.ModeSymlink != 0:
		return nil, nil
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	}
	return dir.OpenFile(name, os.O_RDONLY|openNoWait, 0)
}
