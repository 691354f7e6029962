//go:build unix

package host

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// openNoWait keeps an open from hanging on a pipe that was swapped in for a file.
const openNoWait = syscall.O_NONBLOCK

// Reading the umask means setting it, which is safe only before anything else runs.
var processUmask = func() Mode {
	mask := syscall.Umask(0o077)
	syscall.Umask(mask)
	return Mode(mask)
}()

// OwnerOf returns a file's user and group. Both are 0 where files have none.
func OwnerOf(info fs.FileInfo) (uid, gid uint32) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Uid, stat.Gid
}

// tryLock reports whether nobody else holds the file. A filesystem without locks counts as free.
func tryLock(file *os.File) bool {
	return !errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
}

func removeAbandoned(dir *os.Root, name string) {
	if info, err := dir.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return
	}
	file, err := dir.OpenFile(name, os.O_RDONLY|openNoWait, 0)
	if err != nil {
		return
	}
	defer file.Close()
	if tryLock(file) && isNamed(file, dir, name) {
		_ = dir.Remove(name) // if it stays, the next name is tried
	}
}

func (d *draft) rename(name string) error {
	if err := d.dir.Rename(d.name, name); err != nil {
		return err
	}
	d.name = ""
	dir, err := d.dir.Open(".")
	if err != nil {
		return err
	}
	defer dir.Close()
	// Some filesystems cannot flush a folder.
	if err := dir.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// discard removes the name while the lock still says that it is ours.
func (d *draft) discard() {
	if d.name != "" {
		_ = d.dir.Remove(d.name) // if it stays, the next write removes it
	}
	d.file.Close()
}
