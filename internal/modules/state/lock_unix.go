//go:build unix && !linux

package state

import (
	"errors"
	"io"
	"os"
	"syscall"
)

// tryLock locks the root folder, which every user can open. All names share it.
func tryLock(_, _ string) (io.Closer, error) {
	root, err := os.Open("/")
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(root.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		return root, nil
	}
	_ = root.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errLocked
	}
	return nil, err
}
