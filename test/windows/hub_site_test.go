//go:build linux

package windows

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/testbed"
	"github.com/pinch/pinch/internal/testbed/wine"
)

// hubSite is a hub on loopback, and a Windows machine for it.
type hubSite struct {
	*wine.Machine
	dir, url string
	api      hubclient.Hub
}

func newHubSite(t *testing.T) *hubSite {
	if _, err := exec.LookPath("pwsh"); err != nil {
		testbed.Unavailable(t, "the installer's tests need pwsh")
	}
	s := &hubSite{dir: t.TempDir()}
	s.pinch(t, 0, "init")
	must(t, os.Remove(s.file("etc/salt/roster")))
	s.write(t, "srv/salt/first.sls", "greeting: {test.configurable_test_state: [comment: '{{ grains.role }} on {{ grains.kernel }}']}")
	s.write(t, "etc/salt/master.d/agents.conf", "agent_repo: "+agentRepo(t))
	hub := s.command(t, "hub", "--listen", "127.0.0.1:0", "--api-listen", "127.0.0.1:0", "--log-file", "hub.log")
	must(t, hub.Start())
	t.Cleanup(func() { _, _ = hub.Process.Kill(), hub.Wait() })
	s.Machine = wine.Up(t)
	s.await(t, "the hub to start", func() bool {
		said, _ := os.ReadFile(s.file("hub.log"))
		s.url = regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(regexp.MustCompile(`listening for hosts.*`).FindString(string(said)))
		return s.url != ""
	})
	c, err := config.Load(config.Request{WorkDir: s.dir, Command: "salt-ssh"})
	must(t, err)
	s.url, s.api = "https://"+s.url, hubclient.Local(c)

	// pwsh cannot start a Windows program, so the installer's one function that does is handed a script that has Wine do it.
	underWine := s.Command("")
	s.write(t, "wine.sh", "#!/bin/sh\nexec env -i "+quoteWords(underWine.Env)+" "+underWine.Path+` "$UNPACKED" "$@"`)
	s.write(t, "run.ps1", fmt.Sprintf(`function Invoke-UnderWine($file) { $env:UNPACKED = $file; & ${function:Invoke-Agent} '%s' }
Set-Alias Invoke-Agent Invoke-UnderWine
& $args[0]
exit $LASTEXITCODE`, s.file("wine.sh")))
	return s
}

func quoteWords(words []string) (line string) {
	for _, word := range words {
		line += " " + shell.Quote(word)
	}
	return line
}

func (s *hubSite) file(name string) string { return filepath.Join(s.dir, name) }

func (s *hubSite) write(t *testing.T, name, text string) {
	must(t, os.MkdirAll(filepath.Dir(s.file(name)), 0o755))
	must(t, os.WriteFile(s.file(name), []byte(text), 0o700))
}

func (s *hubSite) read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func (s *hubSite) command(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.Command(testbed.Pinch(t), args...)
	cmd.Dir, cmd.Env = s.dir, []string{"HOME=" + s.dir, "PATH=" + os.Getenv("PATH")}
	return cmd
}

// ends runs a command, and returns all that it said.
func (s *hubSite) ends(t *testing.T, cmd *exec.Cmd, status int) string {
	t.Helper()
	said, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%q: %v, want status %d\n%s", cmd.Args, err, status, said)
	}
	return string(said)
}

func (s *hubSite) pinch(t *testing.T, status int, args ...string) string {
	t.Helper()
	return s.ends(t, s.command(t, args...), status)
}

// installer returns the command that runs a PowerShell installer for the machine.
func (s *hubSite) installer(script string, variables ...string) *exec.Cmd {
	cmd := exec.Command("pwsh", "-NoProfile", "-NonInteractive", "-File", s.file("run.ps1"), script)
	cmd.Env = append([]string{
		"HOME=" + s.dir, "PATH=" + os.Getenv("PATH"), "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off",
		"ProgramFiles=" + s.Path(`C:\Program Files`), "PROCESSOR_ARCHITECTURE=AMD64",
	}, variables...)
	return cmd
}

func (s *hubSite) await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(s.Path(agentLog))
			t.Fatalf("gave up waiting for %s; the agent's log:\n%s", what, log)
		}
	}
}

// connection waits for a host to connect later than it last had.
func (s *hubSite) connection(t *testing.T, id string, last hubclient.Presence) (now hubclient.Presence) {
	t.Helper()
	s.await(t, id+" to connect", func() bool {
		hosts, err := s.api.Hosts(t.Context())
		must(t, err)
		for _, host := range hosts {
			if host.ID == id && host.Presence != nil {
				now = *host.Presence
			}
		}
		return now.Since.After(last.Since)
	})
	return now
}

// awaitRemoval waits until nothing of the service or its installers is left.
func (s *hubSite) awaitRemoval(t *testing.T) {
	t.Helper()
	s.await(t, "the service and its files to go", func() bool {
		left, _ := filepath.Glob(s.Path(agentHome + "*"))
		return len(left) == 0 && s.Command("reg", "query", serviceKey).Run() != nil
	})
}
