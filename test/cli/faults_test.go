package cli

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pinch/pinch/internal/testbed"
)

// waitingTree stops in its second state until /tmp/go appears on the host.
const waitingTree = `
-- srv/salt/slow.sls --
first: {cmd.run: [name: 'rm -f /tmp/go /tmp/third']}
second: {cmd.run: [name: 'touch /tmp/waiting; until rm /tmp/go; do sleep 0.05; done 2>/dev/null']}
third: {cmd.run: [name: touch /tmp/third]}
-- srv/salt/quick.sls --
quick: {cmd.run: [name: test -e /tmp/third]}
`

const (
	untilWaiting = "timeout 120 sh -c 'until rm /tmp/waiting; do sleep 0.05; done 2>/dev/null'"
	untilGone    = `timeout 120 sh -c 'while pgrep -f "[p]inch|[u]ntil rm" >/dev/null; do sleep 0.05; done'`
)

func TestSilentHost(t *testing.T) {
	t.Parallel()
	bed := testbed.Up(t, testbed.Options{NoPython: true})
	// The kernel completes the handshake, and nobody ever reads.
	listener, err := bed.Listen(t.Context(), "tcp", "127.0.0.1:2222")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	f := newFolder(t, bed, "")
	f.write("etc/salt/roster", read(t, bed.Roster)+"  timeout: 60\nsilent: {host: 127.0.0.1, port: 2222}\n")
	f.run("*", "test.ping", "--timeout=1").want(20, "within 1s", "h1:\n    True", "1 of 2 hosts failed: silent")
}

func TestCutLink(t *testing.T) {
	t.Parallel()
	bed := testbed.Up(t, testbed.Options{Hosts: 2, NoPython: true})
	run := newFolder(t, bed, waitingTree).start("*", "state.apply", "slow", "--out=json", "--static")
	bed.Sh(t, "h1", untilWaiting)
	bed.Sh(t, "h2", untilWaiting+"; sleep 1; touch /tmp/go")
	if said, err := bed.Command("ip", "link", "set", "v1", "down").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	returns := run.wait().want(20, "the connection was lost", "for 20s", "1 of 2 hosts failed: h1").json()
	if cut := returns.Dict("h1"); cut.Len() != 2 || cut.Dict(cut.Keys()[0]).Get("result") != true || returns.Dict("h2").Len() != 3 {
		t.Errorf("got %s", run.stdout)
	}
	// The agent has had as long to notice, and a little more: it ends its state and runs no other.
	bed.Sh(t, "h1", "sleep 7; touch /tmp/go; "+untilGone+"; test ! -e /tmp/third")
}

