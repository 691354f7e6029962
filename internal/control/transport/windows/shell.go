package windows

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/control/transport/remote"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/shell"
)

// Shell runs a command in cmd or PowerShell. It has no input, and shows in the host's process list.
func (h *Host) Shell(ctx context.Context, command string) (remote.Result, error) {
	if strings.ContainsRune(command, 0) {
		return remote.Result{}, errors.New("a shell command cannot hold a NUL character")
	}
	command = strings.TrimSpace(command)
	return h.run(ctx, fmt.Sprintf("Invoke-Shell %s %s %s", shell.QuotePowerShell(h.ShellType), shell.QuotePowerShell(command), shell.QuotePowerShell(argument(command))), nil)
}

// Run implements remote.Worker.
func (h *Host) Run(ctx context.Context, command string) error {
	return h.check(h.Shell(ctx, command))
}

// Authorize has sshd accept a public key for this user, unless it does already.
func (h *Host) Authorize(ctx context.Context, key string) error {
	return h.check(h.run(ctx, "Add-Key "+shell.QuotePowerShell(key), nil))
}

// MakeFolder implements remote.Worker.
func (h *Host) MakeFolder(ctx context.Context, path string) error {
	if err := refusePOSIX(path); err != nil {
		return err
	}
	return h.check(h.run(ctx, "$null = [IO.Directory]::CreateDirectory("+quotePath(path)+"); 0", nil))
}

// CopyFile implements remote.Worker. A new file inherits its folder's permissions, and an old one keeps its own.
func (h *Host) CopyFile(ctx context.Context, paths remote.Copy) error {
	if err := refusePOSIX(paths.Remote); err != nil {
		return err
	}
	file, err := os.Open(paths.Local)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	call := fmt.Sprintf("Receive-File %s %s %d", quotePath(paths.Remote), shell.QuotePowerShell(info.Name()), info.Size())
	if err := h.check(h.run(ctx, call, io.LimitReader(file, info.Size()))); err != nil {
		return fmt.Errorf("copying %s to %s: %w", paths.Local, paths.Remote, err)
	}
	return nil
}

func refusePOSIX(path string) error {
	if forWindows(path) != path {
		return fmt.Errorf("%s is not a path on Windows; start it with a drive, ~ or a %%VARIABLE%%", path)
	}
	return nil
}

// RunScript implements remote.Worker.
func (h *Host) RunScript(ctx context.Context, local string, args []string) error {
	content, err := os.ReadFile(local)
	if err != nil {
		return err
	}
	extension := strings.ToLower(filepath.Ext(local))
	content, arguments, err := prepareScript(extension, content, args)
	if err == nil {
		err = h.check(h.run(ctx, "Invoke-Script "+shell.QuotePowerShell(extension)+" "+shell.QuotePowerShell(arguments), sized(content)))
	}
	if err != nil {
		return fmt.Errorf("running %s: %w", local, err)
	}
	return nil
}

var lineEnd = lazy.Regexp(`\r?\n`)

// prepareScript returns a script as its interpreter needs it, and its arguments with a space before each.
func prepareScript(extension string, content []byte, args []string) (script []byte, arguments string, err error) {
	const bom = "\uFEFF"
	content = bytes.TrimPrefix(content, []byte(bom))
	switch extension {
	case ".ps1":
		// Windows PowerShell reads a file with no byte order mark in the system's code page.
		if utf8.Valid(content) {
			content = append([]byte(bom), content...)
		}
		for _, arg := range args {
			arguments += " " + argument(arg)
		}
	case ".cmd", ".bat":
		// Without carriage returns, cmd loses its place at labels.
		content = lineEnd().ReplaceAll(content, []byte("\r\n"))
		for _, arg := range args {
			arguments += " " + shell.QuoteCmd(arg)
		}
	default:
		return nil, "", errors.New("on Windows, the script's name must end in .ps1, .cmd or .bat")
	}
	return content, arguments, nil
}

var beforeQuote = lazy.Regexp(`(\\*)"`)

// argument makes text one argument of a program that splits its command line as the C library does.
func argument(text string) string {
	trailing := text[len(strings.TrimRight(text, `\`)):]
	return `"` + beforeQuote().ReplaceAllString(text, `$1$1\"`) + trailing + `"`
}

func (h *Host) check(result remote.Result, err error) error {
	if err != nil {
		return err
	}
	h.Log.Debug("ran a script", "status", result.Code, "stdout", remote.Excerpt(result.Stdout), "stderr", remote.Excerpt(result.Stderr))
	return result.Err()
}

// run makes a call of shell.ps1 that yields a status, and feeds it input if there is any.
func (h *Host) run(ctx context.Context, call string, input io.Reader) (remote.Result, error) {
	if input == nil {
		input = strings.NewReader("")
	}
	s := &remote.Session{MaxStderr: remote.MaxOutput}
	if err := h.start(ctx, s, script{source: "shell.ps1", call: "$status = & { " + call + ` }; Send-Line "exit $status"`, input: input}); err != nil {
		return remote.Result{}, err
	}
	defer s.Close()
	var end tail
	result, err := s.Collect(&end)
	if err != nil {
		return remote.Result{}, err
	}
	_, said, found := strings.Cut(string(end), s.Marker)
	if !found {
		return remote.Result{}, fmt.Errorf("the host's PowerShell %w", &remote.ExitError{Status: result.Code, Output: s.Diagnostics()})
	}
	said, _, _ = strings.Cut(said, "\n")
	word, rest, _ := strings.Cut(said, " ")
	if result.Code, err = strconv.Atoi(rest); word != "exit" || err != nil {
		return remote.Result{}, failure(word, rest)
	}
	result.Stdout, _, _ = strings.Cut(result.Stdout, s.Marker)
	result.Stderr = plainText(result.Stderr)
	return result, nil
}

// tail keeps the end of an output, where the script says how the command ended.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const keep = 64 << 10
	*t = append(*t, p...)
	*t = (*t)[max(len(*t)-keep, 0):]
	return len(p), nil
}
