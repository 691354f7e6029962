package transport

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pinch/pinch/internal/control/agents"
	"github.com/pinch/pinch/internal/control/files"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/testbed"
	"github.com/pinch/pinch/internal/wire"
)

// TestMain keeps the tests away from the keys and settings of whoever runs them.
func TestMain(m *testing.M) {
	if goEnv, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE", "GOENV").Output(); err == nil {
		lines := strings.Split(string(goEnv), "\n")
		for i, name := range []string{"GOCACHE", "GOMODCACHE", "GOENV"} {
			_ = os.Setenv(name, lines[i])
		}
	}
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	_ = os.Setenv("HOME", home)
	_ = os.Unsetenv("SSH_AUTH_SOCK")
	m.Run()
}

// lab is a bed, with the means to reach its hosts.
type lab struct {
	*testbed.Bed
	agents   agents.Source
	lastPort atomic.Int32
}

var sources sync.Map // a program's path to its agents.Source

func newLab(t *testing.T, hosts int) *lab {
	t.Helper()
	t.Parallel()
	bed := testbed.Up(t, testbed.Options{Hosts: hosts, NoPython: true, Packages: []string{"dropbear-bin", "busybox", "tcsh", "fish"}})
	source, _ := sources.LoadOrStore(testbed.Pinch(t), agents.File(testbed.Pinch(t)))
	return &lab{Bed: bed, agents: source.(agents.Source)}
}

func (l *lab) dialer(t *testing.T) *Dialer {
	d := &Dialer{DialContext: l.DialContext, Agents: l.agents}
	t.Cleanup(func() { _ = d.Close() })
	return d
}

// host returns a roster entry that logs in as root with the bed's key, under some more fields.
func (l *lab) host(name string, pairs ...any) roster.Host {
	fields := value.NewDict("host", l.Address(name), "priv", l.Key, "ssh_options", l.options())
	fields.Update(value.NewDict(pairs...))
	return roster.Host{ID: name, Fields: fields}
}

// options returns ssh_options that end with the bed's known hosts.
func (l *lab) options(options ...string) *value.List {
	return value.ListOf(append(options, "UserKnownHostsFile="+l.KnownHosts))
}

// hostKey returns the key that every host of the image has.
func (l *lab) hostKey(t *testing.T) string {
	return read(t, l.Root("h1")+"/etc/ssh/ssh_host_ed25519_key.pub")
}

// sshd starts one more OpenSSH server on a host. It returns the port, and the server's log on this machine.
func (l *lab) sshd(t *testing.T, host string, config ...string) (port int64, log string) {
	t.Helper()
	port = 2200 + int64(l.lastPort.Add(1))
	file := fmt.Sprint("/etc/ssh/config-", port)
	write(t, l.Root(host)+file, strings.Join(append(config, "UsePAM yes", "PidFile none", fmt.Sprint("Port ", port)), "\n")+"\n")
	l.Sh(t, host, fmt.Sprintf("/usr/sbin/sshd -f %[1]s -E %[1]s.log\n", file)+awaitPort(port))
	return port, l.Root(host) + file + ".log"
}

func awaitPort(port int64) string {
	return fmt.Sprintf(`for try in $(seq 1000); do [ -z "$(ss -Htln sport = %d)" ] || exit 0; sleep 0.02; done; exit 1`, port)
}

// addUser makes a login that takes the bed's key, and has sudo.
func (l *lab) addUser(t *testing.T, host, name, shell string) {
	t.Helper()
	l.Sh(t, host, fmt.Sprintf(`flock /run/users useradd -m -p '*' -s %[2]s %[1]s
		cp -r /root/.ssh /home/%[1]s; chown -R %[1]s: /home/%[1]s
		echo '%[1]s ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/%[1]s`, name, shell))
}

func connect(t *testing.T, d *Dialer, host roster.Host) Conn {
	t.Helper()
	conn, err := d.Connect(t.Context(), host)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// refused checks that connecting and then running a command fails, with a message that holds every one of the texts.
func refused(t *testing.T, d *Dialer, host roster.Host, texts ...string) {
	t.Helper()
	conn, err := d.Connect(t.Context(), host)
	if err == nil {
		defer conn.Close()
		_, err = conn.Shell(t.Context(), "true")
	}
	mentions(t, err, texts...)
}

func mentions(t *testing.T, err error, texts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", texts)
	}
	t.Log(err)
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("the error lacks %q", text)
		}
	}
}

// sh runs a command that must succeed, and returns its output without the last line break.
func sh(t *testing.T, conn Conn, command string) string {
	t.Helper()
	result, err := conn.Shell(t.Context(), command)
	if err != nil || result.Code != 0 {
		t.Fatalf("%s: %+v, %v", command, result, err)
	}
	return strings.TrimSuffix(result.Stdout, "\n")
}

// viaAgent starts an agent, and returns the output of a command that it runs.
func viaAgent(t *testing.T, conn Conn, command string) string {
	t.Helper()
	output, err := tryAgent(t.Context(), conn, "cmd.shell", value.NewArgs(command))
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func tryAgent(ctx context.Context, conn Conn, function string, args value.Args) (string, error) {
	stream, err := conn.StartAgent(ctx)
	if err != nil {
		return "", err
	}
	return call(ctx, stream, function, args)
}

func call(ctx context.Context, stream io.ReadWriteCloser, function string, args value.Args) (string, error) {
	tunnel := wire.Control(stream)
	defer tunnel.Close()
	job := wire.Job{Protocol: wire.Protocol, Function: function, Args: wire.PackArgs(args), Opts: wire.Value{Any: value.NewDict("id", "test")}}
	peer, handlers := tunnel.NewJob(), wire.Handlers{}
	files.New(nil).Serve(handlers) // every job looks for the tree's own modules
	defer peer.Serve(handlers)()
	_, events, err := wire.RunJob.Open(ctx, peer, job)
	for err == nil {
		var event wire.Event
		if err = events.Receive(&event); err == nil && event.Return != nil {
			if event.Return.Error != "" {
				return "", fmt.Errorf("%s: %s", function, event.Return.Error)
			}
			return value.Raw(event.Return.Value.Any), nil
		}
	}
	return "", tunnel.Explain(err)
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func keygen(t *testing.T, args ...string) {
	t.Helper()
	if output, err := exec.Command("ssh-keygen", append([]string{"-q"}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("ssh-keygen: %v: %s", err, output)
	}
}

// newKey makes a key that no host knows.
func newKey(t *testing.T, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "key")
	keygen(t, append([]string{"-t", "ed25519", "-N", "", "-f", path}, args...)...)
	return path
}

// bare returns the key in a .pub file, without its comment.
func bare(t *testing.T, key string) string {
	return strings.Join(strings.Fields(read(t, key+".pub"))[:2], " ")
}

// sshAgent starts an ssh-agent that holds some keys, and returns its socket.
func sshAgent(t *testing.T, keys ...string) string {
	t.Helper()
	socket := filepath.Join(t.TempDir(), "s")
	agent := exec.CommandContext(t.Context(), "ssh-agent", "-D", "-a", socket)
	stdout, err := agent.StdoutPipe()
	if err == nil {
		err = agent.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = agent.Wait() })
	if _, err := stdout.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	add := exec.Command("ssh-add", keys...)
	add.Env = []string{"SSH_AUTH_SOCK=" + socket}
	if output, err := add.CombinedOutput(); err != nil {
		t.Fatalf("ssh-add: %v: %s", err, output)
	}
	return socket
}

// subtests runs named tests side by side.
func subtests(t *testing.T, tests map[string]func(t *testing.T)) {
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}
