package cmd

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/host/acl"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/lang/value"
)

// windowsCommand says how to start a command on Windows. As in Salt, any shell but PowerShell means cmd.exe.
func (o Options) windowsCommand(ctx context.Context, job *engine.Job, command any) (host.Command, error) {
	items, listed := value.Items(command)
	switch useShell := o.usesShell(ctx, job); {
	case isPowerShell(o.shell(job)):
		return powerShellWith(o.shell(job), "-Command", o.framed(lineOf(command))), nil
	case useShell && listed:
		line, err := shell.BatchLine(value.Strings(items))
		return host.Command{Argv: []string{cmdExe()}, Line: line}, err
	case useShell:
		return inCmd(value.Raw(command))
	case listed:
		return host.Command{Argv: value.Strings(items)}, nil
	}
	line := strings.TrimSpace(value.Raw(command))
	return host.Command{Argv: shell.SplitWindows(line), Line: line}, nil
}

func cmdExe() string { return filepath.Join(host.SystemRoot(), "System32", "cmd.exe") }

func inCmd(command string) (host.Command, error) {
	line, err := shell.CmdLine(command)
	return host.Command{Argv: []string{cmdExe()}, Line: line}, err
}

// windowsScript says how to start a script. One that runs in the background removes itself.
func (s scriptArgs) windowsScript(ctx context.Context, job *engine.Job, file string) (host.Command, error) {
	if strings.EqualFold(filepath.Ext(file), ".ps1") && !isPowerShell(s.shell(job)) {
		s.Shell = "powershell" // cmd.exe would open it in an editor
	}
	if isPowerShell(s.shell(job)) {
		call := "& " + shell.QuotePowerShell(file) + " " + s.Args
		if s.Background {
			call = "try{" + call + "\n}finally{Remove-Item -LiteralPath " + shell.QuotePowerShell(file) + "}"
		}
		return s.windowsCommand(ctx, job, call)
	}
	call := shell.QuoteCmd(file) + " " + strings.TrimSpace(s.Args)
	if s.Background {
		return inCmd(call + " & del " + shell.QuoteCmd(file))
	}
	return s.windowsCommand(ctx, job, call)
}

// folderFor makes a temporary folder for another user, who could not look into the agent's own.
func folderFor(user host.User) (string, error) {
	dir, err := os.MkdirTemp(filepath.Join(host.SystemRoot(), "Temp"), host.Scratch(""))
	if err != nil {
		return "", err
	}
	return dir, host.ChangeAccess(dir, false, acl.Private(acl.ToFiles|acl.ToFolders, host.OwnSID(), user.SID))
}

// writeWindowsProgram saves a script that no ordinary user can read or change, but for the one that runs it.
func writeWindowsProgram(dir, pattern string, text []byte, user *host.User) (string, error) {
	file, err := os.CreateTemp(dir, pattern)
	if err != nil {
		return "", err
	}
	private := acl.Private(0, host.OwnSID())
	if user != nil {
		private = acl.Private(0, host.OwnSID(), user.SID)
	}
	if err := cmp.Or(file.Close(), host.WriteBytes(file.Name(), text, host.WriteOptions{Access: private})); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// codePage returns the code page of a command's output, or 0 for Salt's default.
func (o Options) codePage() uint32 {
	const utf8 = 65001
	if o.WindowsCodePage == utf8 {
		return 0
	}
	return uint32(o.WindowsCodePage)
}
