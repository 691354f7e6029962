// Package host acts on the machine that it runs on: commands, accounts and files.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"strings"
	"time"
)

// Runner runs commands. Its settings belong to a job or a state, never to the process.
type Runner struct {
	Env   *Environ
	Umask *fs.FileMode // nil for the process's own
	RunAs string       // for commands that name no user
	// Password is that of RunAs, which Windows needs.
	Password string
}

// Command is a program to run.
type Command struct {
	Argv        []string
	Dir         string
	Env         map[string]string // over the job's environment
	CleanEnv    bool              // leave the job's environment out
	Stdin       io.Reader
	User, Group string
	Umask       *fs.FileMode
	Timeout     time.Duration
	MergeStderr bool // send standard error to Stdout
	Background  bool // return once it has started, and let it outlive the job

	// The rest is for Windows.
	Line      string // the whole command line, for a program that splits it by rules of its own; a batch file gets Argv
	Password  string // the user's
	PathFirst string // goes at the front of PATH, which for another user is known only once that has logged on
	CodePage  uint32 // that of the output; 0 for UTF-8, or else the console's
}

// Result is what a command did. Its output is not trimmed.
type Result struct {
	Stdout, Stderr string
	Code           int // minus the signal's number if one ended it
	PID            int
	TimedOut       bool
}

// ExitError is a command's non-zero exit.
type ExitError struct {
	Program string
	Result
}

func (e *ExitError) Error() string {
	said := strings.TrimSpace(e.Stderr)
	if said == "" {
		said = strings.TrimSpace(e.Stdout)
	}
	return strings.TrimSuffix(fmt.Sprintf("%s exited with status %d: %s", e.Program, e.Code, said), ": ")
}

// Run runs a command. A non-zero exit or a timeout is a result, not an error.
// When ctx ends, so do the command and its children.
func (r Runner) Run(ctx context.Context, c Command) (Result, error) {
	if c.Background {
		cmd, err := r.start(context.WithoutCancel(ctx), c, nil, nil)
		if err != nil {
			return Result{}, err
		}
		go cmd.Wait() //nolint:errcheck // only reaps it: nobody waits for its outcome
		return Result{PID: cmd.Process.Pid}, nil
	}
	stdout, err := newCapture()
	if err != nil {
		return Result{}, err
	}
	var result Result
	stderr, err := newCapture()
	if err == nil {
		result, err = r.await(ctx, c, stdout.write, stderr.write)
	}
	grace, cancel := context.WithTimeout(ctx, pipeGrace)
	defer cancel()
	if stderr != nil {
		result.Stderr = decoded(stderr.finish(grace), c.CodePage)
	}
	result.Stdout = decoded(stdout.finish(grace), c.CodePage)
	return result, cmp.Or(context.Cause(ctx), err)
}

func (r Runner) await(ctx context.Context, c Command, stdout, stderr *os.File) (Result, error) {
	defer stdout.Close()
	defer stderr.Close()
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	if c.MergeStderr {
		stderr = stdout
	}
	cmd, err := r.start(ctx, c, stdout, stderr)
	if err != nil {
		return Result{}, err
	}
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return Result{}, err
	}
	code := exitCode(cmd.ProcessState)
	return Result{Code: code, PID: cmd.Process.Pid, TimedOut: code != 0 && errors.Is(ctx.Err(), context.DeadlineExceeded)}, nil
}

// Check runs a command in the C locale and returns its standard output. A non-zero exit is an *ExitError.
func (r Runner) Check(ctx context.Context, c Command) (string, error) {
	env := map[string]string{"LC_ALL": "C"}
	maps.Copy(env, c.Env)
	c.Env = env
	result, err := r.Run(ctx, c)
	if err == nil && result.Code != 0 {
		err = &ExitError{Program: c.Argv[0], Result: result}
	}
	return result.Stdout, err
}

// Output is Check for a plain argument list.
func (r Runner) Output(ctx context.Context, argv ...string) (string, error) {
	return r.Check(ctx, Command{Argv: argv})
}

// Which returns the path of a program on the job's PATH or in the system's folders, or "".
func (r Runner) Which(name string) string { return lookPath(name, r.Env.Get("PATH")) }
