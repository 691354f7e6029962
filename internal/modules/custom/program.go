package custom

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
)

const (
	protocol = 1
	// describe is the function that a program is first called with.
	describe = "__describe__"
)

type description struct {
	Functions   []string `arg:"functions"`
	Wants       []string `arg:"wants"`
	Unavailable string   `arg:"unavailable"`
}

// loadProgram copies a program to the host for the length of the job, and asks what it has.
func (l *Loader) loadProgram(ctx context.Context, job *engine.Job, m *module) (err error) {
	if m.program, err = l.install(ctx, m.file); err != nil {
		return err
	}
	answer, err := m.runProgram(ctx, job, describe, value.Args{}, nil)
	if err != nil {
		return err
	}
	fields, _ := answer.(*value.Dict)
	said, err := bind.Fields[description](fields)
	if m.declined = said.Unavailable != ""; m.declined {
		return errors.New(said.Unavailable)
	}
	if err != nil || len(said.Functions) == 0 {
		return fmt.Errorf(`it must answer %s with its functions, as in {"functions": ["present"]}`, describe)
	}
	for _, name := range said.Wants {
		if name != "grains" && name != "pillar" && name != "opts" {
			return fmt.Errorf("it wants '%s', and only grains, pillar and opts can be had", name)
		}
	}
	m.names, m.wants, m.functions = []string{m.stem}, said.Wants, map[string][]string{}
	for _, name := range said.Functions {
		m.functions[name] = nil
	}
	return nil
}

func (l *Loader) install(ctx context.Context, f *file) (string, error) {
	content, err := f.from.Open(ctx, f.env, f.path)
	if err != nil {
		return "", err
	}
	defer content.Close()
	dir, err := os.MkdirTemp(l.job.Host.Env.Get("TMPDIR"), host.Scratch(""))
	if err != nil {
		return "", err
	}
	l.job.AtEnd(func() { _ = host.RemoveAll(dir) })
	program := filepath.Join(dir, path.Base(f.path))
	copied, err := os.OpenFile(program, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(copied, content)
	return program, errors.Join(err, copied.Close())
}

// runProgram makes one call of a program: its request is the standard input, and its answer the standard output.
func (m *module) runProgram(ctx context.Context, job *engine.Job, function string, args value.Args, more *value.Dict) (any, error) {
	test := value.Truth(job.Opts.Get("test"))
	request := value.NewDict(
		"protocol", protocol, "function", function, "args", value.Tuple(args.Positional), "kwargs", args.Named.Clone(),
		"test", test, "id", job.ID(), "saltenv", job.Env(),
	)
	request.Update(more)
	for _, name := range m.wants {
		held, err := dunder(ctx, job, name)
		if err != nil {
			return nil, err
		}
		request.Set(name, held)
	}
	text, err := value.JSON(request, value.JSONStyle{})
	if err != nil {
		return nil, err
	}
	runner := job.Host
	runner.RunAs = "" // as for Python; its folder is closed to other users
	result, err := runner.Run(ctx, host.Command{
		Argv: []string{m.program, function}, Stdin: strings.NewReader(text + "\n"), Env: map[string]string{"PINCH_TEST": strconv.FormatBool(test)},
	})
	switch {
	case host.Windows && err != nil && ctx.Err() == nil:
		return nil, fmt.Errorf("%w; on Windows, a module is Python or a program such as an .exe, and a #! line means nothing", err)
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%w; if that folder is mounted noexec, set TMPDIR on the host", err)
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOEXEC):
		return nil, fmt.Errorf("%w; check that it is built for this host, or that its #! line names a program here and has no CR", err)
	case err != nil:
		return nil, err
	case result.Code != 0:
		return nil, &host.ExitError{Program: m.url(), Result: result}
	}
	if said := strings.TrimSpace(result.Stderr); said != "" {
		job.Log.Info(m.url() + " printed: " + said)
	}
	answer, err := value.ParseJSON([]byte(result.Stdout))
	if err != nil {
		return nil, fmt.Errorf("the output of %s is not one JSON value: %w", m.url(), err)
	}
	return answer, nil
}
