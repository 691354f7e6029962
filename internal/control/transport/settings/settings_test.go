package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

const sshConfig = `
Host web
    HostName %h.example.com
    User ana
    Port 2200
    IdentityFile ~/keys/%r@%h-%p
    ProxyJump gate
Host gate
    HostName 192.0.2.1
    User keeper
Host loop-a
    ProxyJump loop-b
Host loop-b
    ProxyJump loop-a
`

// home makes a home folder with an OpenSSH configuration.
func home(t *testing.T, config string) string {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	if err := os.CopyFS(dir, fstest.MapFS{".ssh/config": {Data: []byte(config)}}); err != nil {
		t.Fatal(err)
	}
	return dir
}

func fieldsOf(t *testing.T, entry string) *value.Dict {
	t.Helper()
	return yaml.ParseArgs([]string{"fields={" + entry + "}"}, nil).Named.Dict("fields")
}

func resolve(t *testing.T, entry string) (*Settings, error) {
	t.Helper()
	return (&Resolver{Dir: "/salt"}).Resolve(t.Context(), roster.Host{ID: "web", Fields: fieldsOf(t, entry)})
}

// way lists the servers on the way to a host, the host first.
func way(server *Endpoint) string {
	if server.Via == nil {
		return strings.TrimSpace(server.String() + " " + server.ProxyCommand)
	}
	return server.String() + " < " + way(server.Via)
}

func TestWhereFieldsComeFrom(t *testing.T) {
	for name, saved := range map[string]string{"clean": sshConfig, "from Windows": "\uFEFF" + strings.ReplaceAll(sshConfig[1:], "\n", "\r\n")} {
		home(t, saved)
		for entry, want := range map[string]string{
			"":                        "ana@web.example.com:2200 < keeper@192.0.2.1:22",
			"username: bo, port: '7'": "bo@web.example.com:7 < keeper@192.0.2.1:22",
			"host: di@db, user: bo":   "di@db:22",
			"host: db, ssh_gateway: 'b:2', ssh_gateway_port: 3":          "root@db:22 < root@b:3",
			"host: '[2001:db8::1]'":                                      "root@[2001:db8::1]:22",
			"user: bo, ssh_options: [User=cy, 'port 9', ProxyJump=none]": "bo@web.example.com:9",
			`ssh_options: ['ProxyCommand="nc %h %p # %n"']`:              "ana@web.example.com:2200 nc web.example.com 2200 # web",
			"host: db, ssh_options: 'ProxyJump=gate,di@b:2'":             "root@db:22 < di@b:2 < keeper@192.0.2.1:22",
			"host: db, user: bo, port: 7, bastion_host: b":               "bo@db:7 < bo@b:7",
			"host: db, user: bo, port: 7, ssh_gateway: 'b:2'":            "bo@db:7 < root@b:2",
		} {
			s, err := resolve(t, entry)
			if err != nil {
				t.Errorf("%s, {%s}: %v", name, entry, err)
			} else if got := way(s.Server); got != want {
				t.Errorf("%s, {%s}: got %s, want %s", name, entry, got, want)
			}
		}
	}
}

func TestPathsFollowHome(t *testing.T) {
	dir := home(t, sshConfig)
	s, err := resolve(t, "")
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{filepath.Join(dir, "keys/ana@web.example.com-2200")}; !slices.Equal(s.Server.IdentityFiles, want) || s.Server.UsualFiles != nil {
		t.Errorf("the keys are %q and %q", s.Server.IdentityFiles, s.Server.UsualFiles)
	}
	if gate := s.Server.Via; !slices.Contains(gate.UsualFiles, filepath.Join(dir, ".ssh/id_rsa")) || gate.UserFiles[0] != filepath.Join(dir, ".ssh/known_hosts") {
		t.Errorf("the bastion's files are %q and %q", gate.UsualFiles, gate.UserFiles)
	}
}

func TestTellsNoUserFromTheLocalOne(t *testing.T) {
	path := filepath.Join(home(t, "Host mine\nUser "+localUser()), ".ssh/config")
	for alias, want := range map[string]bool{"mine": true, "other": false} {
		if named, err := namesUser(t.Context(), path, []string{alias}); err != nil || named != want {
			t.Errorf("%s: got %v, %v", alias, named, err)
		}
	}
}

