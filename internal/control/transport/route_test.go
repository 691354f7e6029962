package transport

import (
	"context"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/testbed"
)

// cameFrom returns the address that the host sees a connection come from.
func cameFrom(t *testing.T, conn Conn) string {
	t.Helper()
	return sh(t, conn, `echo "${SSH_CLIENT%% *}"`)
}

// connectMany holds many connections to a host open at once.
func connectMany(t *testing.T, d *Dialer, host roster.Host, count int) {
	var connecting sync.WaitGroup
	for range count {
		connecting.Go(func() {
			conn, err := d.Connect(t.Context(), host)
			if err != nil {
				t.Error(err)
				return
			}
			t.Cleanup(func() { _ = conn.Close() })
		})
	}
	connecting.Wait()
}

func TestRoutes(t *testing.T) {
	l := newLab(t, 3)
	h1, h2 := l.Address("h1"), l.Address("h2")
	// recording accepts the keys of servers on other ports.
	recording := func(t *testing.T) (*Dialer, string) {
		d := l.dialer(t)
		d.HostKeys = AcceptNew
		return d, "UserKnownHostsFile=" + filepath.Join(t.TempDir(), "known")
	}
	subtests(t, map[string]func(*testing.T){
		"a bastion with its own password": func(t *testing.T) {
			conn := connect(t, l.dialer(t), l.host("h3", "priv", nil, "private_key", read(t, l.Key), "bastion_host", h1, "bastion_user", "ops",
				"bastion_private_key", read(t, newKey(t)), "bastion_password", testbed.Password, "bastion_host_key", l.hostKey(t)))
			equal(t, viaAgent(t, conn, `echo "$(hostname) ${SSH_CLIENT%% *}"`), "h3 "+h1)
		},
		"a bastion that takes only a certificate": func(t *testing.T) {
			ca, key := newKey(t), newKey(t)
			write(t, l.Root("h1")+"/etc/ssh/user_ca.pub", read(t, ca+".pub"))
			port, _ := l.sshd(t, "h1", "TrustedUserCAKeys /etc/ssh/user_ca.pub", "AuthorizedKeysFile none")
			signed := func(validity string) roster.Host {
				keygen(t, "-s", ca, "-I", "test", "-n", "root", "-V", validity, key+".pub")
				return l.host("h3", "bastion_host", h1, "bastion_port", port, "bastion_host_key", l.hostKey(t),
					"bastion_private_key", read(t, key), "bastion_certificate", read(t, key+"-cert.pub"))
			}
			equal(t, cameFrom(t, connect(t, l.dialer(t), signed("-5m:+1h"))), h1)
			refused(t, l.dialer(t), signed("20200101:20200102"), "the bastion: permission denied", "expired")
		},
		"one login to a bastion for many hosts": func(t *testing.T) {
			bastion, bastionLog := l.sshd(t, "h1")
			port, log := l.sshd(t, "h3", "MaxStartups 10")
			d, known := recording(t)
			connectMany(t, d, l.host("h3", "port", port, "bastion_host", h1, "bastion_port", bastion, "ssh_options", known), 24)
			equal(t, strings.Count(read(t, bastionLog), "Accepted publickey"), 1)
			// sshd logs a login after it has answered.
			eventually(t, func() bool { return strings.Count(read(t, log), "Accepted publickey") == 24 })
		},
		"hosts with credentials of their own share a bastion that has its own key": func(t *testing.T) {
			port, log := l.sshd(t, "h1")
			d := l.dialer(t)
			for _, own := range [][]any{{"user", "deploy"}, {"user", "ops", "priv", nil, "passwd", testbed.Password}} {
				connect(t, d, l.host("h3", append(own, "bastion_host", h1, "bastion_port", port, "bastion_user", "root",
					"bastion_private_key", read(t, l.Key), "bastion_host_key", l.hostKey(t))...))
			}
			equal(t, strings.Count(read(t, log), "Accepted publickey"), 1)
		},
		"a bastion's faults": func(t *testing.T) {
			refused(t, l.dialer(t), l.host("h3", "bastion_host", h1, "bastion_port", int64(1)), "the bastion: could not connect to "+h1+":1: connection refused")
			refused(t, l.dialer(t), l.host("h3", "bastion_host", h1, "bastion_user", "nobody"), "the bastion: permission denied for nobody@")
			refused(t, l.dialer(t), l.host("h3", "bastion_host", h1, "bastion_host_key", bare(t, newKey(t))), "the bastion: the host key")
			refused(t, l.dialer(t), l.host("h3", "port", int64(1), "bastion_host", h1, "bastion_port", int64(22)), "the bastion "+h1+":22 could not connect to")
		},
		"a gateway that forbids forwarding": func(t *testing.T) {
			port, log := l.sshd(t, "h1", "AllowTcpForwarding no", "MaxSessions 2")
			d, known := recording(t)
			gateway := []any{"ssh_gateway", fmt.Sprint(h1, ":", port), "ssh_gateway_user", "deploy", "ssh_gateway_key", l.Key, "ssh_options", known}
			refused(t, d, l.host("h3", gateway...), "forbids forwarding", "ssh_gateway_command")
			host := l.host("h3", append(gateway, "ssh_gateway_command", "busybox nc %h %p")...)
			equal(t, cameFrom(t, connect(t, d, host)), h1)
			connectMany(t, d, host, 5)
			equal(t, strings.Count(read(t, log), "Accepted publickey"), 3)
			refused(t, d, l.host("h3", append(gateway, "ssh_gateway_command", "netcat %h %p")...), "netcat: command not found")
		},
		"a chain of jumps in ssh's configuration": func(t *testing.T) {
			d := l.dialer(t)
			d.SSHConfigFile = write(t, filepath.Join(t.TempDir(), "config"), fmt.Sprintf(
				"Host inner\nHostName %s\nUser deploy\nProxyJump outer,ops@%s:22\nHost outer\nHostName %s\nHost *\nIdentityFile %s\nUserKnownHostsFile %s\n",
				l.Address("h3"), h2, h1, l.Key, l.KnownHosts))
			conn := connect(t, d, roster.Host{ID: "inner"})
			equal(t, sh(t, conn, "echo $USER@$HOSTNAME"), "deploy@h3")
			equal(t, cameFrom(t, conn), h2)
			equal(t, l.Sh(t, "h2", "ss -Htn src :22 dst "+h1+" | wc -l"), "1\n")
		},
		"ProxyCommand": func(t *testing.T) {
			proxy := "ProxyCommand=" + strings.Join(l.In("h2", "busybox", "nc", "%h", "%p").Args, " ")
			equal(t, cameFrom(t, connect(t, l.dialer(t), l.host("h3", "ssh_options", l.options(proxy)))), h2)
			refused(t, l.dialer(t), l.host("h3", "ssh_options", "ProxyCommand=echo no token for %r >&2; exit 7"), "proxy command", "no token for root", "status 7")
		},
		"a remote port forward": func(t *testing.T) {
			address := serveOnce(t, l, func(conn net.Conn) { _, _ = io.WriteString(conn, "from the controller") })
			host := l.host("h3", "remote_port_forwards", "8080:"+address)
			equal(t, sh(t, connect(t, l.dialer(t), host), "cat </dev/tcp/127.0.0.1/8080"), "from the controller")
			refused(t, l.dialer(t), host, "would not listen on localhost:8080")
		},
	})
}

