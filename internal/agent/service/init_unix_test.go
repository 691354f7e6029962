//go:build unix

package service

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestOtherSystems gives FreeBSD's and macOS's commands stand-ins, which record their calls and know whether the service runs.
func TestOtherSystems(t *testing.T) {
	const standIn = `#!/bin/sh
cd "${0%/*}"
case "$*" in
  *onestatus | print*) test -s running; exit ;;
  *" start" | bootstrap*) echo yes >running ;;
  *onestop | bootout*) : >running ;;
esac
echo "${0##*/} $*" >>calls
`
	for name, c := range map[string]struct {
		system initSystem
		want   string
	}{
		"freebsd": {freeBSDInit(), `sysrc pinch_agent_enable=YES
service pinch_agent start
sysrc pinch_agent_enable=YES
service pinch_agent restart
service pinch_agent onestop
sysrc pinch_agent_enable=NO
sysrc -x pinch_agent_enable
pkill -a -L -F /var/run/pinch_agent.pid
`},
		"darwin": {launchd(), `launchctl enable system/pinch-agent
launchctl bootstrap system /Library/LaunchDaemons/pinch-agent.plist
launchctl enable system/pinch-agent
launchctl kickstart -k system/pinch-agent
launchctl bootout system/pinch-agent
launchctl remove pinch-agent
`},
	} {
		t.Run(name, func(t *testing.T) {
			dir, ctx, s := t.TempDir(), t.Context(), c.system
			for _, program := range []string{"service", "sysrc", "pkill", "launchctl"} {
				must(t, os.WriteFile(filepath.Join(dir, program), []byte(standIn), 0o700))
			}
			t.Setenv("PATH", dir)
			s.file = filepath.Join(dir, s.file)
			must(t, s.start(ctx))
			must(t, s.start(ctx))
			if defined, _ := os.ReadFile(s.file); !strings.Contains(string(defined), s.files.program) {
				t.Errorf("%s is not in:\n%s", s.files.program, defined)
			}
			if name == "darwin" {
				must(t, xml.Unmarshal([]byte(s.content), new(struct{})))
			} else {
				must(t, exec.Command("/bin/sh", "-n", s.file).Run())
			}
			for range 2 {
				must(t, s.stop(ctx))
			}
			for range 2 {
				must(t, s.unregister(ctx))
			}
			must(t, s.leave())
			if calls, _ := os.ReadFile(filepath.Join(dir, "calls")); string(calls) != c.want || s.registered() {
				t.Errorf("registered is %t, after:\n%s", s.registered(), calls)
			}
		})
	}
}

func TestFreeBSDRestartSparesTheSupervisor(t *testing.T) {
	const rcSubr = `load_rc_config() { :; }
check_pidfile() { echo "$RUNNING"; }
run_rc_command() { eval "\$${1}_cmd"; }
pkill() { echo pkill "$@"; }
service() { echo service "$@"; }`
	for running, want := range map[string]string{"42": "pkill -a -P 42\n", "": "service pinch_agent onestart\n"} {
		t.Setenv("RUNNING", running)
		got, err := exec.Command("/bin/sh", "-c", strings.Replace(freeBSDScript, ". /etc/rc.subr", rcSubr, 1), "rc", "restart").CombinedOutput()
		if string(got) != want || err != nil {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