func TestBadFields(t *testing.T) {
	home(t, sshConfig)
	for entry, want := range map[string]string{
		"port: 70000":                       "70000",
		"port: ssh":                         "the field 'port' must be a whole number",
		"host: 'db:22'":                     "has a port in it",
		"host: '-oProxyCommand=x'":          "not a host name",
		"host: 'a;reboot'":                  "not a host name",
		"user: 'a`id`'":                     "not a user name",
		"timeout: soon":                     "30s or 5m",
		"type: comand":                      "did you mean 'command'",
		"type: command":                     "needs a command",
		"cmd_umask: 99":                     "octal",
		"ssh_options: [Port]":               "has no value",
		"remote_port_forwards: '80:80'":     "is not [address:]port:host:port",
		"bastion_host: a, ssh_gateway: b":   "keep one",
		"file_map: {a: }":                   "file_map needs a path",
		`sudo: true, passwd: "a\nreboot\n"`: "line break",
		"host: loop-a":                      "more than 10 jumps",
	} {
		if _, err := resolve(t, entry); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("{%s}: got %v, want %q", entry, err, want)
		}
	}
	dir := home(t, "Host a\nPrt 22\n")
	if _, err := resolve(t, ""); err == nil || !strings.Contains(err.Error(), filepath.Join(dir, ".ssh/config")+": line 2") {
		t.Errorf("a misspelt configuration gave %v", err)
	}
}

func TestTimeoutsAndUmasks(t *testing.T) {
	home(t, "")
	for entry, want := range map[string]Timeout{
		"": {time.Minute, false}, "timeout: '20'": {20 * time.Second, false}, "timeout: 5m": {5 * time.Minute, true},
		"ssh_options: ConnectTimeout=7": {7 * time.Second, false},
	} {
		if s, err := resolve(t, entry); err != nil || s.Timeout != want {
			t.Errorf("{%s}: got %+v, %v", entry, s, err)
		}
	}
	for written, want := range map[string]Umask{"0077": 0o77, "63": 0o77, "'0022'": 0o22, "022": 0o22, "18": 0o22, "0": 0} {
		if s, err := resolve(t, "cmd_umask: "+written); err != nil || *s.Umask != want {
			t.Errorf("%s: got %+v, %v", written, s, err)
		}
	}
}

func TestPreFlightArgumentsAreSplitAsByAShell(t *testing.T) {
	home(t, "")
	s, err := resolve(t, `ssh_pre_flight_args: "'a b' $c;"`)
	if err != nil || !slices.Equal(s.PreFlightArgs, Words{"a b", "$c;"}) {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestSecretsAreMasked(t *testing.T) {
	home(t, "")
	entry := "password: s3cret, priv_passwd: s3cret, sudo_passwd: s3cret, private_key: s3cret, bastion_host: b, " +
		"bastion_password: s3cret, bastion_private_key: s3cret, sudo: 'yes'"
	s, err := resolve(t, entry)
	if err != nil {
		t.Fatal(err)
	}
	shown := s.Describe(fieldsOf(t, entry+", paswd: s3cret, pillar: {a: s3cret}"))
	if all := value.Repr(shown) + fmt.Sprintf("%v %#v %#v", s, s, s.Server.Via); strings.Contains(all, "s3cret") {
		t.Errorf("a secret shows in %s", all)
	}
	if !shown.Has("passwd") || shown.Has("password") || shown.Get("sudo") != true || shown.Get("via") != "root@b:22" {
		t.Errorf("got %s", value.Repr(shown))
	}
}

func TestUnknown(t *testing.T) {
	got := Unknown(fieldsOf(t, "hots: a, username: b, grains: {}, zone: c, sudo_user: d, "+
		"ssh_options: [StrictHostKeyCheking=yes, controlmaster=auto, GSSAPIAuthentication=no, GSSAPIAuthentication=yes]"))
	want := []string{
		"unknown field 'hots'; did you mean 'host'?",
		"sudo_user has no effect without 'sudo: True'",
		"the SSH option 'StrictHostKeyCheking' is ignored; did you mean 'StrictHostKeyChecking'?",
		"the SSH option 'GSSAPIAuthentication' is ignored; 'type: command' can run ssh itself",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
