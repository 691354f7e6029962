package host

import (
	"context"
	"io"
	"os"
	"os/exec"
	"time"
)

// Process is a running program to converse with: reads come from its standard output, and writes go to its input.
type Process struct {
	io.Reader
	io.Writer
	input, output *os.File
	stderr        *capture
	cmd           *exec.Cmd
	kill          context.CancelFunc
	exited        chan struct{}
}

// Start starts a program, which the caller must Stop. When ctx ends, so do the program and its children.
func (r Runner) Start(ctx context.Context, c Command) (*Process, error) {
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	output, stdout, err := os.Pipe()
	if err != nil {
		_ = input.Close()
		return nil, err
	}
	defer stdout.Close()
	p := &Process{Reader: output, Writer: input, input: input, output: output, exited: make(chan struct{})}
	ctx, p.kill = context.WithCancel(ctx)
	if p.stderr, err = newCapture(); err == nil {
		defer p.stderr.write.Close()
		c.Stdin = stdin
		if p.cmd, err = r.start(ctx, c, stdout, p.stderr.write); err != nil {
			p.stderr.finish(ctx)
		}
	}
	if err != nil {
		p.kill()
		_, _ = input.Close(), output.Close()
		return nil, err
	}
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait()                                      // Stop reports the status
		_ = output.SetReadDeadline(time.Now().Add(pipeGrace)) // a child of its own may hold the pipe
	}()
	return p, nil
}

// Stop closes the program's input, and kills it unless it then exits soon. The result has no Stdout.
func (p *Process) Stop() Result {
	_ = p.input.Close()
	timer := time.AfterFunc(pipeGrace, p.kill)
	<-p.exited
	timer.Stop()
	p.kill()
	_ = p.output.Close()
	grace, cancel := context.WithTimeout(context.Background(), pipeGrace)
	defer cancel()
	return Result{Stderr: p.stderr.finish(grace), Code: exitCode(p.cmd.ProcessState), PID: p.cmd.Process.Pid}
}
