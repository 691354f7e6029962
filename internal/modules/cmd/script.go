package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// TemplateData holds the variables of a script's template.
type TemplateData struct {
	// Defaults holds variables for the script's template.
	Defaults *value.Dict `arg:"defaults"`
	// Context holds variables that win over the defaults.
	Context *value.Dict `arg:"context"`
}

type scriptArgs struct {
	// Source is the script: a salt:// or HTTP URL, or a path on the host.
	Source string `arg:"source,required"`
	// Args holds the script's arguments, as one line of text.
	Args string `arg:"args"`
	Options
	TemplateData
}

// script fetches and runs a script, and returns its pid, retcode, stdout and stderr.
func script(ctx context.Context, job *engine.Job, args scriptArgs) (engine.Return, error) {
	result, err := args.runScript(ctx, job)
	return args.returns(result.dict(), result), err
}

// scriptRetcode fetches a script, renders it with Jinja unless told otherwise, runs it and returns its exit status.
func scriptRetcode(ctx context.Context, job *engine.Job, args scriptArgs) (engine.Return, error) {
	args.Template = cmp.Or(args.Template, "jinja")
	result, err := args.runScript(ctx, job)
	return args.returns(result.retcode(), result), err
}

func (s scriptArgs) runScript(ctx context.Context, job *engine.Job) (ran, error) {
	text, err := s.text(ctx, job)
	if err != nil {
		return ran{}, fmt.Errorf("getting the script: %w", err)
	}
	name, _, _ := strings.Cut(s.Source, "?")
	return s.runFile(ctx, job, fetch.Redact(s.Source), host.OnSystemDrive(s.Cwd), filepath.Ext(name), text, func(file string) (host.Command, error) {
		if host.Windows {
			return s.windowsScript(ctx, job, file)
		}
		return s.command(ctx, job, shell.Quote(file)+" "+s.Args)
	})
}

func (s scriptArgs) text(ctx context.Context, job *engine.Job) ([]byte, error) {
	source := s.Source
	if env, file, ok := tree.ParseURL(source, s.SaltEnv); ok && env != "" {
		source = "salt://" + file + "?saltenv=" + env
	}
	file, err := fetch.Locate(ctx, job, source)
	if err == nil {
		file, err = fetch.Templating{Template: s.Template, Context: s.Context, Defaults: s.Defaults}.Render(ctx, job, file, s.Extra)
	}
	if err != nil {
		return nil, err
	}
	return file.Read(ctx)
}

type codeArgs struct {
	// Lang is the interpreter, such as perl.
	Lang string `arg:"lang,required"`
	// Code is the program's text.
	Code string `arg:"code,required"`
	Options
	// Args lists the program's arguments.
	Args []string `arg:"args"`
}

// execCode runs a program's text with an interpreter, and returns its standard output.
func execCode(ctx context.Context, job *engine.Job, args codeArgs) (engine.Return, error) {
	result, err := args.runCode(ctx, job)
	return args.returns(result.Stdout, result), err
}

// execCodeAll runs a program's text with an interpreter, and returns its pid, retcode, stdout and stderr.
func execCodeAll(ctx context.Context, job *engine.Job, args codeArgs) (engine.Return, error) {
	result, err := args.runCode(ctx, job)
	return args.returns(result.dict(), result), err
}

func (c codeArgs) runCode(ctx context.Context, job *engine.Job) (ran, error) {
	suffix := ""
	if host.Windows && isPowerShell(c.Lang) {
		suffix = ".ps1"
	}
	return c.runFile(ctx, job, c.Lang, "", suffix, []byte(c.Code), func(file string) (host.Command, error) {
		if suffix != "" {
			return powerShellWith(c.Lang, append([]string{"-File", file}, c.Args...)...), nil
		}
		return host.Command{Argv: append([]string{c.Lang, file}, c.Args...)}, nil
	})
}

// runFile puts text in a file that only the command's user can read, for as long as the command runs.
func (o Options) runFile(
	ctx context.Context, job *engine.Job, label, dir, suffix string, text []byte, commandFor func(file string) (host.Command, error),
) (ran, error) {
	user := cmp.Or(o.RunAs, job.Host.RunAs)
	if _, err := o.folder(ctx, job, user); err != nil {
		return ran{}, err
	}
	var owner *host.User
	if user != "" {
		account, err := job.Host.User(ctx, user)
		if err != nil {
			return ran{}, err
		}
		owner = &account
	}
	if dir != "" {
		host.RemoveDeadScratch(dir) // a state run clears only the temporary folders
	} else if host.Windows && owner != nil {
		var err error
		if dir, err = folderFor(*owner); err != nil {
			return ran{}, fmt.Errorf("saving the script: %w", err)
		}
		if !o.Background {
			defer host.RemoveAll(dir) //nolint:errcheck // if it stays, the next state run removes it
		}
	}
	pattern := "." + host.Scratch(suffix)
	if o.Background {
		pattern = ".pinch-*" + suffix // it outlives the agent, and removes itself
	}
	file, err := writeProgram(dir, pattern, text, owner)
	if err != nil {
		return ran{}, fmt.Errorf("saving the script: %w", err)
	}
	var result ran
	command, err := commandFor(file)
	if err == nil {
		if o.Background && !host.Windows {
			command.Argv = append([]string{"/bin/sh", "-c", `"$@"; rm -f -- "$0"`, file}, command.Argv...)
		}
		result, err = o.execute(ctx, job, label, command)
	}
	if !result.background {
		_ = os.Remove(file) // a script may remove itself
	}
	return result, err
}

func writeProgram(dir, pattern string, text []byte, owner *host.User) (string, error) {
	if host.Windows {
		return writeWindowsProgram(dir, pattern, text, owner)
	}
	// A child forked meanwhile would hold the file open for writing, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	file, err := os.CreateTemp(dir, pattern)
	if err != nil {
		return "", err
	}
	_, err = file.Write(text)
	err = errors.Join(err, file.Chmod(0o500))
	if owner != nil {
		err = errors.Join(err, file.Chown(int(owner.UID), -1))
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}
