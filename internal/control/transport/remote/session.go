package remote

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

const defaultLinger = 50 * time.Millisecond

// NewMarker returns a marker for one session.
func NewMarker() string { return rand.Text()[:16] + ":" }

// Session is one running script, which says "begin" on both its outputs first. Set the fields, then call Start.
type Session struct {
	// Marker starts each line that the script says. All else before the last of them is noise: banners, prompts.
	Marker string
	// MaxStderr, if set, keeps more of standard error than a message needs.
	MaxStderr int
	// Linger, if set, is how long the process has to exit by itself before it is hung up on.
	Linger time.Duration
	// Watch, if set, wraps each output.
	Watch func(io.Writer) io.Writer
	// Prompt is text that is dropped from the output, even though it holds the marker.
	Prompt string
	// Tidy, if set, edits what the process printed before that goes in a message.
	Tidy func(string) string

	process Process
	// Input and output pass through pipes, so that closing them ends a Write or Read whatever the link is doing.
	stdin, output *io.PipeWriter
	stdout        *bufio.Reader
	stderr        *Capture
	noise         Capture

	done    chan struct{}
	status  int
	waitErr error
	// unbind stops the context of the start from ending the session.
	unbind func() bool
}

// Start runs a command line. Unless that fails, the caller closes the session.
func (s *Session) Start(ctx context.Context, runner Runner, line string) (err error) {
	s.done, s.noise.limit = make(chan struct{}), maxDiagnostics
	s.stderr = &Capture{from: []byte(s.Marker + "begin\n"), limit: cmp.Or(s.MaxStderr, maxDiagnostics)}
	reader, writer := io.Pipe()
	s.output, s.stdout = writer, bufio.NewReaderSize(reader, 32<<10)
	var stdout, stderr io.Writer = writer, s.stderr
	var input *io.PipeReader
	input, s.stdin = io.Pipe()
	if s.Watch != nil {
		stdout, stderr = s.Watch(stdout), s.Watch(stderr)
	}
	if s.process, err = runner.Start(ctx, line, stdout, stderr); err != nil {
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
	return nil
}

// SendLine writes a line to the process. If that fails, the process has gone, and its output tells why.
func (s *Session) SendLine(line string) {
	_, _ = io.WriteString(s.stdin, line+"\n")
}

// Feed copies input to the process, calling progress as it goes.
// A failed write needs no report: the process has gone, and its output tells why.
func (s *Session) Feed(input io.Reader, progress func()) {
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

// EndInput closes the process's standard input.
func (s *Session) EndInput() { _ = s.stdin.Close() }

// AwaitBegin waits until the script runs, and forgets the noise before it.
func (s *Session) AwaitBegin() error {
	for {
		word, _, err := s.Hear()
		if err != nil {
			return err
		}
		if word == "begin" {
			s.noise.reset()
			return nil
		}
	}
}

// Hear returns the next thing that the script says: a word, and the rest of the line.
func (s *Session) Hear() (word, rest string, err error) {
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
		// On a terminal, a prompt can be on the same line as what follows it.
		if s.Prompt != "" {
			line = bytes.ReplaceAll(line, []byte(s.Prompt), nil)
		}
		noise, said, found := bytes.Cut(line, []byte(s.Marker))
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

// Collect waits for the process to end, and returns the rest of its output. A copy of all standard output goes to also.
func (s *Session) Collect(also io.Writer) (Result, error) {
	stdout := Capture{limit: MaxOutput}
	if _, err := io.Copy(io.MultiWriter(&stdout, also), s.stdout); err != nil {
		return Result{}, err
	}
	<-s.done
	result := Result{Stdout: stdout.String(), Stderr: s.stderr.String(), Code: s.status}
	if stdout.truncated || s.stderr.truncated {
		result.Stderr += fmt.Sprintf("\npinch: output past %d MiB was dropped\n", MaxOutput>>20)
	}
	return result, s.waitErr
}

// Limit aborts the session unless it is lifted in time. Extending it starts the time again, until it is lifted.
func (s *Session) Limit(timeout time.Duration, awaited string) (extend, lift func()) {
	var lifted atomic.Bool
	timer := time.AfterFunc(timeout, func() {
		if !lifted.Load() {
			s.abort(fmt.Errorf("%s did not answer within %s%s", awaited, timeout, AfterColon(s.Diagnostics())))
		}
	})
	return func() { timer.Reset(timeout) }, func() {
		lifted.Store(true)
		timer.Stop()
	}
}

// Interrupt ends the input, and makes reads of the output fail with the cause.
func (s *Session) Interrupt(cause error) {
	_ = s.output.CloseWithError(cause)
	s.EndInput()
}

// abort interrupts the session, and stops the process.
func (s *Session) abort(cause error) {
	s.Interrupt(cause)
	s.process.Terminate()
	s.process.Hangup()
}

// ended describes the end of a process whose output has ended.
func (s *Session) ended() error {
	<-s.done
	if s.waitErr != nil {
		return s.waitErr
	}
	return &ExitError{Status: s.status, Output: s.Diagnostics()}
}

// Diagnostics returns what the process printed that may explain a failure.
func (s *Session) Diagnostics() string {
	text := s.noise.String() + s.stderr.String()
	if s.Prompt != "" {
		text = strings.ReplaceAll(text, s.Prompt, "")
	}
	if s.Tidy != nil {
		text = s.Tidy(text)
	}
	return Excerpt(text)
}

// AwaitExit gives the process some time to end.
func (s *Session) AwaitExit(timeout time.Duration) {
	select {
	case <-s.done:
	case <-time.After(timeout):
	}
}

// Close ends the process's input, gives it a moment to exit, and lets go of it.
func (s *Session) Close() {
	s.unbind()
	s.Interrupt(io.ErrClosedPipe)
	s.AwaitExit(cmp.Or(s.Linger, defaultLinger))
	s.process.Hangup()
}

// Abandon closes a session that has failed.
func (s *Session) Abandon() {
	s.process.Terminate()
	s.Close()
}
