//go:build linux

package windows

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/hub/enroll"
	"github.com/pinch/pinch/internal/hub/pki"
	"github.com/pinch/pinch/internal/wire/dial"
)

const (
	agentHome    = `C:\Program Files\pinch-agent`
	agentProgram = agentHome + `\pinch-agent.exe`
	agentLog     = agentHome + `\private\agent.log`
	agentStored  = agentHome + `\private\agent.json`
	serviceKey   = `HKLM\System\CurrentControlSet\Services\pinch-agent`
)

// TestHubEnrolment's steps build on each other.
func TestHubEnrolment(t *testing.T) {
	t.Parallel()
	s := newHubSite(t)
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"installers that must not install", s.refusesToInstall},
		{"from the ISO", s.enrolsFromISO},
		{"a stop, a failure and a start", s.restarts},
		{"another version, and an upgrade", s.upgrades},
		{"user data, through a proxy", s.enrolsAgainByDownload},
		{"removal from the hub", s.isRemoved},
		{"through vSphere", s.enrolsThroughVSphere},
		{"removal on the host", s.removesItself},
	} {
		if !t.Run(step.name, step.run) {
			break
		}
	}
}

func (s *hubSite) refusesToInstall(t *testing.T) {
	// A server with a certificate of its own, for its own address, whose agent is not the one that it announces.
	other := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set(dial.DigestHeader, strings.Repeat("0", 64))
		_, _ = io.WriteString(w, "MZ")
	}))
	defer other.Close()
	otherCA := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: other.Certificate().Raw}))
	stranger, err := pki.NewAuthority()
	must(t, err)
	ticket, err := s.api.NewToken(t.Context(), hubclient.Grant{Host: "unused"})
	must(t, err)
	const hostile = "a'; exit 7 #\u2019; exit 8 # $(exit 9) `n \U0001F600"
	for name, c := range map[string]struct{ id, hub, ca, want string }{
		"another CA":           {"web", s.url, stranger.Certificate, "does not pass with the pinned CA"},
		"another name":         {"web", strings.Replace(other.URL, "127.0.0.1", "localhost", 1), otherCA, "does not pass with the pinned CA"},
		"a damaged download":   {"web", other.URL, otherCA, "its hash is wrong"},
		"an ID that is a trap": {hostile, s.url, ticket.CA, "exit 8 # $(exit 9) `n \U0001F600\" is not a host's ID"},
	} {
		var script strings.Builder
		must(t, enroll.Installer{Enrolment: dial.Enrolment{ID: c.id, Hubs: []string{c.hub}, CA: c.ca}, System: enroll.Windows}.Script(&script))
		if utf8.RuneCountInString(script.String()) != script.Len() {
			t.Errorf("%s: the script is not ASCII", name)
		}
		s.write(t, "refused.ps1", script.String())
		contains(t, s.ends(t, s.installer(s.file("refused.ps1")), 1), c.want)
	}
	s.pinch(t, 0, "enroll", "powershell", "--hub", s.url, "--id", "web", "--output", "damaged.ps1")
	s.write(t, "damaged.ps1", regexp.MustCompile(`= '[0-9a-f]{64}'`).ReplaceAllString(s.read(t, s.file("damaged.ps1")), "= '00'"))
	contains(t, s.ends(t, s.installer(s.file("damaged.ps1")), 1), "pinch: the agent is damaged")
	s.awaitRemoval(t)
}

func (s *hubSite) unpackISO(t *testing.T, flags ...string) (dir string) {
	s.pinch(t, 0, append([]string{"enroll", "iso", "--hub", s.url, "--id", "win", "--output", "win.iso"}, flags...)...)
	if size := len(s.read(t, s.file("win.iso"))); size%2048 != 0 {
		t.Errorf("the image has %d bytes, which are not whole sectors", size)
	}
	dir = t.TempDir()
	// Windows reads the Joliet names.
	s.ends(t, exec.Command("bsdtar", "--options", "!rockridge", "-xf", s.file("win.iso"), "-C", dir), 0)
	return dir
}

func (s *hubSite) enrolsFromISO(t *testing.T) {
	disc := s.unpackISO(t, "--os", "Windows")
	contains(t, s.ends(t, exec.Command("ls", "-m", disc), 0), "install.cmd, install.ps1, meta-data, user-data\n")
	contains(t, s.read(t, disc+"/install.cmd"), `-File "%~dp0install.ps1"`+"\r\n")
	contains(t, s.read(t, disc+"/user-data")[:15], "#ps1_sysnative\n")
	must(t, os.Rename(disc+"/user-data", disc+"/seed.ps1"))
	contains(t, s.ends(t, s.installer(disc+"/seed.ps1"), 1), "no drive has the disc CIDATA")

	// The disc for Linux serves Windows too. This copy could download nothing.
	disc = s.unpackISO(t, "--apply", "first", "--grain", "role=web")
	contains(t, s.ends(t, exec.Command("ls", "-m", disc), 0), "install.cmd, install.ps1, install.sh, meta-data, user-data\n")
	s.write(t, "offline.ps1", strings.ReplaceAll(s.read(t, disc+"/install.ps1"), "GET /agents/", "GET /nothing/"))
	said := s.ends(t, s.installer(s.file("offline.ps1"), "PROCESSOR_ARCHITECTURE=x86", "PROCESSOR_ARCHITEW6432=ARM64"), 0)
	contains(t, s.connection(t, "win", hubclient.Presence{}).Platform, "windows/amd64")
	keys, err := s.api.Keys(t.Context())
	must(t, err)
	contains(t, said, "is started, as win", keys[0].Fingerprint)
	contains(t, s.pinch(t, 0, "--roster", "hub", "win", "state.apply", "first"), "web on Windows")

	contains(t, strings.Join(strings.Fields(s.Cmd(t, "reg query "+serviceKey)), " "), `"`+agentProgram+`" --service run`, "Start REG_DWORD 0x2", "LocalSystem")
	if strings.Contains(s.read(t, s.Path(agentStored)), "token") {
		t.Error("the used token is still on the host")
	}
	// Wine keeps an access list only as a mode, in which others stand for everyone.
	if info, err := os.Stat(filepath.Dir(s.Path(agentStored))); err != nil || info.Mode()&0o007 != 0 {
		t.Errorf("the key's folder is %v, %v", info.Mode(), err)
	}
}

