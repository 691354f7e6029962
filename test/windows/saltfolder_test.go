package windows

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pinch/pinch/internal/control/agents"
	"github.com/pinch/pinch/internal/testbed"
	"github.com/pinch/pinch/internal/testbed/wine"
)

// saltFolder is an operator's folder, which has the Windows agent and the tree in testdata/converge.
type saltFolder struct {
	t   *testing.T
	dir string
	// command makes the command that runs pinch.
	command func(args ...string) *exec.Cmd
}

var packing sync.Mutex

// agentRepo returns a repository with the agents for Windows and for this machine. It is kept, as packing is slow.
func agentRepo(t *testing.T) string {
	t.Helper()
	packing.Lock()
	defer packing.Unlock()
	repo := filepath.Join(filepath.Dir(testbed.Agent(t, "windows-amd64")), "repo")
	if err := os.MkdirAll(repo, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, platform := range []string{"windows-amd64", "linux-amd64"} {
		if err := agents.Pack(testbed.Agent(t, platform), filepath.Join(repo, platform+".gz")); err != nil {
			t.Fatal(err)
		}
	}
	if err := agents.WriteIndex(repo); err != nil {
		t.Fatal(err)
	}
	return repo
}

func newSaltFolder(t *testing.T) *saltFolder {
	t.Helper()
	f := &saltFolder{t: t, dir: t.TempDir()}
	f.command = func(args ...string) *exec.Cmd { return exec.Command(args[0], args[1:]...) }
	f.write("Saltfile", "salt-ssh: {config_dir: .}\n")
	// Parallel tests share a machine, where one's state run would refuse another's.
	ownLock := "ssh_minion_opts: {pinch_lock: " + filepath.Base(t.Name()) + "}\n"
	f.write("master", ownLock+"file_roots: {base: [salt]}\ncachedir: cache\nssh_config_file: none\nknown_hosts_file: known_hosts\nagent_repo: "+agentRepo(t)+"\n")
	if err := os.CopyFS(filepath.Join(f.dir, "salt/converge"), os.DirFS("testdata/converge")); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f *saltFolder) write(name, content string) {
	f.t.Helper()
	if err := os.WriteFile(filepath.Join(f.dir, name), []byte(content), 0o600); err != nil {
		f.t.Fatal(err)
	}
}

// try runs pinch, and returns all that it printed.
func (f *saltFolder) try(args ...string) (stdout, stderr string, err error) {
	command := f.command(append([]string{testbed.Pinch(f.t)}, args...)...)
	var output, messages bytes.Buffer
	command.Dir, command.Stdout, command.Stderr = f.dir, &output, &messages
	command.Env = append(command.Environ(), "HOME="+f.dir, "SSH_AUTH_SOCK=")
	err = command.Run()
	return output.String(), messages.String(), err
}

// returns runs pinch, which must succeed, and returns each host's result.
func returns[T any](f *saltFolder, args ...string) (results map[string]T) {
	f.t.Helper()
	stdout, stderr, err := f.try(append([]string{"--out=json", "--static"}, args...)...)
	if err == nil {
		err = json.Unmarshal([]byte(stdout), &results)
	}
	if err != nil {
		f.t.Fatalf("pinch %q: %v\n%s%s", args, err, stdout, stderr)
	}
	return results
}

// fails runs pinch, which must fail with a message that holds some text.
func (f *saltFolder) fails(text string, args ...string) {
	f.t.Helper()
	stdout, stderr, err := f.try(args...)
	if err == nil || !strings.Contains(stdout+stderr, text) {
		f.t.Errorf("pinch %q gave %v, want a failure with %q:\n%s%s", args, err, text, stdout, stderr)
	}
}

// converges applies testdata/converge to a host twice: every state changes something, and then none does.
// The ID must be one that no other test uses on the machine.
func (f *saltFolder) converges(m *wine.Machine, id string) {
	f.t.Helper()
	for _, first := range []bool{true, false} {
		states := returns[map[string]struct {
			Result  bool
			Changes map[string]json.RawMessage
		}](f, id, "state.apply", "converge", "pillar={name: "+id+"}")[id]
		if len(states) != 4 {
			f.t.Errorf("%d states ran, want 4", len(states))
		}
		for name, state := range states {
			if !state.Result || (len(state.Changes) > 0) != first {
				f.t.Errorf("on the first run: %t, %s gave %t with the changes %s", first, name, state.Result, state.Changes)
			}
		}
	}
	for name, want := range map[string]string{"café.txt": id + " runs Windows", "ran.txt": "ran\r\n"} {
		if got, err := os.ReadFile(m.Path(`C:\Pinch tests\` + id + `\` + name)); string(got) != want {
			f.t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
		}
	}
	if got := m.Cmd(f.t, `reg query "HKLM\SOFTWARE\Pinch tests" /v `+id); !strings.Contains(got, "set by "+id) {
		f.t.Errorf("the registry has %q", got)
	}
}
