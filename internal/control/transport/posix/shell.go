package posix

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/pinch/pinch/internal/control/transport/remote"
)

// Shell runs a command in bash if that is the user's shell, else in /bin/sh. It has no input.
// Like any command given to ssh, it shows in the host's process list.
func (h *Host) Shell(ctx context.Context, command string) (remote.Result, error) {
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
	h.Log.Debug("ran a script", "status", result.Code, "stdout", remote.Excerpt(result.Stdout), "stderr", remote.Excerpt(result.Stderr))
	return result.Err()
}

// run runs a script to its end, feeding it input if there is any.
func (h *Host) run(ctx context.Context, program script, input io.Reader) (remote.Result, error) {
	if strings.ContainsRune(program.text, 0) {
		return remote.Result{}, errors.New("a shell command cannot hold a NUL character")
	}
	program.maxStderr = remote.MaxOutput
	s, err := h.start(ctx, program)
	if err != nil {
		return remote.Result{}, err
	}
	defer s.Close()
	if input != nil {
		go s.Feed(input, func() {})
	}
	return s.Collect(io.Discard)
}
