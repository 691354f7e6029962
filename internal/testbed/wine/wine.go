// Package wine gives tests a Windows machine of their own, emulated by Debian's Wine.
//
// It shares this machine's network, so it reaches servers on loopback. Its drive Z: is this machine's root.
package wine

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/testbed"
)

// Debian keeps these off PATH, behind wrappers that would stop the server between commands.
const (
	loader = "/usr/lib/wine/wine64"
	server = "/usr/lib/wine/wineserver64"
)

// Machine is a Wine prefix, with its own drive C:, registry and services. Its methods are safe for concurrent use.
type Machine struct{ prefix string }

// Up boots a machine, whose processes all end when the test does or its process dies.
func Up(t testing.TB) *Machine {
	t.Helper()
	// The preloader reserves Windows's fixed addresses. Without it, the heap now and then lands on one, and a program cannot start.
	if _, err := os.Stat(loader + "-preloader"); err != nil {
		testbed.Unavailable(t, "Windows tests need Debian's wine64 and wine64-preloader")
	}
	template, err := template()
	if err != nil {
		t.Fatal(err)
	}
	m := &Machine{prefix: filepath.Join(t.TempDir(), "wine")}
	if err := clone(template, m.prefix); err != nil {
		t.Fatal(err)
	}
	stop, err := m.boot()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := stop(); err != nil {
			t.Error("stopping Wine:", err)
		}
	})
	return m
}

// boot starts the server and the services. A shell holds them until its input closes, which a dying test also causes.
func (m *Machine) boot() (stop func() error, err error) {
	// Services inherit the output of the first program, and would hold a caller's pipe open.
	const script = `set -e; "$0" -p; trap '"$0" -k; "$0" -w' EXIT; "$1" wineboot </dev/null >/dev/null 2>&1; echo; read -r _ || true`
	holder := exec.Command("sh", "-c", script, server, loader)
	holder.Env = m.environ()
	input, err := holder.StdinPipe()
	if err != nil {
		return nil, err
	}
	ready, err := holder.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := holder.Start(); err != nil {
		return nil, err
	}
	stop = func() error {
		input.Close()
		return holder.Wait()
	}
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		return nil, fmt.Errorf("booting Wine: %w", errors.Join(err, stop()))
	}
	return stop, nil
}

// environ is small, because Wine passes it on to Windows programs.
func (m *Machine) environ() []string {
	return []string{
		"WINEPREFIX=" + m.prefix, "HOME=" + m.prefix, "PATH=/usr/bin:/bin", "LC_ALL=C.UTF-8", "WINEDEBUG=-all",
		// Without these, a first boot offers to download .NET and a browser.
		"WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=",
	}
}

// Command returns a command that runs a Windows program, named by a Windows path or one of this machine, in C:\.
// Wine quotes the arguments into a command line as C programs expect, which is not how cmd reads one: see CommandLine.
func (m *Machine) Command(program string, args ...string) *exec.Cmd {
	command := exec.Command(loader, append([]string{program}, args...)...)
	command.Env, command.Dir = m.environ(), m.Path(`C:\`)
	return command
}

// CommandLine is like Command, but gives CreateProcess exactly this line, as sshd and WinRM do.
// Standard streams and the exit code pass through, though only the code's low byte survives.
func (m *Machine) CommandLine(line string) *exec.Cmd {
	command := m.Command(launcher)
	command.Env = append(command.Env, "PINCH_TEST_COMMAND_LINE="+line)
	return command
}

// Cmd runs a line with cmd.exe and returns its output. The test fails if the line does.
func (m *Machine) Cmd(t testing.TB, line string) string {
	t.Helper()
	var stderr bytes.Buffer
	command := m.CommandLine(`cmd.exe /s /c "` + line + `"`)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", line, err, output, &stderr)
	}
	return string(output)
}

// Path returns where this machine keeps a path on drive C:. Unlike Windows, it minds letter case.
func (m *Machine) Path(windows string) string {
	return filepath.Join(m.prefix, "drive_c", strings.ReplaceAll(windows[len("C:"):], `\`, "/"))
}

// Outside returns the Windows path of one of this machine's absolute paths.
func Outside(path string) string { return "Z:" + strings.ReplaceAll(path, "/", `\`) }
