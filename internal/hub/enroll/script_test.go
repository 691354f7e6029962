//go:build unix

package enroll

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/control/agents"
	"github.com/pinch/pinch/internal/wire/dial"
)

// standInAgents say which they are and what they were given.
func standInAgents(origin agents.Origin, platforms ...string) (held []agents.Binary) {
	for _, platform := range platforms {
		held = append(held, agents.Binary{Platform: platform, Origin: origin, Gzip: func() ([]byte, error) {
			var packed bytes.Buffer
			w := gzip.NewWriter(&packed)
			fmt.Fprintf(w, "#!/bin/sh\necho %s \"$@\"; cat\n", platform)
			err := w.Close()
			return packed.Bytes(), err
		}})
	}
	return held
}

// pretend has the installer take this machine for another, and keep to a folder of the test's.
const pretend = `id() { echo 0; }
uname() { if [ "$1" = -s ]; then echo "$KERNEL"; else echo "$MACHINE"; fi; }
mkdir() { echo "$2"; }
mktemp() { command mktemp -d ./work.XXXXXX; }
curl() { return 1; }
b64decode() { [ "$KERNEL $1" = "FreeBSD -r" ] && command base64 -d; }
base64() { case "$KERNEL $1" in "Linux -d" | "Darwin -D") command base64 -d ;; esac; }
`

func TestShellInstallerPicksTheAgent(t *testing.T) {
	held := append(standInAgents("", "linux/amd64", "linux/arm64", "windows/amd64"), standInAgents(agents.Beside,
		"linux/386", "linux/arm", "linux/ppc64le", "linux/s390x", "linux/riscv64", "freebsd/amd64", "freebsd/arm64", "darwin/amd64", "darwin/arm64")...)
	const input = ` --service install` + "\n" + `{"id":"it's $HOME","hubs":["https://127.0.0.1:1"],"ca":""}`
	for _, c := range []struct {
		system              System
		arches, uname, want string
	}{
		{Linux, "", "Linux x86_64", "/usr/local/sbin\nlinux/amd64" + input},
		{Linux, "", "Linux aarch64", "linux/arm64" + input},
		{Linux, "", "Linux s390x", "no hub gave an agent for linux-s390x"},
		{Linux, "s390x", "Linux s390x", "linux/s390x" + input},
		{Linux, "s390x", "Linux x86_64", "no hub gave an agent for linux-amd64"},
		{Linux, "386 arm", "Linux i686", "linux/386" + input},
		{Linux, "386 arm", "Linux armv7l", "linux/arm" + input},
		{Linux, "ppc64le", "Linux ppc64le", "linux/ppc64le" + input},
		{Linux, "riscv64", "Linux riscv64", "linux/riscv64" + input},
		{Linux, "", "FreeBSD amd64", "no hub gave an agent for freebsd-amd64"},
		{Linux, "", "SunOS i86pc", "is for Linux, FreeBSD and macOS"},
		{FreeBSD, "", "FreeBSD amd64", "freebsd/amd64" + input},
		{FreeBSD, "", "FreeBSD arm64", "freebsd/arm64" + input},
		{MacOS, "", "Darwin x86_64", "darwin/amd64" + input},
		{MacOS, "", "Darwin arm64", "/Library/PrivilegedHelperTools\ndarwin/arm64" + input},
	} {
		installer := Installer{Enrolment: dial.Enrolment{ID: "it's $HOME", Hubs: []string{"https://127.0.0.1:1"}}, System: c.system, Arches: strings.Fields(c.arches)}
		script := bytes.NewBufferString(pretend)
		if err := installer.Carry(held); err != nil {
			t.Fatal(err)
		} else if err := installer.Script(script); err != nil {
			t.Fatal(err)
		}
		kernel, machine, _ := strings.Cut(c.uname, " ")
		cmd := exec.Command("sh")
		cmd.Dir, cmd.Stdin, cmd.Env = t.TempDir(), script, append(os.Environ(), "KERNEL="+kernel, "MACHINE="+machine)
		said, err := cmd.CombinedOutput()
		left, _ := filepath.Glob(filepath.Join(cmd.Dir, "*"))
		if !strings.Contains(string(said), c.want) || (err == nil) != strings.HasSuffix(c.want, input) || len(left) > 0 {
			t.Errorf("%+v: %v, left %q, and said:\n%s", c, err, left, said)
		}
	}
	if err := (&Installer{System: Windows, Arches: []string{"s390x"}}).Carry(held); err == nil || !strings.Contains(err.Error(), "no agent for windows/s390x") {
		t.Errorf("got the error %v", err)
	}
}