// serveOnce listens on the loopback of the bed's controller, and returns the address.
func serveOnce(t *testing.T, l *lab, serve func(net.Conn)) string {
	listener, err := l.Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			serve(conn)
		}
	}()
	return listener.Addr().String()
}

func TestOutages(t *testing.T) {
	l := newLab(t, 2)
	subtests(t, map[string]func(*testing.T){
		"a closed port": func(t *testing.T) {
			refused(t, l.dialer(t), l.host("h1", "port", int64(1)), "could not connect to 10.77.0.11:1: connection refused")
			refused(t, l.dialer(t), l.host("h1", "port", int64(1), "timeout", "300ms"), "gave up waiting after 300ms")
		},
		"a silent host": func(t *testing.T) {
			host, port, _ := net.SplitHostPort(serveOnce(t, l, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }))
			refused(t, l.dialer(t), l.host("h1", "host", host, "port", port, "timeout", 0.3), "did not answer within 300ms")
		},
		"a busy server is not crowded, and is tried again": func(t *testing.T) {
			d := l.dialer(t)
			var dials, dialling, most atomic.Int32
			d.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
				if dials.Add(1) > 12 {
					return l.DialContext(ctx, network, address)
				}
				if now := dialling.Add(1); now > most.Load() {
					most.Store(now)
				}
				defer dialling.Add(-1)
				time.Sleep(100 * time.Millisecond)
				ours, theirs := net.Pipe()
				return ours, theirs.Close()
			}
			connectMany(t, d, l.host("h1"), 12)
			if most.Load() >= 10 {
				t.Errorf("%d logins were under way at once", most.Load())
			}
		},
		"a host that is still booting": func(t *testing.T) {
			// Its port is closed at first, then it lacks the key, then it is ready.
			d := l.dialer(t)
			var dials atomic.Int32
			d.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
				switch dials.Add(1) {
				case 2:
					l.Sh(t, "h1", "/usr/sbin/sshd -p 2100 -o AuthorizedKeysFile=/etc/late\n"+awaitPort(2100))
				case 3:
					l.Sh(t, "h1", "cp /root/.ssh/authorized_keys /etc/late")
				}
				return l.DialContext(ctx, network, address)
			}
			connect(t, d, l.host("h1", "port", int64(2100), "host_key", l.hostKey(t), "timeout", "2m"))
			equal(t, dials.Load(), 3)
		},
		"a cut link": func(t *testing.T) {
			options := l.options("ServerAliveInterval=1", "ServerAliveCountMax=3")
			direct := connect(t, l.dialer(t), l.host("h2", "ssh_options", options))
			behind := connect(t, l.dialer(t), l.host("h2", "ssh_options", options, "bastion_host", l.Address("h1")))
			stream, err := behind.StartAgent(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			defer stream.Close()
			l.Sh(t, "h2", "ip address flush dev eth0")
			if _, err := stream.Write(make([]byte, 32<<20)); err == nil {
				t.Error("more was written than the link can hold")
			}
			_, err = stream.Read(make([]byte, 1))
			mentions(t, err, "stopped answering: nothing came from it for 3s")
			_, err = direct.Shell(t.Context(), "true")
			mentions(t, err, "stopped answering")
		},
	})
}
