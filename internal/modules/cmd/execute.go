package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/lang/value"
)

// ran is a command's result, as the options present it.
type ran struct {
	host.Result
	background bool
}

// retcode is the exit status, or None for a command that is still running.
func (r ran) retcode() any {
	if r.background {
		return nil
	}
	return r.Code
}

func (r ran) dict() *value.Dict {
	return value.NewDict("pid", r.PID, "retcode", r.retcode(), "stdout", r.Stdout, "stderr", r.Stderr)
}

// run runs a command that is a line of text or a list of words.
func (o Options) run(ctx context.Context, job *engine.Job, command any) (ran, error) {
	command, err := o.rendered(ctx, job, command)
	if err != nil {
		return ran{}, err
	}
	start, err := o.command(ctx, job, command)
	if err != nil {
		return ran{}, err
	}
	return o.execute(ctx, job, value.Str(command), start)
}

// rendered returns a command as its template gives it, and renders cwd too.
func (o *Options) rendered(ctx context.Context, job *engine.Job, command any) (_ any, err error) {
	if line, ok := command.(string); ok && o.Template != "" {
		if command, err = o.render(ctx, job, "<command>", line); err == nil {
			o.Cwd, err = o.render(ctx, job, "<cwd>", o.Cwd)
		}
	}
	return command, err
}

func (o Options) render(ctx context.Context, job *engine.Job, name, text string) (string, error) {
	renderer, err := job.Renderer(ctx)
	if err != nil {
		return "", err
	}
	return renderer.Text(ctx, o.Template, render.File{Env: cmp.Or(o.SaltEnv, job.Env()), Path: name, Text: []byte(text)})
}

func (o Options) shell(job *engine.Job) string {
	return cmp.Or(o.Shell, job.Grains.Text("shell"), job.Host.Env.Get("SHELL"), "/bin/sh")
}

func (o Options) usesShell(ctx context.Context, job *engine.Job) bool {
	if o.PythonShell != nil {
		return *o.PythonShell
	}
	return engine.Direct(ctx) || job.Opts.Get("cmd_safe") == false
}

// command says which program to start, and with what.
func (o Options) command(ctx context.Context, job *engine.Job, command any) (host.Command, error) {
	switch {
	case o.EncodedCmd && !isPowerShell(o.shell(job)):
		return host.Command{}, errors.New("encoded_cmd needs shell: powershell, or pwsh")
	case o.EncodedCmd:
		return powerShellWith(o.shell(job), "-EncodedCommand", strings.TrimSpace(value.Raw(command))), nil
	case host.Windows:
		return o.windowsCommand(ctx, job, command)
	}
	argv, err := o.argv(ctx, job, command)
	return host.Command{Argv: argv}, err
}

func (o Options) argv(ctx context.Context, job *engine.Job, command any) ([]string, error) {
	items, listed := value.Items(command)
	switch useShell := o.usesShell(ctx, job); {
	case useShell && job.Host.Which(o.shell(job)) == "":
		return nil, fmt.Errorf("the shell %s is not available", o.shell(job))
	case useShell && listed:
		return append([]string{o.shell(job), "-c"}, value.Strings(items)...), nil
	case useShell:
		return []string{o.shell(job), "-c", value.Raw(command)}, nil
	case listed:
		return value.Strings(items), nil
	}
	words, err := shell.Split(value.Raw(command))
	if err != nil {
		return nil, fmt.Errorf("splitting the command into words: %w", err)
	}
	return words, nil
}

// execute runs a program. The label names it if it times out.
func (o Options) execute(ctx context.Context, job *engine.Job, label string, program host.Command) (ran, error) {
	accepted, err := o.acceptedCodes()
	if err != nil {
		return ran{}, err
	}
	command := host.Command{
		Argv: program.Argv, Line: program.Line, CleanEnv: true, User: cmp.Or(o.RunAs, job.Host.RunAs), Group: o.Group, Umask: o.Umask.mode,
		Timeout: o.timeLimit(), Background: o.Background, Password: o.Password, CodePage: o.codePage(),
		MergeStderr: o.RedirectStderr != nil && *o.RedirectStderr,
	}
	if command.Dir, err = o.folder(ctx, job, command.User); err != nil {
		return ran{}, err
	}
	if host.Windows {
		command.Env, command.CleanEnv, command.PathFirst = o.Env, o.CleanEnv, o.PrependPath
	} else if command.Env, err = o.environment(ctx, job, command.User); err != nil {
		return ran{}, err
	}
	if o.Stdin != nil && !o.Background {
		input := *o.Stdin
		if !o.StdinRawNewlines {
			input = strings.ReplaceAll(input, `\n`, "\n")
		}
		command.Stdin = strings.NewReader(input)
	}
	result, err := job.Host.Run(ctx, command)
	if err != nil {
		return ran{}, err
	}
	return ran{o.present(result, label, accepted), o.Background}, nil
}

func (o Options) timeLimit() time.Duration { return time.Duration(o.Timeout * float64(time.Second)) }

func (o Options) acceptedCodes() ([]int, error) {
	var codes []int
	for _, text := range o.SuccessRetcodes {
		code, err := strconv.Atoi(text)
		if err != nil {
			return nil, fmt.Errorf("success_retcodes must list whole numbers, not '%s'", text)
		}
		codes = append(codes, code)
	}
	return codes, nil
}

func (o Options) present(result host.Result, label string, accepted []int) host.Result {
	holdsAny := func(output string, texts []string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(output, text) })
	}
	result.Stdout, result.Stderr = o.text(result.Stdout), o.text(result.Stderr)
	if o.EncodedCmd && result.Code == 0 && strings.HasPrefix(result.Stderr, "#< CLIXML") {
		result.Stderr = "" // PowerShell's reports of progress
	}
	switch {
	case result.TimedOut:
		// Trees test for these very words.
		result.Code, result.Stdout, result.Stderr = 1, fmt.Sprintf("%s : Timed out after %v seconds", label, o.Timeout), ""
	case slices.Contains(accepted, result.Code), holdsAny(result.Stdout, o.SuccessStdout), holdsAny(result.Stderr, o.SuccessStderr):
		result.Code = 0
	}
	if o.HideOutput {
		result.Stdout, result.Stderr = "", ""
	}
	return result
}

func (o Options) text(output string) string {
	if o.Rstrip {
		output = strings.TrimRightFunc(output, unicode.IsSpace)
	}
	return strings.ToValidUTF8(output, "\uFFFD")
}

// folder returns where the command runs: cwd, else the user's home, else the root.
func (o Options) folder(ctx context.Context, job *engine.Job, user string) (string, error) {
	if o.Cwd != "" {
		if o.Cwd = host.OnSystemDrive(o.Cwd); !isFolder(o.Cwd) {
			return "", fmt.Errorf("cwd must be the absolute path of a folder that exists, and '%s' is not", o.Cwd)
		}
		return o.Cwd, nil
	}
	home := job.Host.Env.Get("HOME")
	if host.Windows {
		home = job.Host.Env.Get("USERPROFILE")
	}
	if user != "" {
		account, err := job.Host.User(ctx, user)
		if err != nil {
			return "", err
		}
		home = account.Home
	}
	switch {
	case isFolder(home):
		return home, nil
	case host.Windows:
		return filepath.VolumeName(host.SystemRoot()) + `\`, nil
	}
	return "/", nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() && filepath.IsAbs(path)
}
