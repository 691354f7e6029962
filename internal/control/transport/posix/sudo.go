package posix

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"github.com/pinch/pinch/internal/control/transport/remote"
)

// promptWord follows the marker in sudo's prompt.
const promptWord = "password"

// Sudo says how to become another user.
type Sudo struct {
	// User is root if empty. It holds nothing that a login shell would treat specially between single quotes.
	User     string
	Password string
	// KeepAgent carries a forwarded ssh-agent past sudo.
	KeepAgent bool
}

// wrap puts sudo before a command line.
func (s *Sudo) wrap(line, prompt string) string {
	words := []string{"sudo", "-H", "-n"}
	if s.Password != "" {
		words = []string{"sudo", "-H", "-S", "-p", prompt}
	}
	if s.User != "" {
		words = append(words, "-u", Quote(s.User))
	}
	words = append(words, line)
	if s.KeepAgent {
		words = append(words, `"$SSH_AUTH_SOCK"`)
	}
	return strings.Join(words, " ")
}

func (s *Sudo) explain(exit *remote.ExitError) error {
	var hint string
	switch {
	case strings.Contains(exit.Output, "must have a tty"):
		hint = "; set 'tty: True' for this host"
	case strings.Contains(exit.Output, "password is required"):
		hint = "; set sudo_passwd or passwd for this host, or use --askpass"
	}
	return fmt.Errorf("sudo failed: %s%s", exit.Output, hint)
}

// answerPrompts has a session give the password when sudo asks on either output. Nothing else knows the prompt.
func (s *Sudo) answerPrompts(session *remote.Session) {
	var asked atomic.Bool
	answer := func() {
		if asked.Swap(true) {
			session.Interrupt(errors.New("sudo rejected the password; check this host's sudo_passwd, or else its passwd"))
			return
		}
		session.SendLine(s.Password)
	}
	session.Prompt = session.Marker + promptWord
	session.Tidy = func(text string) string { return strings.ReplaceAll(text, s.Password, "***") }
	session.Watch = func(w io.Writer) io.Writer {
		return &promptWatcher{Writer: w, prompt: []byte(session.Prompt), end: []byte(session.Marker + "begin"), answer: answer}
	}
}

// promptWatcher passes output on, and calls answer for each prompt in it, until it sees end.
type promptWatcher struct {
	io.Writer
	prompt, end []byte
	answer      func()

	recent []byte
	ended  bool
}

func (w *promptWatcher) Write(p []byte) (int, error) {
	if !w.ended {
		w.recent = append(w.recent, p...)
		w.ended = bytes.Contains(w.recent, w.end)
		if _, after, found := bytes.Cut(w.recent, w.prompt); found && !w.ended {
			w.recent = after
			w.answer()
		}
		w.recent = w.recent[max(len(w.recent)-len(w.prompt), 0):]
	}
	return w.Writer.Write(p)
}
