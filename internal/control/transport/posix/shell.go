package posix

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// MaxOutput is how much of each of a command's outputs is kept.
const MaxOutput = 16 << 20

// Result is the outcome of a command.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Shell runs a command in bash if that is the user's shell, else in /bin/sh. It has no input.
// Like any command given to ssh, it shows in the host's process list.
func (h *Host) Shell(ctx context.Context, command string) (Result, error) {
	// Started by sshd, bash reads .bashrc unless told not to, and would chatter a second time.
	text := `case $SHELL in */bash) set -- "$SHELL" --norc ;; *) set -- /bin/sh ;; esac` + "\n" +
		h.setUmask() + `exec "$@" -c ` + Quote(command) + " </dev/null"
	return h.run(ctx, script{text: text, public: true}, nil)
}

// Run runs commands in /bin/sh, out of sight of the process list. A status other than zero is an error.
func (h *Host) Run(ctx context.Context, commands string) error {
	return h.check(ctx, h.setUmask()+"set --\neval "+Quote(commands)+" </dev/null", nil)
}

func (h *Host) check(ctx context.Context, text string, input io.Reader) error {
	result, err := h.run(ctx, script{text: text}, input)
	if err != nil {
		return err
	}
	h.Log.Debug("ran a script", "status", result.Code, "stdout", Excerpt(result.Stdout), "stderr", Excerpt(result.Stderr))
	if result.Code != 0 {
		return &exitError{status: result.Code, output: Excerpt(result.Stdout + result.Stderr)}
	}
	return nil
}

// run runs a script to its end, feeding it input if there is any.
func (h *Host) run(ctx context.Context, program script, input io.Reader) (Result, error) {
	if strings.ContainsRune(program.text, 0) {
		return Result{}, errors.New("a shell command cannot hold a NUL character")
	}
	program.maxStderr = MaxOutput
	s, err := h.start(ctx, program)
	if err != nil {
		return Result{}, err
	}
	defer s.close()
	if input != nil {
		go s.feed(input, func() {})
	}
	stdout := Capture{limit: MaxOutput}
	if _, err := io.Copy(&stdout, s.stdout); err != nil {
		return Result{}, err
	}
	<-s.done
	result := Result{Stdout: stdout.String(), Stderr: s.stderr.String(), Code: s.status}
	if stdout.truncated || s.stderr.truncated {
		result.Stderr += fmt.Sprintf("\npinch: output past %d MiB was dropped\n", MaxOutput>>20)
	}
	return result, s.waitErr
}

// feed copies input to the process, calling progress as it goes.
// A failed write needs no report: the process has gone, and its output tells why.
func (s *session) feed(input io.Reader, progress func()) {
	buffer := make([]byte, 256<<10)
	for {
		n, readErr := input.Read(buffer)
		if _, err := s.stdin.Write(buffer[:n]); err != nil || errors.Is(readErr, io.EOF) {
			return
		}
		if readErr != nil {
			s.abort(readErr)
			return
		}
		progress()
	}
}
