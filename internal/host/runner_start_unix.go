//go:build unix

package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"strings"
)

func (r Runner) start(ctx context.Context, c Command, stdout, stderr *os.File) (*exec.Cmd, error) {
	cmd, err := r.prepare(ctx, c, stdout, stderr)
	if err != nil {
		return nil, err
	}
	err = cmd.Start()
	if errors.Is(err, fs.ErrPermission) && c.Dir != "" && os.Geteuid() == 0 {
		if cmd, err = r.prepare(ctx, c, stdout, stderr); err == nil {
			err = startFromWithin(cmd)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", c.Argv[0], err)
	}
	return cmd, nil
}

func (r Runner) prepare(ctx context.Context, c Command, stdout, stderr *os.File) (*exec.Cmd, error) {
	if len(c.Argv) == 0 {
		return nil, errors.New("the command is empty")
	}
	if c.User == "" {
		c.User = r.RunAs
	}
	if c.Umask == nil {
		c.Umask = r.Umask
	}
	env := map[string]string{}
	if !c.CleanEnv {
		env = r.Env.All()
	}
	attributes, err := r.identity(ctx, c, env)
	if err != nil {
		return nil, err
	}
	maps.Copy(env, c.Env)

	program := c.Argv[0]
	if !strings.ContainsAny(program, pathSeparators) {
		if program = lookPath(program, env["PATH"]); program == "" {
			return nil, &exec.Error{Name: c.Argv[0], Err: exec.ErrNotFound}
		}
	}
	cmd := command(ctx, program, c)
	cmd.Env = make([]string, 0, len(env))
	for name, text := range env {
		cmd.Env = append(cmd.Env, name+"="+text)
	}
	if stdout != nil {
		cmd.Stdout, cmd.Stderr = stdout, stderr
	}
	cmd.Dir, cmd.Stdin, cmd.SysProcAttr, cmd.WaitDelay = c.Dir, c.Stdin, attributes, pipeGrace
	return cmd, nil
}

func decoded(output string, _ uint32) string { return output }
