package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
)

// logon is another user's session.
type logon struct {
	token windows.Token
	env   map[string]string
}

// logOn returns nil for a command that is to run as this process does.
func (r Runner) logOn(ctx context.Context, c Command) (*logon, error) {
	if c.Group != "" {
		return nil, errors.New("a command cannot run as a group on Windows")
	}
	name, password := cmp.Or(c.User, r.RunAs), cmp.Or(c.Password, r.Password)
	if name == "" {
		return nil, nil
	}
	user, err := r.User(ctx, name)
	if err != nil || user.SID == OwnSID() && password == "" {
		return nil, err
	}
	if password == "" {
		return nil, fmt.Errorf("running a command as '%s' takes that user's password on Windows; set password, or runas_password", name)
	}
	l := &logon{}
	if l.token, err = logOnAs(user, password); err != nil {
		return nil, fmt.Errorf("logging on as '%s': %w", name, err)
	}
	if l.env, err = l.variables(user); err != nil {
		l.close()
		return nil, fmt.Errorf("loading the profile of '%s': %w", name, err)
	}
	return l, nil
}

func (l *logon) close() {
	if l != nil {
		_ = l.token.Close()
	}
}

// logOnAs prefers a batch job's logon, in which an administrator is elevated. Ordinary users seldom have the right to one.
func logOnAs(user User, password string) (token windows.Token, err error) {
	const batch, interactive = 4, 2
	name, domain, err := namesOf(user.SID)
	if err != nil {
		return 0, err
	}
	secret, err := windows.UTF16PtrFromString(password)
	if err != nil {
		return 0, err
	}
	for _, kind := range []uintptr{batch, interactive} {
		var ok uintptr
		ok, _, err = windows.NewLazySystemDLL("advapi32.dll").NewProc("LogonUserW").Call(
			uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(name))), uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(domain))),
			uintptr(unsafe.Pointer(secret)), kind, 0, uintptr(unsafe.Pointer(&token)))
		if uint32(ok) != 0 {
			return token, nil
		} else if !errors.Is(err, windows.ERROR_LOGON_TYPE_NOT_GRANTED) {
			break
		}
	}
	return 0, err
}

// variables returns the user's environment, which has the user's own part only while the profile is loaded.
func (l *logon) variables(user User) (map[string]string, error) {
	const noDialogs = 1
	profile := struct { // PROFILEINFOW
		size, flags uint32
		user        *uint16
		_           [4]*uint16
		key         windows.Handle
	}{flags: noDialogs, user: windows.StringToUTF16Ptr(user.Name)}
	profile.size = uint32(unsafe.Sizeof(profile))
	ActAsRoot()
	userenv := windows.NewLazySystemDLL("userenv.dll")
	if ok, _, err := userenv.NewProc("LoadUserProfileW").Call(uintptr(l.token), uintptr(unsafe.Pointer(&profile))); uint32(ok) == 0 {
		return nil, err
	}
	defer userenv.NewProc("UnloadUserProfile").Call(uintptr(l.token), uintptr(profile.key)) //nolint:errcheck // the command loads it again
	pairs, err := l.token.Environ(false)
	return parseVariables(pairs), err
}

// start stands in for cmd.Start, whose CreateProcessAsUser takes a privilege that administrators lack.
func (l *logon) start(ctx context.Context, cmd *exec.Cmd) error {
	const longestLine = 1024
	if len(utf16.Encode([]rune(cmd.SysProcAttr.CmdLine))) >= longestLine {
		return fmt.Errorf("Windows limits another user's command line to %d characters; put the command in a script", longestLine)
	}
	if strings.Contains(strings.Join(cmd.Env, "")+cmd.Dir+cmd.SysProcAttr.CmdLine, "\x00") {
		return errors.New("the command or a variable holds a NUL")
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	stdin, isFile := cmd.Stdin.(*os.File)
	if !isFile && cmd.Stdin != nil {
		var feed *os.File
		if stdin, feed, err = os.Pipe(); err != nil {
			return err
		}
		defer stdin.Close()
		go func() { // it ends with the input, or when the command no longer holds the pipe
			defer feed.Close()
			_, _ = io.Copy(feed, cmd.Stdin)
		}()
	}
	handle := func(stream io.Writer) windows.Handle {
		file, _ := stream.(*os.File)
		return windows.Handle(cmp.Or(file, null).Fd())
	}
	startup := windows.StartupInfo{
		Flags: windows.STARTF_USESTDHANDLES | windows.STARTF_USESHOWWINDOW, ShowWindow: windows.SW_HIDE,
		StdInput: handle(stdin), StdOutput: handle(cmd.Stdout), StdErr: handle(cmd.Stderr),
	}
	created, err := l.create(cmd, &startup)
	if err != nil {
		return err
	}
	_ = windows.CloseHandle(created.Thread)
	if cmd.Process, err = os.FindProcess(int(created.ProcessId)); err != nil {
		_, _ = windows.TerminateProcess(created.Process, 1), windows.CloseHandle(created.Process)
		return err
	}
	stop := context.AfterFunc(ctx, func() { _ = cmd.Cancel() })
	go func() { // it ends with the command
		_, _ = windows.WaitForSingleObject(created.Process, windows.INFINITE)
		stop()
		_ = windows.CloseHandle(created.Process)
	}()
	return nil
}

func (l *logon) create(cmd *exec.Cmd, startup *windows.StartupInfo) (created windows.ProcessInformation, err error) {
	const withProfile = 1
	startup.Cb = uint32(unsafe.Sizeof(*startup))
	sorted := slices.SortedFunc(slices.Values(cmd.Environ()), func(a, b string) int { return cmp.Compare(Fold(a), Fold(b)) })
	env := utf16.Encode([]rune(strings.Join(sorted, "\x00") + "\x00\x00"))
	ok, _, err := windows.NewLazySystemDLL("advapi32.dll").NewProc("CreateProcessWithTokenW").Call(
		uintptr(l.token), withProfile,
		uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(cmd.Path))), uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(cmd.SysProcAttr.CmdLine))),
		windows.CREATE_SUSPENDED|windows.CREATE_UNICODE_ENVIRONMENT, uintptr(unsafe.Pointer(&env[0])),
		uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(cmp.Or(cmd.Dir, SystemRoot())))), uintptr(unsafe.Pointer(startup)), uintptr(unsafe.Pointer(&created)))
	if uint32(ok) == 0 {
		return created, err
	}
	return created, nil
}
