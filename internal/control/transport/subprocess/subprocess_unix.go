//go:build unix

package subprocess

import (
	"os"
	"syscall"
)

// ShellCommand returns the arguments that have the system's shell run a command line.
func ShellCommand(line string) []string {
	return []string{"/bin/sh", "-c", line}
}

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true}
}

func status(state *os.ProcessState) int {
	if wait, ok := state.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return 128 + int(wait.Signal())
	}
	return state.ExitCode()
}

// Hangup tells the program that nobody is listening any more.
func (p *Process) Hangup() {
	_ = p.cmd.Process.Signal(syscall.SIGHUP)
}

// Terminate asks the program and its children to stop.
func (p *Process) Terminate() {
	// Once the program has been waited for, its number may be another's.
	if p.cmd.Process.Signal(syscall.Signal(0)) == nil {
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGTERM)
	}
}
