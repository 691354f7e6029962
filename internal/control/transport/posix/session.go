package posix

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// maxInline keeps a command line within what Dropbear takes.
	maxInline = 8000
	// linger is how long a process has to exit by itself before it is hung up on.
	linger = 50 * time.Millisecond
	// patience is the least time that a shell which has answered gets for a step of the stub's.
	patience = time.Minute
)

// script is a program for /bin/sh. It reports with `say WORD...`.
type script struct {
	text string
	// public lets the text go in a command line, which saves a round trip.
	public bool
	// maxStderr, if set, keeps more of standard error than a message needs.
	maxStderr int
}

// session is one running script.
type session struct {
	process Process
	// marker starts each line that the script says. All else before the last of them is noise: banners, prompts.
	marker string
	// Input and output pass through pipes, so that closing them ends a Write or Read whatever the link is doing.
	stdin, output *io.PipeWriter
	stdout        *bufio.Reader
	stderr        *Capture
	noise         Capture
	sudo          *Sudo

	done    chan struct{}
	status  int
	waitErr error
	// unbind stops the context of the start from ending the session.
	unbind func() bool
}

// start runs a script, through sudo if the host has that. The caller closes the session.
func (h *Host) start(ctx context.Context, program script) (*session, error) {
	s := &session{marker: rand.Text()[:16] + ":", sudo: h.Sudo, done: make(chan struct{})}
	s.stderr = &Capture{from: []byte(s.marker + "begin\n"), limit: cmp.Or(program.maxStderr, maxDiagnostics)}
	s.noise.limit = maxDiagnostics
	encoded := encode(h.prelude(s.marker) + program.text)
	// Sudo would write the whole of an inline script to its log.
	inline := program.public && len(encoded) < maxInline && h.Sudo == nil && !h.Indirect && !h.Terminal
	line := `exec /bin/sh -c 'eval "$(printf %b "$1")"' pinch '` + encoded + "'"
	if !inline {
		line = h.loader(s.marker)
	}
	if err := s.spawn(ctx, h, line); err != nil {
		return nil, err
	}
	if err := s.load(h, inline, encoded); err != nil {
		s.abandon()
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

func (s *session) spawn(ctx context.Context, h *Host, line string) (err error) {
	reader, writer := io.Pipe()
	s.output, s.stdout = writer, bufio.NewReaderSize(reader, 32<<10)
	var stdout, stderr io.Writer = writer, s.stderr
	var input *io.PipeReader
	input, s.stdin = io.Pipe()
	if h.Sudo != nil && h.Sudo.Password != "" {
		stdout, stderr = s.answerPrompts(stdout, stderr)
	}
	first := line
	if h.indirect() {
		first = "/bin/sh"
	}
	if s.process, err = h.Runner.Start(ctx, first, stdout, stderr); err != nil {
		_, _ = input.Close(), reader.Close()
		return err
	}
	go func() {
		_, err := io.Copy(s.process, input)
		_ = input.CloseWithError(err)
		_ = s.process.Close()
	}()
	go func() {
		s.status, s.waitErr = s.process.Wait()
		close(s.done)
		_ = writer.Close()
	}()
	s.unbind = context.AfterFunc(ctx, func() { s.abort(context.Cause(ctx)) })
	if h.indirect() {
		s.sendLine(line)
	}
	return nil
}

// load hands the script to the loader, and waits until it runs.
func (s *session) load(h *Host, inline bool, encoded string) error {
	_, lift := s.limit(h.Timeout, "the host's shell")
	defer lift()
	if !inline {
		// Sent any sooner, the script could be swallowed by an outer shell, a terminal or a password prompt.
		if h.indirect() || h.Terminal || h.Sudo != nil && h.Sudo.Password != "" {
			if _, _, err := s.hear(); err != nil {
				return h.explainStart(err)
			}
		}
		go s.sendLine(encoded)
	}
	for {
		word, _, err := s.hear()
		if err != nil {
			return h.explainStart(err)
		}
		if word == "begin" {
			s.noise.reset()
			return nil
		}
	}
}

func (h *Host) explainStart(err error) error {
	exit, exited := errors.AsType[*exitError](err)
	switch {
	case !exited:
		return err
	case h.Sudo != nil && strings.Contains(exit.output, "sudo"):
		return h.Sudo.explain(exit)
	}
	return fmt.Errorf("could not start /bin/sh on the host: it %w", exit)
}

// sendLine writes a line to the process. If that fails, the process has gone, and its output tells why.
func (s *session) sendLine(line string) {
	_, _ = io.WriteString(s.stdin, line+"\n")
}

// hear returns the next thing that the script says: a word, and the rest of the line.
func (s *session) hear() (word, rest string, err error) {
	var carried []byte
	for {
		line, err := s.stdout.ReadSlice('\n')
		line = append(carried, line...)
		if errors.Is(err, bufio.ErrBufferFull) {
			cut := len(line) - 1024
			_, _ = s.noise.Write(line[:cut])
			carried = line[cut:]
			continue
		}
		carried = nil
		// On a terminal, sudo's prompt can be on the same line as what follows it.
		line = bytes.ReplaceAll(line, []byte(s.marker+promptWord), nil)
		noise, said, found := bytes.Cut(line, []byte(s.marker))
		_, _ = s.noise.Write(noise)
		switch {
		case errors.Is(err, io.EOF):
			return "", "", s.ended()
		case err != nil:
			return "", "", err
		case found:
			word, rest, _ = strings.Cut(strings.TrimSpace(string(said)), " ")
			return word, rest, nil
		}
	}
}

// limit aborts the session unless it is lifted in time. Extending it starts the time again, until it is lifted.
func (s *session) limit(timeout time.Duration, awaited string) (extend, lift func()) {
	var lifted atomic.Bool
	timer := time.AfterFunc(timeout, func() {
		if !lifted.Load() {
			s.abort(fmt.Errorf("%s did not answer within %s%s", awaited, timeout, afterColon(s.diagnostics())))
		}
	})
	return func() { timer.Reset(timeout) }, func() {
		lifted.Store(true)
		timer.Stop()
	}
}

// interrupt ends the input, and makes reads of the output fail with the cause.
func (s *session) interrupt(cause error) {
	_ = s.output.CloseWithError(cause)
	_ = s.stdin.Close()
}

// abort interrupts the session, and stops the process.
func (s *session) abort(cause error) {
	s.interrupt(cause)
	s.process.Terminate()
	s.process.Hangup()
}

// exitError says how a script ended.
type exitError struct {
	status int
	output string
}

func (e *exitError) Error() string {
	return fmt.Sprintf("exited with status %d%s", e.status, afterColon(e.output))
}

// ended describes the end of a process whose output has ended.
func (s *session) ended() error {
	<-s.done
	if s.waitErr != nil {
		return s.waitErr
	}
	return &exitError{status: s.status, output: s.diagnostics()}
}

// diagnostics returns what the process printed that may explain a failure.
func (s *session) diagnostics() string {
	text := strings.ReplaceAll(s.noise.String()+s.stderr.String(), s.marker+promptWord, "")
	if s.sudo != nil && s.sudo.Password != "" {
		text = strings.ReplaceAll(text, s.sudo.Password, "***")
	}
	return Excerpt(text)
}

// close ends the process's input, gives it a moment to exit, and lets go of it.
func (s *session) close() {
	s.unbind()
	s.interrupt(io.ErrClosedPipe)
	select {
	case <-s.done:
	case <-time.After(linger):
	}
	s.process.Hangup()
}

// abandon closes a session that has failed.
func (s *session) abandon() {
	s.process.Terminate()
	s.close()
}
