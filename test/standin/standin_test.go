// Package standin runs the code for FreeBSD and macOS on Debian hosts, where scripts stand in for those systems' programs.
package standin

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/control/agents"
	"github.com/pinch/pinch/internal/testbed"
)

// system replaces the constants that choose an agent's tools.
const system = `package host

import "os"

func is(name string) bool { _, err := os.Stat("/" + name + ".py"); return err == nil }

var FreeBSD, MacOS = is("freebsd"), is("macos")
`

func TestStandIns(t *testing.T) {
	testbed.Require(t)
	repository := buildAgent(t)
	bed := testbed.Up(t, testbed.Options{Hosts: 2})
	for name, test := range map[string]func(*testing.T, machine){"h1": testFreeBSD, "h2": testMacOS} {
		t.Run(map[string]string{"h1": "FreeBSD", "h2": "macOS"}[name], func(t *testing.T) {
			t.Parallel()
			m := machine{Bed: bed, name: name, dir: t.TempDir()}
			write(t, m.dir+"/master", "root_dir: "+m.dir+"\nagent_repo: "+repository+"\nfile_roots: {base: ["+m.dir+"/salt]}\n")
			test(t, m)
		})
	}
}

// buildAgent returns a repository with an agent that takes its host for the system whose stand-in is there.
func buildAgent(t *testing.T) string {
	dir := t.TempDir()
	original, err := filepath.Abs("../../internal/host/system.go")
	check(t, err)
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {original: dir + "/system.go"}})
	check(t, err)
	write(t, dir+"/system.go", system)
	write(t, dir+"/overlay", string(overlay))
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-overlay", dir+"/overlay", "-o", dir+"/agent", "../../cmd/pinch-agent")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	check(t, agents.Pack(dir+"/agent", dir+"/linux-"+runtime.GOARCH+".gz"))
	check(t, agents.WriteIndex(dir))
	return dir
}

// machine is a host, and the folder from which it is managed.
type machine struct {
	*testbed.Bed
	name, dir string
}

// become puts a system's stand-ins on the host.
func (m machine) become(t *testing.T, system, programs string) {
	script, err := os.ReadFile("testdata/" + system + ".py")
	check(t, err)
	m.write(t, "/"+system+".py", string(script))
	m.sh(t, "chmod 755 /"+system+".py; install -m 666 /dev/null /commands; for name in "+programs+"; do ln -s /"+system+".py /usr/local/sbin/$name; done")
}

func (m machine) write(t *testing.T, path, content string) { write(t, m.Root(m.name)+path, content) }

func (m machine) sh(t *testing.T, script string) string {
	t.Helper()
	return strings.TrimSpace(m.Sh(t, m.name, script))
}

func (m machine) prints(t *testing.T, script, want string) {
	t.Helper()
	if got := m.sh(t, script); got != want {
		t.Errorf("%s printed:\n%s\nwant:\n%s", script, got, want)
	}
}

// call returns what a function returned, as compact JSON.
func (m machine) call(t *testing.T, args ...string) []byte {
	t.Helper()
	output, _ := m.Command(slices.Concat([]string{ // a failure shows in the output
		testbed.Pinch(t), "-c", m.dir, "--roster-file", m.Roster, "--out=json", "--static", "--ssh-option", "UserKnownHostsFile=" + m.KnownHosts, m.name,
	}, args)...).Output()
	var byHost map[string]json.RawMessage
	var compact bytes.Buffer
	if json.Unmarshal(output, &byHost) != nil || json.Compact(&compact, byHost[m.name]) != nil {
		t.Fatalf("%s printed: %s", args, output)
	}
	return compact.Bytes()
}

func (m machine) returns(t *testing.T, call, want string) {
	t.Helper()
	if got := string(m.call(t, strings.Fields(call)...)); got != want {
		t.Errorf("%s returned %s, want %s", call, got, want)
	}
}

type result struct {
	ID      string `json:"__id__"`
	Result  *bool
	Comment string
	Changes map[string]json.RawMessage
}

func (m machine) apply(t *testing.T, sls string, args ...string) (results map[string]result) {
	t.Helper()
	write(t, m.dir+"/salt/it.sls", sls)
	if output := m.call(t, append([]string{"state.apply", "it"}, args...)...); json.Unmarshal(output, &results) != nil || len(results) == 0 {
		t.Fatalf("the run returned %s", output)
	}
	return results
}

// converges checks that every state previews a change, then makes one, and then rests. The keys of their changes are given by ID.
func (m machine) converges(t *testing.T, sls string, changed map[string]string) {
	t.Helper()
	for key, r := range m.apply(t, sls, "test=True") {
		if r.Result != nil {
			t.Errorf("%s previews no change: %s", key, r.Comment)
		}
	}
	for key, r := range m.apply(t, sls) {
		want, named := changed[r.ID]
		if got := strings.Join(slices.Sorted(maps.Keys(r.Changes)), " "); r.Result == nil || !*r.Result || got == "" || named && got != want {
			t.Fatalf("%s changed [%s], want [%s]: %s", key, got, want, r.Comment)
		}
	}
	for key, r := range m.apply(t, sls) {
		if r.Result == nil || !*r.Result || len(r.Changes) > 0 {
			t.Errorf("%s does not rest: %s", key, r.Comment)
		}
	}
}

// refuses checks that every state fails, with a comment that holds its ID.
func (m machine) refuses(t *testing.T, sls string) {
	t.Helper()
	for _, r := range m.apply(t, sls) {
		if r.Result == nil || *r.Result || !strings.Contains(r.Comment, r.ID) {
			t.Errorf("want a failure with %q, got: %s", r.ID, r.Comment)
		}
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o644))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
