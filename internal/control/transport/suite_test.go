package transport

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/user"
	"strings"
	"testing"
	"time"

	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/control/transport/posix"
	"github.com/pinch/pinch/internal/control/transport/remote"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/testbed"
)

// everyByte returns seeded text with all the bytes that a shell or a terminal might act on.
func everyByte(size int) string {
	random := rand.New(rand.NewPCG(1, 2))
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(1 + random.IntN(255))
	}
	return string(data)
}

// behaves is the suite that every transport passes.
func behaves(t *testing.T, conn Conn, user string, terminal bool) {
	want := ShellResult{Stdout: user + "\n", Stderr: "[sudo] password (yes/no)?\n", Code: 3}
	if terminal {
		want.Stdout, want.Stderr = want.Stdout+want.Stderr, ""
	}
	got, err := conn.Shell(t.Context(), "id -un; cat\necho '[sudo] password (yes/no)?' >&2; exit 3")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, got, want)

	// The short one fits in a command line, and the long one does not.
	for _, text := range []string{everyByte(600), everyByte(6000)} {
		if got := sh(t, conn, "printf '%s\\n' "+posix.Quote(text)); got != text {
			t.Errorf("%d bytes came back changed from the shell", len(text))
		}
	}

	equal(t, viaAgent(t, conn, `if true; then id -un; fi`), user)
	large := strings.ToValidUTF8(everyByte(300_000), "é") + "."
	echo, err := tryAgent(t.Context(), conn, "cmd.run_stdout", value.NewArgs("cat").With("stdin", large).With("stdin_raw_newlines", true))
	if err != nil || echo != large {
		t.Errorf("%d bytes came back from the cached agent as %d others: %v", len(large), len(echo), err)
	}
}

