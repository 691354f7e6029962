package testbed

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// inNetwork calls open on a thread that is in a network namespace. A socket stays in the one where it was made.
func inNetwork[T any](namespace string, open func() (T, error)) (socket T, err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	outside, err := os.Open("/proc/thread-self/ns/net")
	if err != nil {
		return socket, err
	}
	defer outside.Close()
	inside, err := os.Open(namespace)
	if err != nil {
		return socket, err
	}
	defer inside.Close()
	if err := unix.Setns(int(inside.Fd()), unix.CLONE_NEWNET); err != nil {
		return socket, err
	}
	defer func() {
		if err := unix.Setns(int(outside.Fd()), unix.CLONE_NEWNET); err != nil {
			panic("leaving a bed's network: " + err.Error())
		}
	}()
	return open()
}

// lock waits until no other process holds the file's lock. Closing the file releases it.
func lock(file *os.File) error {
	return unix.Flock(int(file.Fd()), unix.LOCK_EX)
}
