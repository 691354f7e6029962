package posix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/control/transport/remote"
	"github.com/pinch/pinch/internal/lang/lazy"
)

// maxInline keeps a command line within what Dropbear takes.
const maxInline = 8000

// script is a program for /bin/sh. It reports with `say WORD...`.
type script struct {
	text string
	// public lets the text go in a command line, which saves a round trip.
	public bool
	// maxStderr, if set, keeps more of standard error than a message needs.
	maxStderr int
}

// start runs a script, through sudo if the host has that. The caller closes the session.
func (h *Host) start(ctx context.Context, program script) (*remote.Session, error) {
	s := &remote.Session{Marker: remote.NewMarker(), MaxStderr: program.maxStderr}
	if h.Sudo != nil && h.Sudo.Password != "" {
		h.Sudo.answerPrompts(s)
	}
	encoded := encode(h.prelude(s.Marker) + program.text)
	// Sudo would write the whole of an inline script to its log.
	inline := program.public && len(encoded) < maxInline && h.Sudo == nil && !h.Indirect && !h.Terminal
	line := `exec /bin/sh -c 'eval "$(printf %b "$1")"' pinch '` + encoded + "'"
	if !inline {
		line = h.loader(s.Marker)
	}
	if err := h.spawn(ctx, s, line); err != nil {
		return nil, err
	}
	if err := h.load(s, inline, encoded); err != nil {
		s.Abandon()
		return nil, err
	}
	return s, nil
}

// prelude begins every script.
func (h *Host) prelude(marker string) string {
	text := "marker=" + marker + "\n" + `say() { printf '%s\n' "$marker$*"; }` + "\n"
	if h.Sudo != nil && h.Sudo.KeepAgent {
		text += `[ -z "$1" ] || export SSH_AUTH_SOCK="$1"` + "\n"
	}
	if h.Path != "" {
		text += "export PATH=" + quotePath(h.Path) + "\n"
	}
	return text + "[ -t 2 ] || say begin >&2\nsay begin\n"
}

// loader returns a command line that reads a script from standard input and runs it.
// Quotes split the marker, so that a terminal's echo of the line is not taken for an answer.
func (h *Host) loader(marker string) string {
	split := strings.TrimSuffix(marker, ":") + `":"`
	line := `/bin/sh -c '[ -t 0 ] && stty raw -echo; echo ` + split + `ready; ` +
		`IFS= read -r script && eval "$(printf %b "$script")"' pinch`
	if h.Sudo == nil {
		return "exec " + line
	}
	elevated := "exec " + h.Sudo.wrap(line, split+promptWord)
	if h.Indirect && cmp.Or(h.Sudo.User, "root") == "root" {
		// Only the host knows who a wrapper lands as, and a container seldom has sudo.
		return `[ "$(id -u)" = 0 ] && exec ` + line + "; " + elevated
	}
	return elevated
}

// indirect reports whether the command line must be read by /bin/sh, not by the login shell.
func (h *Host) indirect() bool {
	return h.Indirect || h.Sudo != nil && h.Sudo.KeepAgent
}

func (h *Host) spawn(ctx context.Context, s *remote.Session, line string) error {
	if !h.indirect() {
		return s.Start(ctx, h.Runner, line)
	}
	if err := s.Start(ctx, h.Runner, "/bin/sh"); err != nil {
		return err
	}
	s.SendLine(line)
	return nil
}

// load hands the script to the loader, and waits until it runs.
func (h *Host) load(s *remote.Session, inline bool, encoded string) error {
	_, lift := s.Limit(h.Timeout, "the host's shell")
	defer lift()
	if !inline {
		// Sent any sooner, the script could be swallowed by an outer shell, a terminal or a password prompt.
		if h.indirect() || h.Terminal || h.Sudo != nil && h.Sudo.Password != "" {
			if _, _, err := s.Hear(); err != nil {
				return h.explainStart(err)
			}
		}
		go s.SendLine(encoded)
	}
	return h.explainStart(s.AwaitBegin())
}

func (h *Host) explainStart(err error) error {
	exit, exited := errors.AsType[*remote.ExitError](err)
	const cannotRun, notFound = 126, 127 // what a POSIX shell says of a program, such as sudo
	switch {
	case !exited:
		return err
	case exit.Status != cannotRun && exit.Status != notFound && unknownExec().MatchString(exit.Output):
		return remote.StartError{Cause: fmt.Errorf("could not start /bin/sh on the host: it %w", exit), OtherFamily: true}
	case h.Sudo != nil && strings.Contains(exit.Output, "sudo"):
		return h.Sudo.explain(exit)
	}
	return remote.StartError{Cause: fmt.Errorf("could not start /bin/sh on the host: it %w", exit)}
}

// unknownExec matches how cmd and PowerShell, in any language, name the first word of a line that is meant for /bin/sh.
var unknownExec = lazy.Regexp(`\bexec\b`)
