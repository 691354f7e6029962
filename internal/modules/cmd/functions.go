package cmd

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

type commandArgs struct {
	// Cmd is the command: a line of text, or a list of words.
	Cmd any `arg:"cmd,required"`
	Options
}

type runArgs struct {
	commandArgs
	// RaiseErr makes a failed command an error.
	RaiseErr bool `arg:"raise_err"`
}

// returns pairs a function's value with its command's exit status.
func (o Options) returns(v any, result ran) engine.Return {
	if o.IgnoreRetcode {
		return engine.Return{Value: v}
	}
	return engine.Return{Value: v, Code: result.Code}
}

// run runs a command and returns its output, with standard error mixed in.
func run(ctx context.Context, job *engine.Job, args runArgs) (engine.Return, error) {
	args.RedirectStderr = cmp.Or(args.RedirectStderr, new(true))
	result, err := args.run(ctx, job, args.Cmd)
	if args.RaiseErr && !args.IgnoreRetcode && result.Code != 0 {
		err = fmt.Errorf("the command exited with status %d: %s", result.Code, result.Stdout)
	}
	return args.returns(result.Stdout, result), err
}

// runShell runs a command in a shell, even from a template, and returns its output.
func runShell(ctx context.Context, job *engine.Job, args runArgs) (engine.Return, error) {
	args.PythonShell = cmp.Or(args.PythonShell, new(true))
	return run(ctx, job, args)
}

// runAll runs a command and returns its pid, retcode, stdout and stderr.
func runAll(ctx context.Context, job *engine.Job, args commandArgs) (engine.Return, error) {
	result, err := args.run(ctx, job, args.Cmd)
	return args.returns(result.dict(), result), err
}

// runStdout runs a command and returns its standard output.
func runStdout(ctx context.Context, job *engine.Job, args commandArgs) (engine.Return, error) {
	result, err := args.run(ctx, job, args.Cmd)
	return args.returns(result.Stdout, result), err
}

// runStderr runs a command and returns its standard error.
func runStderr(ctx context.Context, job *engine.Job, args commandArgs) (engine.Return, error) {
	result, err := args.run(ctx, job, args.Cmd)
	return args.returns(result.Stderr, result), err
}

// retcode runs a command and returns its exit status.
func retcode(ctx context.Context, job *engine.Job, args commandArgs) (engine.Return, error) {
	args.RedirectStderr = new(true)
	result, err := args.run(ctx, job, args.Cmd)
	return args.returns(result.retcode(), result), err
}

// runBackground starts a command that outlives the job, and returns its pid.
func runBackground(ctx context.Context, job *engine.Job, args commandArgs) (*value.Dict, error) {
	args.Background = true
	result, err := args.run(ctx, job, args.Cmd)
	return value.NewDict("pid", result.PID), err
}

type programArgs struct {
	// Cmd is the program's name or path.
	Cmd string `arg:"cmd,required"`
}

// which returns the path of a program, or None.
func which(ctx context.Context, job *engine.Job, args programArgs) (any, error) {
	return whichBin(ctx, job, programsArgs{[]string{args.Cmd}})
}

type programsArgs struct {
	// Cmds lists the programs' names.
	Cmds []string `arg:"cmds,required"`
}

// whichBin returns the path of the first of several programs that is installed, or None.
func whichBin(_ context.Context, job *engine.Job, args programsArgs) (any, error) {
	for _, name := range args.Cmds {
		if path := job.Host.Which(name); path != "" {
			return path, nil
		}
	}
	return nil, nil
}

// hasExec reports whether a program is installed.
func hasExec(_ context.Context, job *engine.Job, args programArgs) (bool, error) {
	return job.Host.Which(args.Cmd) != "", nil
}
