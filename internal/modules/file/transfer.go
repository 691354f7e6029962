package file

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/pinch/pinch/internal/host"
)

// placeEntry builds something under a hidden name beside a path, and then gives it that path in one step.
// The hidden name is fixed, so that the next run clears what a killed one left.
func placeEntry(path string, build func(draft string) error) error {
	digest := sha256.Sum256([]byte(filepath.Base(path)))
	draft := filepath.Join(filepath.Dir(path), fmt.Sprintf(".pinch-%x~", digest[:8]))
	err := host.RemoveAll(draft)
	if err == nil {
		err = build(draft)
	}
	if err == nil {
		err = renameOver(draft, path)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("creating %s: %w", path, err), host.RemoveAll(draft))
	}
	return nil
}

// renameOver is os.Rename that also replaces a folder, or a file by a folder, which takes two steps.
// So does a link on Windows, where one may be a folder.
func renameOver(from, to string) error {
	source, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if old, err := os.Lstat(to); err != nil || !old.IsDir() && !source.IsDir() && (!host.Windows || !isLink(old) && !isLink(source)) {
		return os.Rename(from, to)
	}
	// The old one is only moved aside at first, so that a failure loses nothing.
	aside, err := os.MkdirTemp(filepath.Dir(to), ".pinch-old-")
	if err != nil {
		return err
	}
	old := filepath.Join(aside, "old")
	if err := os.Rename(to, old); err != nil {
		return errors.Join(err, os.Remove(aside))
	}
	if err := os.Rename(from, to); err != nil {
		return errors.Join(err, os.Rename(old, to), os.Remove(aside))
	}
	return host.RemoveAll(aside)
}

// copyFile copies a file's content, owner and mode. It replaces a symlink at the new path.
func copyFile(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if host.Windows {
		same, err := keeping(from)
		if err != nil {
			return err
		}
		return copyContent(from, to, host.WriteOptions{Access: same, NoFollow: true})
	}
	return copyAs(from, to, forCopyOf(info))
}

// forCopyOf returns a file's owner and mode, or just its mode if this process cannot give files away.
func forCopyOf(info fs.FileInfo) perms {
	has := permsOf(info)
	if os.Geteuid() != 0 {
		has.uid, has.gid = nil, nil
	}
	return has
}

func copyAs(from, to string, p perms) error {
	if host.Windows {
		return copyContent(from, to, host.WriteOptions{Access: p.access.change(false, nil), NoFollow: true})
	}
	return copyContent(from, to, host.WriteOptions{UID: p.uid, GID: p.gid, Mode: p.mode, NoFollow: true})
}

func copyContent(from, to string, options host.WriteOptions) error {
	if !isFile(from) && from != os.DevNull {
		return fmt.Errorf("%s is not a regular file", from)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return host.WriteFile(to, source, options)
}

// refuseOverlap fails where replacing one path by the other would destroy both, or never end.
func refuseOverlap(source, path string) error {
	if from, to := entryPath(source), entryPath(path); within(from, to) || within(to, from) {
		return fmt.Errorf("%s and %s are the same, or one is inside the other", source, path)
	}
	return nil
}

// copyTree copies a file, symlink or folder to a new path. What top leaves nil is as in the
// original, and its owner is for all that is within too. What is in a folder keeps its times.
func copyTree(from, to string, top perms) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	p := top.over(forCopyOf(info))
	switch {
	case isLink(info):
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return placeSymlink(target, to, p)
	case !info.IsDir():
		return copyAs(from, to, p)
	}
	entries, err := os.ReadDir(from)
	if err := cmp.Or(err, os.Mkdir(to, 0o700)); err != nil {
		return err
	}
	for _, entry := range entries {
		from, to := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		if err := copyTree(from, to, top.withMode(nil)); err != nil {
			return err
		}
		if err := copyTimes(from, to); err != nil {
			return err
		}
	}
	return p.apply(to, false)
}

func copyTimes(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil || isLink(info) {
		return err
	}
	return os.Chtimes(to, statusOf(info).atime, info.ModTime())
}

// move puts one path in place of another. Between filesystems it copies, and then removes.
func move(from, to string, renameOnly bool) error {
	err := renameOver(from, to)
	const otherDrive = syscall.Errno(17) // ERROR_NOT_SAME_DEVICE
	if renameOnly || !errors.Is(err, syscall.EXDEV) && (!host.Windows || !errors.Is(err, otherDrive)) {
		return err
	}
	err = placeEntry(to, func(draft string) error {
		if err := copyTree(from, draft, perms{}); err != nil {
			return err
		}
		return copyTimes(from, draft)
	})
	if err != nil {
		return err
	}
	return removeAll(from)
}

// backupMove moves aside what is in a state's way.
type backupMove struct {
	from, to   string
	replaces   bool // an earlier backup
	renameOnly bool
}

func newBackupMove(path string, name word, force bool) (backupMove, error) {
	m := backupMove{from: path, to: trimSlashes(string(name))}
	if m.to == filepath.Base(m.to) && m.to != "/" {
		m.to = filepath.Join(filepath.Dir(path), m.to)
	} else if !filepath.IsAbs(m.to) {
		return m, fmt.Errorf("backupname must be an absolute path or a plain name, not '%s'", name)
	}
	old, err := inspect(m.to, false)
	if m.replaces = old != nil; m.replaces && !force {
		err = fmt.Errorf("the backup %s: %w; force would replace it", m.to, fs.ErrExist)
	}
	return m, cmp.Or(err, refuseOverlap(m.from, m.to))
}

func (m backupMove) run() error { return move(m.from, m.to, m.renameOnly) }
