package windows

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pinch/pinch/internal/testbed"
	"github.com/pinch/pinch/internal/testbed/wine"
	"github.com/pinch/pinch/internal/testbed/wsman"
)

// winRMSite is a Salt folder whose host is a Wine machine, behind a WinRM service.
// The client's own tests have every way of logging in, and of being refused.
type winRMSite struct {
	*saltFolder
	machine *wine.Machine
	server  *wsman.Server
}

func TestWinRM(t *testing.T) {
	t.Parallel()
	m := wine.Up(t)
	m.InstallPowerShell(t)
	for name, test := range map[string]func(*winRMSite){
		"ntlm": convergesEncrypted, "small": streamsInSmallEnvelopes, "ansible": ansibleInventory, "bastion": winRMBehindBastion,
		"refusals": winRMRefusals, "cut": winRMLinkIsCut, "booting": winRMHostIsAwaited,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &winRMSite{saltFolder: newSaltFolder(t), machine: m}
			test(s)
			if shells, _ := s.server.Shells(); shells > 0 {
				t.Errorf("%d shells are left open", shells)
			}
		})
	}
}

func (s *winRMSite) serve(config wsman.Config) {
	config.Command = s.machine.CommandLine
	s.server = wsman.Start(s.t, config)
}

// list writes a roster of one host. Its fields replace the defaults.
func (s *winRMSite) list(id, fields string) {
	s.write("roster", fmt.Sprintf("%s: {<<: {type: winrm, host: 127.0.0.1, port: %d, passwd: '%s', timeout: 300}, %s}\n",
		id, s.server.Port, wsman.Password, fields))
}

func (s *winRMSite) saw(events ...string) {
	s.t.Helper()
	for _, event := range events {
		if s.server.Count(event) == 0 {
			s.t.Errorf("the server saw no %s", event)
		}
	}
}

func (s *winRMSite) answers(args ...string) {
	s.t.Helper()
	if got := returns[bool](s.saltFolder, append(args, "win", "test.ping")...); !got["win"] {
		s.t.Errorf("test.ping gave %v", got)
	}
}

func convergesEncrypted(s *winRMSite) {
	s.serve(wsman.Config{MaxReceive: 50 * time.Millisecond})
	s.list("by-winrm", `user: 'CORP\Administrator'`)
	s.converges(s.machine, "by-winrm")
	s.saw("sealed", "TimedOut")
	if commands, signals := s.server.Count("Command"), s.server.Count("Signal"); commands != 2 || signals != 2 {
		s.t.Errorf("two runs took %d commands, and ended %d", commands, signals)
	}
	s.keepsPassword()
}

// keepsPassword looks in all that a talkative run says, and in every file but the roster.
func (s *winRMSite) keepsPassword() {
	stdout, stderr, err := s.try("-l", "trace", "*", "test.ping")
	must(s.t, err)
	texts := map[string]string{"the output": stdout + stderr}
	must(s.t, filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == "roster" {
			return err
		}
		content, err := os.ReadFile(path)
		texts[path] = string(content)
		return err
	}))
	if records, _ := filepath.Glob(filepath.Join(s.dir, "cache/pinch/jobs/*")); len(records) == 0 {
		s.t.Error("there are no job records to look in")
	}
	for place, text := range texts {
		if _, unescaped, _ := strings.Cut(wsman.Password, `"`); strings.Contains(text, unescaped) {
			s.t.Errorf("the password is in %s", place)
		}
	}
}

