// Package remote is what driving a POSIX host and driving a Windows one share: a running script that reports in
// marked lines, the agent's stream, and the order of a bootstrap.
package remote

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/pinch/pinch/internal/control/agents"
)

const (
	// MaxOutput is how much of each of a command's outputs is kept.
	MaxOutput = 16 << 20
	// Patience is the least time that a shell which has answered gets for a step of starting the agent.
	Patience = time.Minute
)

// Runner starts programs on a host.
type Runner interface {
	// Start has the host's shell run a command line. The context bounds only the start.
	Start(ctx context.Context, line string, stdout, stderr io.Writer) (Process, error)
}

// Process is a running command. Writes go to its standard input, which Close ends.
type Process interface {
	io.WriteCloser
	// Wait returns the exit status once all output is written, or an error if there is no status.
	Wait() (int, error)
	// Hangup lets go of the process, which may run on.
	Hangup()
	// Terminate asks the process to stop.
	Terminate()
}

// Result is the outcome of a command.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Err returns an error unless the status is zero.
func (r Result) Err() error {
	if r.Code == 0 {
		return nil
	}
	return &ExitError{Status: r.Code, Output: Excerpt(r.Stdout + r.Stderr)}
}

// ExitError says how a script ended.
type ExitError struct {
	Status int
	Output string
}

func (e *ExitError) Error() string {
	return fmt.Sprintf("exited with status %d%s", e.Status, AfterColon(e.Output))
}

// StartError says that nothing ran, because the host's shell is not one that the script can run in.
type StartError struct {
	Cause error
	// OtherFamily says that the host may well be Windows where POSIX was tried, or the reverse.
	OtherFamily bool
}

func (e StartError) Error() string { return e.Cause.Error() }
func (e StartError) Unwrap() error { return e.Cause }

// Agent says which agent to start, and where to keep it.
type Agent struct {
	Binaries []agents.Binary
	// Dir, if set, is the only place for the cache.
	Dir string
	// Suffix ends the name of the cache's folder.
	Suffix string
	Wipe   bool
}

// CacheName names an agent's file on a host.
func CacheName(b agents.Binary) string {
	return fmt.Sprintf("pinch-agent-%.16s", b.SHA256)
}
