package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBadUsageExits64AndNamesTheCause(t *testing.T) {
	f := newFolder(t, nil, "-- etc/salt/roster --\nweb1: {type: local}\n")
	for args, cause := range map[string]string{
		"--statc web1 test.ping":               "did you mean '--static'",
		"web1":                                 "a target and a function",
		"host":                                 "did you mean 'hosts'",
		"web2 test.ping":                       "did you mean 'web1'",
		"web1 README test.ping":                "quote a target",
		"-E -L web1 test.ping":                 "-E and -L",
		"-c nowhere web1 test.ping":            "nowhere does not exist",
		"--out jsno web1 test.ping":            "jsno",
		"--state-output short web1 state.test": "short",
		"--max-procs 0 web1 test.ping":         "--max-procs",
		"-l loud web1 test.ping":               "loud",
		"init":                                 "already exists",
	} {
		f.run(strings.Fields(args)...).want(64, cause)
	}
	f.write("etc/salt/master.d/roots.conf", "pillar_roots: {base: [srv/salt]}")
	f.run("web1", "test.ping").want(64, "both file_roots and pillar_roots")
}

func TestCallRunsOnThisMachine(t *testing.T) {
	f := newFolder(t, nil, "-- etc/salt/minion --\nid: desk\ngrains: {room: 7}\n")
	f.run("call", "--out=json", "--out-indent=-1", "grains.item", "id", "room").want(0, `{"local": {"id": "desk", "room": 7}}`)
	f.run("call", "pillar.get", "motd").want(0, "local:\n    This host is managed by Pinch.\n").without("\x1b")
	f.run("call", "--force-color", "test.ping").want(0, "\x1b[")
	f.run("call", "test.pong").want(20, "did you mean 'test.ping'")
	f.run("call", "state.apply", "web", "db").want(20, "as in web,db")
	f.run("call", "-m", "test.ping").want(64, "--help").without("did you mean")
	f.run("call", "--pillar-root=nowhere", "test.ping").want(0, "no folder of pillar_roots exists")
	f.run("call", "cmd.run", "exit 3").want(20)
	f.run("call", "--retcode-passthrough", "cmd.run", "exit 3").want(3)
	f.run("call", "--no-parse=text", "--out=raw", "test.arg", "text=010", "n=1").want(0, "'text': '010'", "'n': 1")

	f.run("call", "--out=txt", "--out-file=out", "test.echo", "one").want(0).without("one")
	f.run("call", "--out=txt", "--out-file=out", "--out-file-append", "test.echo", "two").want(0)
	if got := read(t, filepath.Join(f.dir, "out")); got != "local: one\nlocal: two\n" {
		t.Errorf("the output file holds %q", got)
	}
}

func TestLinkedAsSaltCall(t *testing.T) {
	f := newFolder(t, nil, "")
	cmd := f.command("--local", "cmd.run", "exit 3")
	link := filepath.Join(f.dir, "salt-call")
	if err := os.Symlink(cmd.Path, link); err != nil {
		t.Fatal(err)
	}
	cmd.Path, cmd.Args[0] = link, link
	if said, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(said), "local:") {
		t.Errorf("exit %d: %s", cmd.ProcessState.ExitCode(), said)
	}
}
