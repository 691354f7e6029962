package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/pinch/pinch/internal/lang/shell"
)

// lookPath tries each ending in PATHEXT. It never looks in the working folder.
func lookPath(name, path string) string {
	if filepath.IsAbs(name) {
		found, _ := exec.LookPath(name)
		return found
	}
	system := filepath.Join(SystemRoot(), "System32")
	for _, dir := range append(filepath.SplitList(path), system, SystemRoot(), filepath.Join(system, `WindowsPowerShell\v1.0`)) {
		if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return found
		}
	}
	return ""
}

func (r Runner) start(ctx context.Context, c Command, stdout, stderr *os.File) (*exec.Cmd, error) {
	if len(c.Argv) == 0 {
		return nil, errors.New("the command is empty")
	}
	login, err := r.logOn(ctx, c)
	if err != nil {
		return nil, err
	}
	defer login.close()
	env := map[string]string{}
	if login != nil && !c.CleanEnv {
		env = login.env
	} else if !c.CleanEnv {
		env = r.Env.All()
	}
	SetVariables(env, c.Env)
	if c.PathFirst != "" {
		SetVariables(env, map[string]string{"PATH": strings.TrimSuffix(c.PathFirst+";"+Variable(env, "PATH"), ";")})
	}
	program, line, err := commandLine(c, Variable(env, "PATH"))
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, program)
	cmd.Dir, cmd.Stdin, cmd.Env, cmd.WaitDelay = c.Dir, c.Stdin, make([]string, 0, len(env)), pipeGrace
	for name, text := range env {
		cmd.Env = append(cmd.Env, name+"="+text)
	}
	if stdout != nil {
		cmd.Stdout, cmd.Stderr = stdout, stderr
	}
	// With a console of its own, it gets no Ctrl-C that is meant for the agent, and cannot reach the tunnel.
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: line, CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_SUSPENDED | breakaway()}
	if err := startInJob(ctx, cmd, login); err != nil {
		return nil, fmt.Errorf("starting %s: %w", c.Argv[0], err)
	}
	return cmd, nil
}

// commandLine returns the program to start, and the one line that Windows gives it in place of a list of arguments.
func commandLine(c Command, path string) (program, line string, err error) {
	name := c.Argv[0]
	if strings.ContainsAny(name, `\/`) && !filepath.IsAbs(name) {
		if !os.IsPathSeparator(name[0]) {
			name = filepath.Join(c.Dir, name)
		}
		if name, err = filepath.Abs(name); err != nil {
			return "", "", err
		}
	}
	if program = lookPath(name, path); program == "" {
		return "", "", &exec.Error{Name: c.Argv[0], Err: exec.ErrNotFound}
	}
	// This also drops the dots and spaces that could hide a batch file's ending.
	if program, err = filepath.Abs(program); err != nil {
		return "", "", err
	}
	words := append([]string{program}, c.Argv[1:]...)
	if ending := strings.ToLower(filepath.Ext(program)); ending != ".bat" && ending != ".cmd" {
		return program, cmp.Or(c.Line, windows.ComposeCommandLine(words)), nil
	}
	line, err = shell.BatchLine(words)
	return filepath.Join(SystemRoot(), `System32\cmd.exe`), line, err
}

// breakaway frees a command from the job object of an SSH session, whose end would kill any daemon that it starts.
func breakaway() uint32 {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	err := windows.QueryInformationJobObject(0, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)), nil)
	if err != nil || limits.BasicLimitInformation.LimitFlags&windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK == 0 {
		return 0
	}
	return windows.CREATE_BREAKAWAY_FROM_JOB
}

// startInJob puts a suspended command in a job object, which its children join, and lets it run. Cancelling it ends them all.
func startInJob(ctx context.Context, cmd *exec.Cmd, login *logon) error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	runtime.AddCleanup(cmd, func(job windows.Handle) { _ = windows.CloseHandle(job) }, job)
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK // some installers insist
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	cmd.Cancel = func() error {
		_ = windows.TerminateJobObject(job, 1)
		_ = cmd.Process.Kill() // it may not have joined yet
		return nil
	}
	if login == nil {
		err = cmd.Start()
	} else {
		err = login.start(ctx, cmd)
	}
	if err != nil {
		return err
	}
	var status uintptr
	err = cmd.Process.WithHandle(func(process uintptr) {
		// One that cannot join, being in a job that forbids it, still runs.
		_ = windows.AssignProcessToJobObject(job, windows.Handle(process))
		status, _, _ = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(process)
	})
	if err == nil && uint32(status) != 0 {
		err = windows.NTStatus(status)
	}
	if err != nil {
		_, _ = cmd.Process.Kill(), cmd.Wait()
	}
	return err
}

// decoded returns a command's output as UTF-8. Windows' own programs write in the console's code page, and most others in UTF-8.
func decoded(output string, codePage uint32) string {
	const consoles = 1 // CP_OEMCP
	if output == "" || codePage == 0 && utf8.ValidString(output) {
		return output
	}
	wide := make([]uint16, len(output))
	count, err := windows.MultiByteToWideChar(cmp.Or(codePage, consoles), 0, unsafe.StringData(output), int32(len(output)), &wide[0], int32(len(wide)))
	if err != nil {
		return output
	}
	return string(utf16.Decode(wide[:count]))
}

// exitCode gives a status such as 0xC0000005 as Python does, without a sign.
func exitCode(state *os.ProcessState) int { return state.ExitCode() }

// drain has nothing to do where a write to a closed pipe kills nobody.
func drain(*os.File) {}

func isDead(pid int) bool {
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return errors.Is(err, windows.ERROR_INVALID_PARAMETER)
	}
	defer windows.CloseHandle(process) //nolint:errcheck // it was only looked at
	state, _ := windows.WaitForSingleObject(process, 0)
	return state == windows.WAIT_OBJECT_0
}
