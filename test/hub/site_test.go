// Package hub runs hubs as an operator would, with real hosts that dial them.
package hub

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/testbed"
	"github.com/pinch/pinch/internal/wire/dial"
)

// site is a Salt folder with a hub.
type site struct {
	dir  string
	bed  *testbed.Bed // nil on loopback
	url  string
	args []string
	hub  *process
	// api is the hub's client on this machine.
	api hubclient.Hub
}

// newSite lays a txtar archive over a new folder, and starts its hub. In the files, BED_KEY is the bed's private key.
func newSite(t testing.TB, bed *testbed.Bed, address, archive string, args ...string) *site {
	t.Helper()
	s := &site{dir: t.TempDir(), bed: bed, url: "https://" + address, args: append([]string{"hub", "--listen", address}, args...)}
	s.run(t, 0, "init")
	must(t, os.Remove(filepath.Join(s.dir, "etc/salt/roster")))
	if bed != nil {
		archive = strings.ReplaceAll(archive, "BED_KEY", bed.Key)
		s.write(t, ".ssh/known_hosts", read(t, bed.KnownHosts))
	}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		s.write(t, file.Name, string(file.Data))
	}
	c, err := config.Load(config.Request{WorkDir: s.dir, Command: "salt-ssh"})
	must(t, err)
	s.api = hubclient.Local(c)
	s.start(t)
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func (s *site) write(t testing.TB, name, text string) {
	t.Helper()
	path := filepath.Join(s.dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

func (s *site) command(t testing.TB, args ...string) *exec.Cmd {
	cmd := exec.Command(testbed.Pinch(t), args...)
	if s.bed != nil {
		cmd = s.bed.Command(cmd.Args...)
	}
	cmd.Dir, cmd.Env = s.dir, []string{"HOME=" + s.dir, "PATH=" + os.Getenv("PATH")}
	return cmd
}

// start starts the hub, for as long as t lasts.
func (s *site) start(t testing.TB) {
	t.Helper()
	s.hub = background(t, s.command(t, s.args...))
	eventually(t, "the hub to start", func() bool { return strings.Contains(s.hub.said(t), "listening for hosts") })
}

// try runs pinch, and returns its status and all that it printed.
func (s *site) try(t testing.TB, args ...string) (status int, stdout, stderr string) {
	cmd := s.command(t, args...)
	var out, errs bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &errs
	_ = cmd.Run() // its status says
	return cmd.ProcessState.ExitCode(), out.String(), errs.String()
}

func (s *site) run(t testing.TB, want int, args ...string) string {
	t.Helper()
	status, stdout, stderr := s.try(t, args...)
	if status != want {
		t.Fatalf("pinch %q: status %d, want %d\n%s%s", args, status, want, stdout, stderr)
	}
	return stdout
}

// call runs a function through the hub, and returns each host's return.
func (s *site) call(t testing.TB, want int, args ...string) *value.Dict {
	t.Helper()
	parsed, err := value.ParseJSON([]byte(s.run(t, want, append([]string{"--roster", "hub", "--out=json", "--static"}, args...)...)))
	must(t, err)
	return parsed.(*value.Dict)
}

func (s *site) awaitPing(t testing.TB, target string) {
	t.Helper()
	eventually(t, target+" to answer", func() bool {
		status, _, _ := s.try(t, "--roster", "hub", "-L", target, "test.ping")
		return status == 0
	})
}

// enrol makes a host's installer, and runs it there after some shell words.
func (s *site) enrol(t testing.TB, host, before string, args ...string) string {
	t.Helper()
	path := filepath.Join(s.bed.Root(host), "root/install.sh")
	s.run(t, 0, slices.Concat([]string{"enroll", "script", "--hub", s.url, "--id", host, "--output", path}, args)...)
	return s.bed.Sh(t, host, before+" sh /root/install.sh")
}

// reinstall has a host's agent install itself again, with a new key.
func (s *site) reinstall(t testing.TB, host string, enrolment dial.Enrolment) {
	t.Helper()
	enrolment.Hubs = []string{s.url}
	text, err := json.Marshal(enrolment)
	must(t, err)
	s.bed.Sh(t, host, "rm /etc/pinch-agent/agent.key; printf %s "+shell.Quote(string(text))+" | /usr/local/sbin/pinch-agent --service install")
}

func (s *site) key(t testing.TB, id string) (found hubclient.Key) {
	t.Helper()
	keys, err := s.api.Keys(context.Background())
	must(t, err)
	if i := slices.IndexFunc(keys, func(key hubclient.Key) bool { return key.ID == id }); i >= 0 {
		found = keys[i]
	}
	return found
}

// presence returns a host's tunnel, which is the zero one if it has none.
func (s *site) presence(t testing.TB, id string) hubclient.Presence {
	t.Helper()
	hosts, err := s.api.Hosts(context.Background())
	must(t, err)
	for _, host := range hosts {
		if host.ID == id && host.Presence != nil {
			return *host.Presence
		}
	}
	return hubclient.Presence{}
}

// process runs in the background, and logs to a file.
type process struct {
	cmd *exec.Cmd
	log string
}

func background(t testing.TB, cmd *exec.Cmd) *process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	must(t, cmd.Start())
	p := &process{cmd, log.Name()}
	t.Cleanup(func() {
		if p.end(syscall.SIGKILL); t.Failed() {
			said := p.said(t)
			t.Logf("%q said:\n%s", cmd.Args, said[max(0, len(said)-4000):])
		}
	})
	return p
}

func (p *process) said(t testing.TB) string { return read(t, p.log) }

func (p *process) end(signal os.Signal) int {
	_ = p.cmd.Process.Signal(signal) // it may have ended
	return p.wait()
}

func (p *process) wait() int {
	_ = p.cmd.Wait() // its status says
	return p.cmd.ProcessState.ExitCode()
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func equal(t testing.TB, got any, want string) {
	t.Helper()
	if text := value.Repr(value.Of(got)); text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// onHost returns a file of a host's, or "".
func onHost(bed *testbed.Bed, host, path string) string {
	data, _ := os.ReadFile(filepath.Join(bed.Root(host), path))
	return string(data)
}

// sshEntry is a host's entry in a roster, with more fields.
func sshEntry(bed *testbed.Bed, host, fields string) string {
	return fmt.Sprintf("%s: {host: %s, user: root, priv: BED_KEY, %s}\n", host, bed.Address(host), fields)
}
