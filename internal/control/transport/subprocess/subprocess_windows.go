package subprocess

import (
	"os"
	"syscall"
)

// ShellCommand returns the arguments that have the system's shell run a command line.
func ShellCommand(line string) []string {
	return []string{"cmd", "/c", line}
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
