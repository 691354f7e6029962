// Package windows drives a Windows host: it runs commands, and starts the agent.
//
// The login shell, which may be cmd, PowerShell or a port of bash, only ever sees one fixed command line, with nothing
// in it that any of them would change. That starts Windows PowerShell, which reads a script from standard input.
// No file is run as a script, so the execution policy has no say.
package windows

import (
	"bytes"
	"context"
	"embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/control/transport/remote"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/shell"
)

// Host is a machine reached through a Runner, which must give commands no terminal and pass bytes unchanged.
type Host struct {
	Runner remote.Runner
	// ShellType runs the user's commands: "cmd" or "powershell". If it is empty, the shell that sshd uses does, else cmd.
	ShellType string
	// Path replaces PATH; variables in it are expanded.
	Path string
	// Timeout bounds the wait for PowerShell.
	Timeout time.Duration
	Log     *slog.Logger
}

//go:embed *.ps1
var sources embed.FS

// loader must not mention the automatic variable for input, or PowerShell would read all of that as text.
//
// It takes only the handle from the console's stream. In .NET Framework, that stream waits on an empty pipe before it reads,
// and with sshd's overlapped pipes the wait never ends. The FileStream has no buffer, so it leaves the agent's bytes alone.
const loader = `if(($mode="$($ExecutionContext.SessionState.LanguageMode)")-ne'FullLanguage'){$mode;exit 1};` +
	`$stdin=[Console]::OpenStandardInput();` +
	`$handle=$stdin.GetType().GetField('_handle',[Reflection.BindingFlags]'Instance,NonPublic').GetValue($stdin);` +
	`$stdin=[IO.BinaryReader]::new([IO.FileStream]::new($handle,[IO.FileAccess]::Read,1));` +
	`&([ScriptBlock]::Create([Text.Encoding]::UTF8.GetString($stdin.ReadBytes($stdin.ReadInt32()))))`

// commandLine leaves out ".exe", so that a login which lands in WSL does not find the program, and is taken for Linux.
func commandLine() string {
	return "powershell -NoProfile -NonInteractive -InputFormat None -EncodedCommand " + shell.EncodePowerShell(loader)
}

// script is a call of the functions in one of the sources.
type script struct {
	source, call string
	// input follows the script, and then standard input ends. Without it, that stays open.
	input io.Reader
}

// start runs a script in a session that is not yet started. Unless it fails, the caller closes the session.
func (h *Host) start(ctx context.Context, s *remote.Session, program script) error {
	s.Marker, s.Tidy = remote.NewMarker(), plainText
	text, err := h.compose(s.Marker, program)
	if err != nil {
		return err
	}
	if err := s.Start(ctx, h.Runner, commandLine()); err != nil {
		return err
	}
	go func() {
		s.Feed(sized(text), func() {})
		if program.input != nil {
			s.Feed(program.input, func() {})
			s.EndInput()
		}
	}()
	_, lift := s.Limit(h.Timeout, "the host's PowerShell")
	defer lift()
	if err := s.AwaitBegin(); err != nil {
		s.Abandon()
		return explainStart(err)
	}
	return nil
}

func (h *Host) compose(marker string, program script) ([]byte, error) {
	text := fmt.Appendf(nil, "$marker = %s\n$setPath = %s\n", shell.QuotePowerShell(marker), shell.QuotePowerShell(forWindows(h.Path)))
	for _, name := range []string{"system.ps1", "common.ps1", program.source} {
		source, err := sources.ReadFile(name)
		if err != nil {
			return nil, err
		}
		text = append(text, source...)
	}
	return fmt.Appendf(text, "Invoke-Main { %s }\n", program.call), nil
}

// sized puts the length before some bytes, as the scripts read them.
func sized(data []byte) io.Reader {
	return io.MultiReader(bytes.NewReader(binary.LittleEndian.AppendUint32(nil, uint32(len(data)))), bytes.NewReader(data))
}

func explainStart(err error) error {
	exit, exited := errors.AsType[*remote.ExitError](err)
	switch {
	case !exited:
		return err
	case strings.Contains(exit.Output, "ConstrainedLanguage"):
		return errors.New("a policy on the host confines this user's PowerShell to Constrained Language mode, in which Pinch cannot start; " +
			"exempt the user, or enrol the host with a hub")
	}
	return remote.StartError{Cause: fmt.Errorf("could not start PowerShell on the host: it %w", exit), OtherFamily: true}
}

// forWindows drops a path that was written for POSIX hosts, as one in a mixed roster's defaults is.
func forWindows(path string) string {
	if strings.HasPrefix(path, "/") || strings.HasPrefix(path, "$") {
		return ""
	}
	return path
}

var homePrefix = lazy.Regexp(`^~([/\\]|$)`)

// quotePath returns an expression for a full path, in which %NAME% and a leading ~ are expanded.
func quotePath(path string) string {
	return "(Expand-Path " + shell.QuotePowerShell(homePrefix().ReplaceAllString(path, "%USERPROFILE%$1")) + ")"
}