func (s *hubSite) restarts(t *testing.T) {
	before := s.connection(t, "win", hubclient.Presence{})
	s.Cmd(t, "net stop pinch-agent")
	s.await(t, "a clean stop", func() bool { return strings.HasSuffix(s.read(t, s.Path(agentLog)), " stopped\n") })
	stored := s.read(t, s.Path(agentStored))
	must(t, os.WriteFile(s.Path(agentStored), []byte("{"), 0o600))
	s.await(t, "a failure to be logged", func() bool {
		_ = s.Command("net", "start", "pinch-agent").Run() // it may see the service running, or already ended
		return strings.Contains(s.read(t, s.Path(agentLog)), "failed: reading "+agentStored)
	})
	must(t, os.WriteFile(s.Path(agentStored), []byte(stored), 0o600))
	s.await(t, "the service to start", func() bool { return s.Command("net", "start", "pinch-agent").Run() == nil })
	s.connection(t, "win", before)
	contains(t, s.read(t, s.Path(agentLog)), "connected to "+s.url)
}

func (s *hubSite) upgrades(t *testing.T) {
	current := s.connection(t, "win", hubclient.Presence{})
	contains(t, s.pinch(t, 0, "--roster", "hub", "--out=json", "win", "agent.upgrade"), `"upgraded": false`)
	// Bytes after its end make it another version, which still runs. With no token, only the same key can connect.
	s.write(t, "older.exe", s.read(t, s.Path(agentProgram))+"\n")
	install := s.Command(s.file("older.exe"), "--service", "install")
	install.Stdin = strings.NewReader(s.read(t, s.Path(agentStored)))
	s.ends(t, install, 0)
	older := s.connection(t, "win", current)
	contains(t, s.pinch(t, 0, "--roster", "hub", "--out=json", "win", "agent.upgrade"), `"upgraded": true`)
	if upgraded := s.connection(t, "win", older); older.Agent == current.Agent || upgraded.Agent != current.Agent {
		t.Errorf("the agent went from %s to %s to %s", current.Agent, older.Agent, upgraded.Agent)
	}
}

func (s *hubSite) enrolsAgainByDownload(t *testing.T) {
	var proxied atomic.Int64
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", r.Header.Get("Proxy-Authorization"))
		if _, password, _ := r.BasicAuth(); password != "p@ss" || r.Method != http.MethodConnect || "https://"+r.Host != s.url {
			http.Error(w, "no", http.StatusProxyAuthRequired)
		} else if hub, err := net.Dial("tcp", r.Host); err == nil {
			defer hub.Close()
			host, _, _ := http.NewResponseController(w).Hijack()
			defer host.Close()
			_, _ = io.WriteString(host, "HTTP/1.1 200 OK\r\n\r\n")
			go func() { _, _ = io.Copy(hub, host) }()
			sent, _ := io.Copy(host, hub)
			proxied.Add(sent)
		}
	}))
	defer proxy.Close()
	before := s.connection(t, "win", hubclient.Presence{})
	s.pinch(t, 0, "enroll", "cloud-init", "--os", "windows", "--hub", s.url, "--id", "win", "--grain", "role=db", "--output", "data.ps1")
	if size := len(s.read(t, s.file("data.ps1"))); size > 16<<10 {
		t.Errorf("the user data has %d bytes, which is too many for EC2", size)
	}
	s.ends(t, s.installer(s.file("data.ps1"), "HTTPS_PROXY=ann:p%40ss@"+proxy.Listener.Addr().String()), 0)
	s.connection(t, "win", before)
	s.await(t, "the agent to have come through the proxy", func() bool { return proxied.Load() > 1<<20 })
	var grains map[string]string
	must(t, json.Unmarshal([]byte(s.pinch(t, 0, "--roster", "hub", "--out=json", "win", "grains.get", "role")), &grains))
	contains(t, grains["win"], "db")
}

func (s *hubSite) isRemoved(t *testing.T) {
	contains(t, s.pinch(t, 0, "--roster", "hub", "--out=json", "win", "agent.remove"), `"removed": true`)
	s.awaitRemoval(t)
}

func (s *hubSite) removesItself(t *testing.T) {
	s.ends(t, s.Command(agentProgram, "--service", "remove"), 0)
	s.awaitRemoval(t)
}
