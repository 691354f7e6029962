package transport

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/control/agents"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/testbed"
)

func TestBootstrap(t *testing.T) {
	l := newLab(t, 1)
	l.Sh(t, "h1", "mount -t tmpfs -o noexec tmpfs /tmp")
	dir := t.TempDir()
	blob := everyByte(100_000) + "\x00"
	write(t, filepath.Join(dir, "blob"), blob)
	write(t, filepath.Join(dir, "tree/deep/leaf"), "leaf\n")
	write(t, filepath.Join(dir, "pre.sh"), "\uFEFF#!/bin/bash\r\n[[ -e /srv/fail-script ]] && { echo broken >&2; exit 4; }\r\n"+
		"echo \"script $# $2 $(id -un) $(ls /var/tmp/.pinch-0 2>/dev/null | grep -c agent)\" >>/srv/log\r\n")
	host := l.host("h1", "user", "ops", "sudo", true, "passwd", testbed.Password, "tty", true,
		"file_map", value.NewDict("blob", "/srv/new/it's here", "tree", "/srv/tree"),
		"preflight_cmds", value.NewList("cat /srv/tree/deep/leaf >>/srv/log"),
		"ssh_pre_flight", "pre.sh", "ssh_pre_flight_args", value.NewList("one", "$two; 2"),
		"inline_script", value.NewList("test ! -e /srv/fail-inline", `echo "inline $(ls /var/tmp/.pinch-0 | grep -c agent)" >>/srv/log`))
	// This agent only says that it has started, which saves sending a real one through a terminal.
	idleAgent := agents.File(write(t, filepath.Join(dir, "agent"), "#!/bin/sh\necho \"${2#--marker=}\"\n"))
	type manner struct{ forced, test bool }
	// run makes one contact, and returns what the steps logged.
	run := func(how manner) (string, error) {
		d := l.dialer(t)
		d.Dir, d.PreFlight, d.Agents = dir, how.forced, idleAgent
		conn := connect(t, d, host)
		if how.test {
			conn.DeferBootstrap()
		}
		stream, err := conn.StartAgent(t.Context())
		if err == nil {
			_ = stream.Close()
		}
		return strings.ReplaceAll(l.Sh(t, "h1", "touch /srv/log; cat /srv/log; rm -f /srv/log /srv/fail-*"), "\n", ", "), err
	}
	succeeds := func(how manner, want string) {
		t.Helper()
		log, err := run(how)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, log, want)
	}
	plain, forced := manner{}, manner{forced: true}
	const again = "leaf, script 2 $two; 2 root 1, inline 1, "

	l.Sh(t, "h1", "touch /srv/fail-inline")
	log, err := run(plain)
	mentions(t, err, "inline_script, command 1: exited with status 1")
	equal(t, log, "leaf, script 2 $two; 2 root 0, ")
	succeeds(plain, again)
	succeeds(plain, "")
	equal(t, l.Sh(t, "h1", "find /tmp /var/tmp -type f | wc -l"), "1\n")
	if copied, _ := os.ReadFile(l.Root("h1") + "/srv/new/it's here"); string(copied) != blob {
		t.Error("the file arrived changed")
	}

	l.Sh(t, "h1", "touch /srv/fail-script")
	_, err = run(forced)
	mentions(t, err, "ssh_pre_flight", "status 4: broken")
	succeeds(plain, again)

	// A test run on first contact leaves the work to the next real one.
	l.Sh(t, "h1", "rm -r /var/tmp/.pinch-0")
	succeeds(manner{forced: true, test: true}, "")
	succeeds(plain, again)
	succeeds(manner{test: true}, "")
	succeeds(plain, "")
}
