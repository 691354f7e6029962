//go:build unix && !linux

package state

import (
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"syscall"
)

// tryLock locks the root folder, which every user can open. Only a lock with a name of its own needs a file.
func tryLock(name, _ string) (io.Closer, error) {
	path, flags := "/", os.O_RDONLY
	if name != hostLock {
		path, flags = filepath.Join(os.TempDir(), url.PathEscape(name)), os.O_RDONLY|os.O_CREATE|syscall.O_NOFOLLOW
	}
	file, err := os.OpenFile(path, flags, 0o644)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		return file, nil
	}
	_ = file.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errLocked
	}
	return nil, err
}
