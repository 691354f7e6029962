package cli

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/testbed"
)

func TestFleet(t *testing.T) {
	bed := testbed.Up(t, testbed.Options{Hosts: 2, NoPython: true})

	t.Run("a new folder converges, for an ordinary user, and leaves nothing running", func(t *testing.T) {
		f := newFolder(t, bed, "")
		f.write("etc/salt/pki/master/ssh/salt-ssh.rsa", read(t, bed.Key))
		f.write("etc/salt/roster", "h1: 10.77.0.11\nh2: {host: 10.77.0.12, user: deploy, sudo: true}\n")
		f.write("pinch", read(t, testbed.Pinch(t)))
		if err := os.Chmod(filepath.Dir(f.dir), 0o755); err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{"Succeeded: 1 (changed=1)", "Succeeded: 1\n"} {
			cmd := f.command()
			cmd.Args = bed.Command("sh", "-c", `chown -R $0 . && chmod 600 etc/salt/pki/master/ssh/* &&
				exec setpriv --reuid $0 --regid $0 --clear-groups ./pinch '*' state.apply`, "65534").Args
			if said, err := cmd.CombinedOutput(); err != nil || strings.Count(string(said), want) != 2 {
				t.Fatalf("want %q twice: %v\n%s", want, err, said)
			}
		}
		if got := bed.Sh(t, "h2", "cat /etc/motd; for i in $(seq 100); do pgrep -f '[p]inch' >/dev/null || exit 0; sleep 0.1; done; exit 1"); !strings.HasPrefix(got, "h2 (Debian 12") {
			t.Errorf("the motd is %q", got)
		}
	})

	t.Run("a summary groups the hosts, and shows a shared diff once", func(t *testing.T) {
		f := newFolder(t, bed, `
-- srv/salt/site.sls --
/etc/issue: {file.managed: [contents: welcome]}
{% if grains.id == 'h2' and pillar.get('odd') %}
/etc/issue.net: {file.managed: [contents: other]}
{% endif %}
`)
		f.run("*", "state.apply", "site", "test=True", "--out=summary").want(0, "2 hosts would change: h1, h2\n", "+welcome")
		out := f.run("*", "state.apply", "site", "test=True", "pillar={odd: 1}", "--out=summary").
			want(0, "1 host would change: h2\n  [1] file.managed /etc/issue, as above\n", "+other").stdout
		if strings.Count(out, "+welcome") != 1 {
			t.Errorf("the diff is not shown once:\n%s", out)
		}
	})

	t.Run("one host's failure loses no other's result", func(t *testing.T) {
		f := newFolder(t, bed, "")
		f.write("etc/salt/roster", read(t, bed.Roster)+"closed: {host: 10.77.0.11, port: 9}\n")
		returns := f.run("*", "test.ping", "--out=json", "--static", "--max-procs=1").want(20, "1 of 3 hosts failed: closed").json()
		if failed := returns.Dict("closed"); returns.Get("h1") != true || returns.Get("h2") != true ||
			!strings.Contains(failed.Text("stderr"), "refused") || failed.Get("retcode") != int64(255) || failed.Text("_error") == "" {
			t.Errorf("got %s", value.Repr(returns))
		}
		f.run("-r", "-L", "h1,h2", "hostname; exit 3").want(20, "h1", "h2", "retcode")
	})

	t.Run("a host cannot claim a grain that the roster gives another", func(t *testing.T) {
		f := newFolder(t, bed, `
-- etc/salt/roster --
h1: {host: 10.77.0.11, priv: BED_KEY, grains: {role: db}}
h2: {host: 10.77.0.12, priv: BED_KEY}
-- srv/pillar/top.sls --
base:
  'G@role:db or G@id:h1': [secret]
  '*': [echo]
-- srv/pillar/secret.sls --
password: hunter2
-- srv/pillar/echo.sls --
rack: {{ grains.get('rack') | json }}
`)
		bed.Sh(t, "h2", `mkdir -p /etc/salt; echo '{role: db, id: h1, rack: "{{ 6 * 7 }}"}' >/etc/salt/grains`)
		defer bed.Sh(t, "h2", "rm /etc/salt/grains")
		f.run("h1", "pillar.items").want(0, "hunter2")
		f.run("h2", "pillar.items").want(0, "{{ 6 * 7 }}").without("hunter2")
	})

	t.Run("pillar and configuration inside a root are not served", func(t *testing.T) {
		f := newFolder(t, bed, "-- etc/salt/master --\nfile_roots: {base: [.]}\npillar_roots: {base: [srv/pillar]}\n")
		f.run("h1", "cp.list_master").want(0, "srv/salt/motd.sls").without("pillar", "roster", "Saltfile", "known_hosts")
	})

	t.Run("an interrupt lets the running state finish", func(t *testing.T) {
		run := newFolder(t, bed, waitingTree).command("h1", "state.apply", "slow")
		notices, err := run.StderrPipe()
		var stdout strings.Builder
		if run.Stdout = &stdout; err != nil || run.Start() != nil {
			t.Fatal("pinch did not start")
		}
		bed.Sh(t, "h1", untilWaiting)
		if err := run.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		if _, err := notices.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
		bed.Sh(t, "h1", "sleep 1; touch /tmp/go")
		_ = run.Wait() // the status tells
		outcome{t, run.ProcessState.ExitCode(), stdout.String(), ""}.want(130, "Succeeded: 2")
		bed.Sh(t, "h1", "test ! -e /tmp/third")
	})

	t.Run("the states that finished outlive the agent", func(t *testing.T) {
		run := newFolder(t, bed, "-- srv/salt/fatal.sls --\na: {cmd.run: [name: 'true']}\nb: {cmd.run: [name: 'sleep 1; kill -9 $PPID']}\n").
			run("h1", "state.apply", "fatal")
		run.want(20, "Succeeded: 1", "Failed:    1", "outcome of this state is unknown")
	})

	t.Run("the agent stops by itself when the controller dies", func(t *testing.T) {
		run := newFolder(t, bed, waitingTree).start("h1", "state.apply", "slow")
		bed.Sh(t, "h1", untilWaiting)
		if err := run.Process.Signal(syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		run.wait()
		bed.Sh(t, "h1", `sleep 1; touch /tmp/go; timeout 60 sh -c 'while pgrep -f "[p]inch" >/dev/null; do sleep 0.05; done'; test ! -e /tmp/go -a ! -e /tmp/third`)
	})

	t.Run("a terminal gets progress and colour, but no host's escapes", func(t *testing.T) {
		cmd := newFolder(t, bed, "-- srv/salt/loud.sls --\n\"nap\\e]0;x\\a\": {cmd.run: [name: 'sleep 1; printf \"\\033[2J\"']}\n").command("*", "state.apply", "loud")
		terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
		if err != nil {
			t.Fatal(err)
		}
		defer terminal.Close()
		screen, _ := io.ReadAll(terminal) // ends in EIO
		_ = cmd.Wait()
		outcome{t, cmd.ProcessState.ExitCode(), string(screen), ""}.
			want(0, "0 done, 2 running, 0 failed", "1/1 cmd.run nap", "\x1b[0;32m").without("\x1b]", "\x1b[2J")
	})
}
