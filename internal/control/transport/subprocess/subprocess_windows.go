package subprocess

import (
	"os"
	"syscall"

	"github.com/pinch/pinch/internal/lang/shell"
)

// ShellCommand returns the arguments that run a command line. As with OpenSSH for Windows, no shell is involved.
func ShellCommand(line string) []string {
	return shell.SplitWindows(line)
}

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func status(state *os.ProcessState) int {
	return state.ExitCode()
}

// Hangup stops the program, as Windows has no gentler way.
func (p *Process) Hangup() {
	p.Terminate()
}

// Terminate stops the program.
func (p *Process) Terminate() {
	_ = p.cmd.Process.Kill()
}
