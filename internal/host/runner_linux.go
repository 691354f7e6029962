package host

import (
	"os/exec"
	"runtime"
	"syscall"
)

// startFromWithin starts a command in a folder that its user could not have entered.
// Go changes a child's folder after its user, so the child inherits it from a thread that is then thrown away.
func startFromWithin(cmd *exec.Cmd) error {
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := syscall.Unshare(syscall.CLONE_FS)
		if err == nil {
			err = syscall.Chdir(cmd.Dir)
		}
		if err == nil {
			cmd.Dir = ""
			err = cmd.Start()
		}
		started <- err
	}()
	return <-started
}
