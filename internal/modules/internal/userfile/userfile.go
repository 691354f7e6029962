// Package userfile reads and replaces files in folders that another user may control.
//
// As root, it follows a symlink only where nobody but root could have put it. From the first
// folder that somebody else can change, it holds each folder open and refuses every kind of link.
package userfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/pinch/pinch/internal/host"
)

// maxSize keeps a user from filling the agent's memory.
const maxSize = 16 << 20

// ErrNoHome is matched by the error for a file in a home folder that does not exist.
var ErrNoHome = errors.New("does not exist")

// File is a file's place, and whom it belongs to if it has to be created.
type File struct {
	owner *host.User
	base  string   // a folder whose path only we can change
	below []string // the rest of the path
}

// At returns the file at a path, which is absolute or within the owner's home. The owner is nil for a file of the system's.
func At(owner *host.User, path string) (File, error) {
	if owner != nil && !filepath.IsAbs(path) {
		path = filepath.Join(owner.Home, path)
	}
	if !filepath.IsAbs(path) {
		return File{}, fmt.Errorf("the path %s is not absolute", path)
	}
	if host.Windows {
		return atWindows(owner, filepath.Clean(path))
	}
	const maxLinks = 40
	file := File{owner: owner, base: "/", below: split(filepath.Clean(path))}
	for links := 0; len(file.below) > 0 && file.trusted(); {
		next := filepath.Join(file.base, file.below[0])
		if target, err := os.Readlink(next); err == nil {
			if links++; links > maxLinks {
				return File{}, fmt.Errorf("%s: %w", path, syscall.ELOOP)
			}
			if filepath.IsAbs(target) {
				file.base = "/"
			}
			file.below = append(split(target), file.below[1:]...)
		} else if info, err := os.Lstat(next); err == nil && info.IsDir() {
			file.base, file.below = next, file.below[1:]
		} else {
			break
		}
	}
	if len(file.below) == 0 {
		return File{}, fmt.Errorf("%s is a folder", path)
	}
	return file, nil
}

func split(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

// trusted reports whether base holds only what we put there. Without privilege, no link can do harm.
func (f File) trusted() bool {
	if os.Geteuid() != 0 {
		return true
	}
	info, err := os.Lstat(f.base)
	if err != nil {
		return false
	}
	uid, _ := host.OwnerOf(info)
	return uid == 0 && info.Mode()&0o022 == 0
}

// Path returns the file's path, which is the same for every way to name the file.
func (f File) Path() string { return filepath.Join(f.base, filepath.Join(f.below...)) }

func (f File) name() string { return f.below[len(f.below)-1] }

// Read returns the file's content, which is empty if there is no file.
func (f File) Read() ([]byte, error) {
	dir, err := f.openFolder(false)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer dir.Close()
	file, err := f.open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if len(content) > maxSize {
		return nil, fmt.Errorf("%s is larger than %d MiB", f.Path(), maxSize>>20)
	}
	return content, err
}

// CheckHome fails if writing the file would mean creating its owner's home.
func (f File) CheckHome() error {
	if f.owner == nil || !strings.HasPrefix(f.Path(), host.RealPath(filepath.Clean(f.owner.Home))+"/") {
		return nil
	}
	if _, err := os.Stat(f.owner.Home); err != nil {
		return fmt.Errorf("the home of %s, %s, %w", f.owner.Name, f.owner.Home, ErrNoHome)
	}
	return nil
}

// Write replaces the file in one step. A new file, and a new folder around it, are the owner's alone.
func (f File) Write(ctx context.Context, runner host.Runner, content []byte) error {
	if err := f.CheckHome(); err != nil {
		return err
	}
	dir, err := f.openFolder(true)
	if err != nil {
		return err
	}
	defer dir.Close()
	options := host.WriteOptions{NewMode: 0o600, Vet: func(old *os.File) error { return f.vet(dir, old) }}
	if host.Windows {
		options.NewMode, options.Access = 0, f.access()
	}
	old, err := f.open(dir)
	if err == nil {
		old.Close()
		return host.WriteFileIn(dir, f.name(), bytes.NewReader(content), options)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if f.owner != nil && os.Geteuid() == 0 {
		options.UID, options.GID = &f.owner.UID, &f.owner.GID
	}
	err = host.WriteFileIn(dir, f.name(), bytes.NewReader(content), options)
	if err == nil && runner.Which("restorecon") != "" {
		// Under SELinux, sshd cannot read a file that has its folder's label. Elsewhere this may fail harmlessly.
		_, _ = runner.Output(ctx, "restorecon", filepath.Dir(f.Path()), f.Path())
	}
	return err
}

func (f File) open(dir *os.Root) (*os.File, error) {
	if info, err := dir.Lstat(f.name()); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, refusal(f.Path(), info)
	}
	file, err := dir.OpenFile(f.name(), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", f.Path(), errors.Unwrap(err))
	}
	if err := f.vet(dir, file); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// vet makes sure that an open file is the folder's own entry, and nothing that a link led to.
func (f File) vet(dir *os.Root, file *os.File) error {
	opened, err := file.Stat()
	if err != nil {
		return err
	}
	named, err := dir.Lstat(f.name())
	switch {
	case err != nil || !os.SameFile(opened, named):
		return fmt.Errorf("%s was replaced while it was being read", f.Path())
	case !named.Mode().IsRegular():
		return refusal(f.Path(), named)
	case linkCount(named) != 1 && !f.trusted():
		return fmt.Errorf("%s is a hard link, which root does not follow in another user's folder; replace it with a copy", f.Path())
	case !f.ownerCanRead(opened) && !f.trusted():
		// A hard link can vanish just before it is counted, so nothing is read that its maker could not read.
		return fmt.Errorf("%s is closed to %s, and so to ssh and sshd; give it to that user", f.Path(), f.owner.Name)
	}
	return nil
}

func (f File) ownerCanRead(info fs.FileInfo) bool {
	uid, gid := host.OwnerOf(info)
	return f.owner == nil || f.owner.UID == 0 || uid == f.owner.UID || gid == f.owner.GID && info.Mode()&0o040 != 0 || info.Mode()&0o004 != 0
}

func refusal(path string, info fs.FileInfo) error {
	if info.Mode()&fs.ModeSymlink != 0 {
		return fmt.Errorf("%s is a symlink, which root does not follow in another user's folder; remove it, or name its target in 'config'", path)
	}
	return fmt.Errorf("%s is the wrong kind of file (%s)", path, info.Mode())
}
