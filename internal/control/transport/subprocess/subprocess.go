// Package subprocess runs the local programs that lead to hosts: wrappers and proxy commands.
package subprocess

import (
	"errors"
	"io"
	"os/exec"
	"time"
)

// outputGrace bounds the wait for output from children that a finished program left behind.
const outputGrace = 5 * time.Second

// Process is a running program. Writes go to its standard input, which Close ends.
type Process struct {
	io.WriteCloser
	cmd *exec.Cmd
}

// Start runs a program in dir, apart from the terminal, so that a Ctrl-C leaves Pinch the link to wind down over.
func Start(argv []string, dir string, stdout, stderr io.Writer) (*Process, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay, cmd.SysProcAttr = dir, stdout, stderr, outputGrace, detached()
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &Process{WriteCloser: stdin, cmd: cmd}, nil
}

// Wait returns the exit status. As in a shell, a signal gives 128 and its number.
func (p *Process) Wait() (int, error) {
	err := p.cmd.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); err == nil || exited || errors.Is(err, exec.ErrWaitDelay) {
		return status(p.cmd.ProcessState), nil
	}
	return 0, err
}
