package file

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pinch/pinch/internal/host"
)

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