// Both the agent and a file are many times the limit.
func streamsInSmallEnvelopes(s *winRMSite) {
	own := wsman.SelfSigned(s.t)
	s.serve(wsman.Config{MaxEnvelopeKB: 32, Certificate: own})
	s.list("win", fmt.Sprintf(`cert_thumbprint: %X, thin_dir: 'C:\small'`, sha256.Sum256(own.Leaf.Raw)))
	content := make([]byte, 2<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	s.write("salt/large.bin", string(content))
	returns[any](s.saltFolder, "--wipe", "win", "state.single", "file.managed", `name=C:\large.bin`, "source=salt://large.bin")
	if got, err := os.ReadFile(s.machine.Path(`C:\large.bin`)); !bytes.Equal(got, content) {
		s.t.Errorf("the host has %d bytes (%v), which are not the file's %d", len(got), err, len(content))
	}
	if left, err := os.ReadDir(s.machine.Path(`C:\small`)); err != nil || len(left) > 0 {
		s.t.Errorf("--wipe left %v, %v", left, err)
	}
	s.saw("413", "NTLM")
}

func ansibleInventory(s *winRMSite) {
	authority := wsman.Authority(s.t)
	s.serve(wsman.Config{Basic: true, Certificate: wsman.Signed(s.t, authority, "127.0.0.1", time.Hour)})
	s.write("ca.pem", wsman.PEM(authority))
	s.write("roster", fmt.Sprintf(`
all:
  hosts:
    win: {ansible_host: 127.0.0.1, ansible_port: %d}
  vars:
    ansible_connection: winrm
    ansible_password: '%s'
    ansible_winrm_transport: basic
    ansible_winrm_ca_trust_path: ca.pem
    ansible_winrm_connection_timeout: 300
`, s.server.Port, wsman.Password))
	got := returns[struct{ Stdout string }](s.saltFolder, "--roster=ansible", "-r", "win", `echo "<a> & b"`)
	if got["win"].Stdout != "\"<a> & b\"\r\n" {
		s.t.Errorf("echo gave %+v", got)
	}
	s.saw("Basic")
}

// selective is a listener that hangs up on some callers.
type selective struct {
	net.Listener
	admits func(caller net.Addr) bool
}

func (l selective) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil || l.admits(conn.RemoteAddr()) {
			return conn, err
		}
		_ = conn.Close()
	}
}

func winRMBehindBastion(s *winRMSite) {
	bed := testbed.Up(s.t, testbed.Options{})
	listener, err := bed.Listen(s.t.Context(), "tcp", "10.77.0.1:5985")
	if err != nil {
		s.t.Fatal(err)
	}
	gate := bed.Address("h1")
	s.serve(wsman.Config{MaxEnvelopeKB: 64, Listener: selective{listener, func(caller net.Addr) bool { return strings.HasPrefix(caller.String(), gate+":") }}})
	s.command = bed.Command
	direct := `host: 10.77.0.1, port: null, thin_dir: 'C:\far', ssh_options: [UserKnownHostsFile=` + bed.KnownHosts + "]"
	s.list("win", direct)
	s.fails("closed the connection", "win", "test.ping")
	s.list("win", direct+", bastion_host: "+gate+", bastion_user: ops, bastion_password: "+testbed.Password)
	s.answers()
	s.saw("413")
}

func winRMRefusals(s *winRMSite) {
	s.serve(wsman.Config{Basic: true})
	for fields, message := range map[string]string{
		"passwd: hunter2, timeout: 5m":     "rejected the password for Administrator",
		"passwd: hunter2, use_ntlm: False": "would send the password unencrypted",
		"passwd: hunter2, https: True":     "does not speak HTTPS",
	} {
		s.list("win", fields)
		stdout, stderr, err := s.try("-l", "debug", "win", "test.ping")
		if said := stdout + stderr; err == nil || !strings.Contains(said, message) || strings.Contains(said, "hunter2") {
			s.t.Errorf("%s gave %v, want a failure with %q:\n%s", fields, err, message, said)
		}
	}
	if ntlm, basic := s.server.Count("NTLM"), s.server.Count("Basic"); ntlm != 1 || basic != 0 {
		s.t.Errorf("the server saw %d logins by NTLM, and %d basic ones", ntlm, basic)
	}
}

// The reply that would bring a command's result is lost.
func winRMLinkIsCut(s *winRMSite) {
	mark := s.machine.Path(`C:\cut.txt`)
	s.serve(wsman.Config{Intercept: func(action string) bool {
		_, err := os.Stat(mark)
		return action != "Receive" || err != nil
	}})
	s.list("win", "")
	s.fails("closed the connection", "win", "cmd.run", `echo once>>C:\cut.txt`)
	if got, err := os.ReadFile(mark); string(got) != "once\r\n" {
		s.t.Errorf("%s holds %q (%v)", filepath.Base(mark), got, err)
	}
}

func winRMHostIsAwaited(s *winRMSite) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		s.t.Fatal(err)
	}
	var calls atomic.Int32
	s.serve(wsman.Config{Listener: selective{listener, func(net.Addr) bool { return calls.Add(1) > 2 }}})
	s.list("win", "timeout: 5m, user: Administrator@"+wsman.DNSDomain)
	s.answers()
}