func TestEveryTransport(t *testing.T) {
	l := newLab(t, 1)
	l.Sh(t, "h1", `
		for home in /root /home/deploy /home/ops; do
			printf '%s\n' 'printf "chatter, unfinished"; echo complaint >&2' >$home/.bashrc
		done
		echo 'Password: (yes/no)' >/etc/banner
		dropbearconvert openssh dropbear /etc/ssh/ssh_host_ed25519_key /etc/dropbear.key 2>&1
		dropbear -r /etc/dropbear.key -b /etc/banner -p 2022 >/dev/null 2>&1
		`+awaitPort(2022))
	l.addUser(t, "h1", "csh", "/bin/tcsh")
	l.addUser(t, "h1", "fish", "/usr/bin/fish")
	l.addUser(t, "h1", "strict", "/bin/sh")
	l.Sh(t, "h1", "echo 'Defaults:strict requiretty' >>/etc/sudoers.d/strict")
	port, _ := l.sshd(t, "h1", "Banner /etc/banner") // with no sftp
	ssh := func(args ...string) *value.List {
		base := []string{"ssh", "-F", "none", "-i", l.Key, "-oUserKnownHostsFile=" + l.KnownHosts}
		return value.ListOf(l.Command(append(base, args...)...).Args)
	}
	inside := value.ListOf(l.In("h1").Args)
	pinned := l.hostKey(t)

	for _, test := range []struct {
		name, user string
		fields     []any
	}{
		{"OpenSSH with a banner", "root", []any{"port", port, "host_key", pinned}},
		{"tty", "deploy", []any{"user", "deploy", "tty", true}},
		{"sudo", "root", []any{"user", "deploy", "sudo", true}},
		{"sudo with a password", "root", []any{"user", "ops", "sudo", true, "sudo_passwd", testbed.Password}},
		{"sudo with a password and a tty", "daemon", []any{"user", "ops", "sudo", true, "sudo_user", "daemon", "passwd", testbed.Password, "tty", true}},
		{"sudo with a needless password", "root", []any{"user", "deploy", "sudo", true, "passwd", "unused"}},
		{"requiretty", "root", []any{"user", "strict", "sudo", true, "tty", true}},
		{"sudo to an ordinary user", "ops", []any{"user", "deploy", "sudo", true, "sudo_user", "ops"}},
		{"csh", "csh", []any{"user", "csh"}},
		{"csh and sudo", "root", []any{"user", "csh", "sudo", true, "passwd", "unused"}},
		{"fish", "fish", []any{"user", "fish"}},
		{"fish, sudo and a tty", "root", []any{"user", "fish", "sudo", true, "passwd", "unused", "tty", true}},
		{"Dropbear", "strict", []any{"user", "strict", "port", int64(2022), "host_key", pinned}},
		{"Dropbear, a password, sudo and a tty", "root", []any{
			"user", "ops", "priv", nil, "passwd", testbed.Password, "sudo", true, "tty", true, "port", int64(2022), "host_key", pinned,
		}},
		{"command", "root", []any{"type", "command", "command", inside}},
		{"command and sudo", "deploy", []any{"type", "command", "command", inside, "sudo", true, "sudo_user", "deploy"}},
		{"ssh as the command", "root", []any{"type", "command", "command", ssh("ops@" + l.Address("h1")), "sudo", true, "passwd", testbed.Password}},
		{"ssh -tt as the command", "csh", []any{"type", "command", "command", ssh("-tt", "-enone", "-q", "csh@"+l.Address("h1")), "tty", true}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			host := l.host("h1", test.fields...)
			behaves(t, connect(t, l.dialer(t), host), test.user, host.Fields.Has("tty"))
		})
	}

	subtests(t, map[string]func(*testing.T){
		"requiretty without one": func(t *testing.T) {
			refused(t, l.dialer(t), l.host("h1", "user", "strict", "sudo", true), "set 'tty: True'")
		},
		"sudo without its password": func(t *testing.T) {
			refused(t, l.dialer(t), l.host("h1", "user", "ops", "sudo", true), "set sudo_passwd")
		},
		"sudo with a wrong password": func(t *testing.T) {
			refused(t, l.dialer(t), l.host("h1", "user", "ops", "sudo", true, "sudo_passwd", "wrong"), "sudo rejected the password")
		},
		"a command that fails": func(t *testing.T) {
			failing := value.NewList("sh", "-c", "echo no such container >&2; exit 125")
			refused(t, l.dialer(t), l.host("h1", "type", "command", "command", failing), "status 125: no such container")
		},
		"a silent command": func(t *testing.T) {
			silent := value.NewList("sh", "-c", "sleep 60")
			refused(t, l.dialer(t), l.host("h1", "type", "command", "command", silent, "timeout", 0.2), "did not answer within 200ms")
		},
		"PATH and umask": func(t *testing.T) {
			conn := connect(t, l.dialer(t), l.host("h1", "user", "deploy", "sudo", true, "set_path", "$PATH:/opt/my $(bin)", "cmd_umask", int64(27)))
			const command, want = `echo "$(umask) ${PATH##*:}"`, "0027 /opt/my $(bin)"
			equal(t, sh(t, conn, command), want)
			equal(t, viaAgent(t, conn, `grep Umask /proc/$PPID/status | cut -f2`), "0027")
			equal(t, viaAgent(t, conn, `tr '\0' '\n' </proc/$PPID/environ | sed -n 's/^PATH=.*://p'`), "/opt/my $(bin)")
		},
		"no secret in a process list": func(t *testing.T) {
			l.addUser(t, "h1", "careful", "/bin/sh")
			l.Sh(t, "h1", "echo 'careful ALL=(ALL) ALL' >/etc/sudoers.d/careful")
			setPassword := l.In("h1", "flock", "/run/users", "chpasswd")
			setPassword.Stdin = strings.NewReader("careful:Tr0ub4dor\n")
			if err := setPassword.Run(); err != nil {
				t.Fatal(err)
			}
			conn := connect(t, l.dialer(t), l.host("h1", "user", "careful", "priv", nil, "passwd", "Tr0ub4dor", "sudo", true))
			processes := sh(t, conn, "ps -ewwo args e")
			if !strings.Contains(processes, "sudo -H -S") || strings.Contains(processes, "Tr0ub4dor") {
				t.Errorf("the processes are:\n%s", processes)
			}
		},
		"endless output": func(t *testing.T) {
			result, err := connect(t, l.dialer(t), l.host("h1")).Shell(t.Context(), fmt.Sprint("head -c ", remote.MaxOutput+5000, " /dev/zero"))
			if err != nil || len(result.Stdout) != remote.MaxOutput || !strings.Contains(result.Stderr, "was dropped") {
				t.Errorf("got %d bytes, %q, %v", len(result.Stdout), result.Stderr, err)
			}
		},
		"cancelling stops the command": func(t *testing.T) {
			conn := connect(t, l.dialer(t), l.host("h1", "user", "deploy"))
			ctx, cancel := context.WithCancel(t.Context())
			failure := make(chan error)
			go func() {
				_, err := conn.Shell(ctx, "exec sleep 601")
				failure <- err
			}()
			eventually(t, func() bool { return l.In("h1", "pgrep", "-fx", "sleep 601").Run() == nil })
			cancel()
			if err := <-failure; !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
			eventually(t, func() bool { return l.In("h1", "pgrep", "-fx", "sleep 601").Run() != nil })
		},
	})
}

func TestLocal(t *testing.T) {
	t.Parallel()
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	conn := connect(t, &Dialer{}, roster.Host{ID: "here", Fields: value.NewDict("type", "local")})
	behaves(t, conn, me.Username, false)
}

func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited a minute in vain")
		}
	}
}