func TestRunsThatMeet(t *testing.T) {
	t.Parallel()
	bed := testbed.Up(t, testbed.Options{NoPython: true})

	t.Run("a second interrupt kills the running command", func(t *testing.T) {
		run := newFolder(t, bed, waitingTree).command("h1", "state.apply", "slow")
		notices, err := run.StderrPipe()
		var stdout strings.Builder
		if run.Stdout = &stdout; err != nil || run.Start() != nil {
			t.Fatal("pinch did not start")
		}
		bed.Sh(t, "h1", untilWaiting)
		_ = run.Process.Signal(os.Interrupt) // the status tells
		if _, err := bufio.NewReader(notices).ReadString('\n'); err != nil {
			t.Fatal(err)
		}
		_ = run.Process.Signal(os.Interrupt)
		_ = run.Wait()
		outcome{t, run.ProcessState.ExitCode(), stdout.String(), ""}.want(130, "Succeeded: 1", "Failed:    1")
		bed.Sh(t, "h1", untilGone+"; test ! -e /tmp/third")
	})

	t.Run("the second run is refused, or waits", func(t *testing.T) {
		f := newFolder(t, bed, waitingTree)
		first := f.start("h1", "state.apply", "slow")
		bed.Sh(t, "h1", untilWaiting)
		holder := strings.TrimSpace(bed.Sh(t, "h1", "pgrep -f '[p]inch-agent'"))
		f.run("h1", "state.apply", "quick").want(20, "another state run", "PID "+holder, "login as root")

		queued := f.command("h1", "state.apply", "quick", "queue=True", "-l", "info")
		notices, err := queued.StderrPipe()
		if err != nil || queued.Start() != nil {
			t.Fatal("pinch did not start")
		}
		for lines := bufio.NewScanner(notices); !strings.Contains(lines.Text(), "waiting for it"); {
			if !lines.Scan() {
				t.Fatal("it never waited")
			}
		}
		bed.Sh(t, "h1", "touch /tmp/go")
		first.wait().want(0)
		if err := queued.Wait(); err != nil {
			t.Errorf("the queued run did not come after the first: %v", err)
		}
	})

	t.Run("a dead run leaves no lock, though its command lives on", func(t *testing.T) {
		f := newFolder(t, bed, waitingTree)
		doomed := f.start("h1", "state.apply", "slow")
		bed.Sh(t, "h1", untilWaiting+"; kill -9 $(pgrep -f '[p]inch-agent'); touch /tmp/third")
		doomed.wait().want(20)
		f.run("h1", "state.apply", "quick").want(0)
		bed.Sh(t, "h1", "touch /tmp/go; "+untilGone)
	})

	t.Run("a dead run's draft and script go, though nothing is to be written", func(t *testing.T) {
		f := newFolder(t, bed, `
-- srv/salt/script --
#!/bin/sh
kill -9 $PPID # debris
-- srv/salt/kept.sls --
/srv/kept/file: {file.managed: [contents: old, makedirs: true]}
`)
		const debris = "grep -rlD skip debris /srv/kept /tmp | wc -l"
		f.run("h1", "state.apply", "kept").want(0)
		f.run("h1", "state.single", "file.managed", "/srv/kept/file", "contents=debris", "check_cmd=sh -c 'kill -9 $PPID'").want(20)
		f.run("h1", "state.apply", "kept", "test=True").want(0)
		f.run("h1", "cmd.script", "salt://script").want(20)
		before := bed.Sh(t, "h1", untilGone+"; "+debris)
		f.run("h1", "state.apply", "kept").want(0).without("changed=")
		if after := bed.Sh(t, "h1", debris); before != "2\n" || after != "0\n" {
			t.Errorf("%q files were left, and %q after the next run", before, after)
		}
	})

	t.Run("no secret is in a process list or left on the host", func(t *testing.T) {
		f := newFolder(t, bed, `
-- etc/salt/roster --
h1: {host: 10.77.0.11, user: ops, passwd: `+testbed.Password+`, sudo: true}
-- srv/pillar/top.sls --
base: {'*': [secret]}
-- srv/pillar/secret.sls --
secret: hunter{{ 1 + 1 }}hunter
-- srv/salt/script --
#!/bin/sh
secret={{ pillar.secret }}
touch /tmp/waiting; until test -e /tmp/listed; do sleep 0.05; done
-- srv/salt/secret.sls --
/srv/secret: {file.managed: [contents_pillar: secret, check_cmd: test -s]}
ops: {user.present: [password: {{ pillar.secret }}, hash_password: true]}
salt://script: {cmd.script: [template: jinja, runas: deploy]}
`)
		run := f.start("h1", "state.apply", "secret")
		bed.Sh(t, "h1", untilWaiting)
		// This machine's list has the processes of both sides.
		processes, err := bed.Command("sh", "-c", `for pid in $(ip netns pids pinch-$0) $(ip netns pids pinch-$0-h1); do
			cat /proc/$pid/cmdline /proc/$pid/environ; done 2>/dev/null; true`, bed.Name).Output()
		bed.Sh(t, "h1", "touch /tmp/listed")
		run.wait().want(0)
		if err != nil {
			t.Fatal(err)
		}
		listed := strings.NewReplacer("pinch-testbed", "", "/testbed", "").Replace(string(processes))
		outcome{t, 0, listed, ""}.want(0, "state.apply", "--start-agent").without("hunter2hunter", testbed.Password)
		if got := bed.Sh(t, "h1", untilGone+"; grep -rlD skip hunter2hunter /srv /tmp /var/tmp /var/log /var/cache /run /root /home /etc /dev/shm"); got != "/srv/secret\n" {
			t.Errorf("the secret is in %q", got)
		}
	})
}

func TestKilledAgent(t *testing.T) {
	t.Parallel()
	const runs, files = 200, 8
	bed := testbed.Up(t, testbed.Options{NoPython: true})
	// The first state has the agent killed after a delay, which may fall in any later state or after them all.
	f := newFolder(t, bed, fmt.Sprintf(`
-- srv/salt/doomed.sls --
{%% if pillar.delay %%}
doom: {cmd.run: [name: 'sleep {{ pillar.delay }}; kill -9 $PPID', bg: true]}
{%% endif %%}
{%% for i in range(%d) %%}
/srv/managed/{{ i }}: {file.managed: [source: salt://text, template: jinja, makedirs: true, mode: '0640', user: ops, show_changes: false]}
{%% endfor %%}
-- srv/salt/text --
{{ ('%%07d\n' %% pillar.round) * 50000 }}end
`, files))
	apply := func(round int, delay float64) outcome {
		return f.run("h1", "state.apply", "doomed", fmt.Sprintf("pillar={round: %d, delay: %.4f}", round, delay), "--out=json")
	}
	apply(0, 0).want(0)
	var length time.Duration
	states := apply(1, 0).want(0).json().Dict("h1")
	for key := range states.All() {
		length += time.Duration(states.Dict(key).Get("duration").(float64) * float64(time.Millisecond))
	}

	random, killed := rand.New(rand.NewPCG(1, 2)), 0
	for round := 2; round < runs+2; round++ {
		if apply(round, 0.0001+random.Float64()*length.Seconds()).status != 0 {
			killed++
		}
		for i := range files {
			path := fmt.Sprint(bed.Root("h1"), "/srv/managed/", i)
			info, err := os.Stat(path)
			if text := read(t, path); err != nil || info.Mode() != 0o640 || len(text) < 8 || text != strings.Repeat(text[:8], 50000)+"end\n" {
				t.Fatalf("after run %d, file %d is neither old nor new: %v, %v, %d bytes", round, i, info.Mode(), err, len(text))
			}
		}
	}
	if killed == 0 {
		t.Error("no run was cut short")
	}
	t.Logf("%d of %d runs were cut short", killed, runs)

	bed.Sh(t, "h1", untilGone)
	apply(999, 0).want(0)
	if got := bed.Sh(t, "h1", "ls -A /srv/managed | wc -l; cat /srv/managed/* | sort -u"); got != fmt.Sprint(files, "\n0000999\nend\n") {
		t.Errorf("left: %q", got)
	}
}
