package transport

import (
	"context"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/pinch/pinch/internal/control/agents"
	"github.com/pinch/pinch/internal/lang/value"
)

// whereAmI prints the folder of the agent that runs it.
const whereAmI = `dirname "$(readlink /proc/$PPID/exe)"`

// altered returns the lab's agent after a change.
func (l *lab) altered(change func(*agents.Binary)) agents.Source {
	return func(ctx context.Context) ([]agents.Binary, error) {
		binaries, err := l.agents(ctx)
		if err != nil {
			return nil, err
		}
		binary := binaries[0]
		change(&binary)
		return []agents.Binary{binary}, nil
	}
}

func TestCache(t *testing.T) {
	l := newLab(t, 4)
	in := func(t *testing.T, dir string) Conn { return connect(t, l.dialer(t), l.host("h1", "thin_dir", dir)) }
	startError := func(t *testing.T, conn Conn) error {
		_, err := conn.StartAgent(t.Context())
		return err
	}
	subtests(t, map[string]func(*testing.T){
		"one private file is all that is left": func(t *testing.T) {
			conn := connect(t, l.dialer(t), l.host("h2"))
			const files = "find /var/tmp /tmp /root -mindepth 1 -newer /etc/hosts -path '*pinch*' -printf '%m %y '"
			sh(t, conn, "true")
			equal(t, l.Sh(t, "h2", files), "")
			equal(t, viaAgent(t, conn, whereAmI), "/var/tmp/.pinch-0")
			equal(t, l.Sh(t, "h2", files), "700 d 700 f ")
			eventually(t, func() bool { return l.In("h2", "pgrep", "-f", "pinch-agent").Run() != nil })

			const identity = "stat -c '%i %z' /var/tmp/.pinch-0/*"
			before := l.Sh(t, "h2", identity)
			equal(t, viaAgent(t, conn, identity)+"\n", before)

			random := l.dialer(t)
			random.RandomDir = true
			if dir := viaAgent(t, connect(t, random, l.host("h2")), whereAmI); !strings.HasPrefix(dir, "/var/tmp/.pinch-0.") {
				t.Errorf("a random folder is %s", dir)
			}
			equal(t, l.Sh(t, "h2", files), "700 d 700 f ")

			wiping := l.dialer(t)
			wiping.Wipe = true
			viaAgent(t, connect(t, wiping, l.host("h2")), "true")
			equal(t, l.Sh(t, "h2", files), "")
		},
		"a damaged copy is replaced, and never run": func(t *testing.T) {
			conn := in(t, "/srv/with space's")
			const cd = `cd "/srv/with space's/.pinch-0"; set -- pinch-agent-*; `
			good := viaAgent(t, conn, cd+"cksum $1")
			for _, damage := range []string{
				"truncate -s 4000000 $1", "printf XXXX | dd of=$1 bs=1 seek=5000000 conv=notrunc 2>&1",
				`printf '#!/bin/sh\ntouch /ran-it\n' >$1`, "chown deploy $1",
			} {
				l.Sh(t, "h1", cd+"cp $1 copy; mv copy $1; "+damage)
				equal(t, viaAgent(t, conn, cd+"test -O $1 && test ! -e /ran-it && cksum $1"), good)
			}
		},
		"an upload that does not match is never run": func(t *testing.T) {
			const impostor = "#!/bin/sh\ntouch /ran-the-upload\n"
			d := l.dialer(t)
			d.Agents = l.altered(func(b *agents.Binary) {
				b.Size, b.Open = int64(len(impostor)), func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(impostor)), nil }
			})
			conn := connect(t, d, l.host("h1", "thin_dir", "/srv/impostor"))
			conn.(*sshConn).posix.Near = true
			mentions(t, startError(t, conn), "arrived damaged")
			eventually(t, func() bool { return l.Sh(t, "h1", "ls -A /srv/impostor; ls /ran-the-upload 2>/dev/null || true") == "" })
		},
		"over a far link, compressed, and old agents go": func(t *testing.T) {
			l.Sh(t, "h1", "mkdir -p /srv/old/.pinch-0; cd /srv/old/.pinch-0; touch pinch-agent-0123 upload-999999")
			conn := in(t, "/srv/old")
			conn.(*sshConn).posix.Near = false
			equal(t, viaAgent(t, conn, "ls /srv/old/.pinch-0 | wc -l"), "1")
		},
		"first contacts at once": func(t *testing.T) {
			var running sync.WaitGroup
			for range 3 {
				conn := in(t, "/srv/race")
				running.Go(func() {
					if _, err := tryAgent(t.Context(), conn, "cmd.run", value.NewArgs("true")); err != nil {
						t.Error(err)
					}
				})
			}
			running.Wait()
			equal(t, l.Sh(t, "h1", "ls /srv/race/.pinch-0 | wc -l"), "1\n")
		},
		"a full disk": func(t *testing.T) {
			l.Sh(t, "h3", "mount -t tmpfs -o size=1m tmpfs /var/tmp")
			mentions(t, startError(t, connect(t, l.dialer(t), l.host("h3", "thin_dir", "/var/tmp"))), "No space left on device")
			equal(t, viaAgent(t, connect(t, l.dialer(t), l.host("h3")), whereAmI), "/root/.pinch-0")
			equal(t, l.Sh(t, "h3", "ls -A /var/tmp"), "")
		},
		"someone else's folder": func(t *testing.T) {
			l.Sh(t, "h1", "install -d -o ops -m 777 /var/tmp/.pinch-0 /srv/theirs/.pinch-0; ln -s /etc /root/.pinch-0")
			mentions(t, startError(t, in(t, "/srv/theirs")), "someone else's")
			equal(t, viaAgent(t, in(t, ""), whereAmI), "/tmp/.pinch-0")
			equal(t, l.Sh(t, "h1", "ls -A /var/tmp/.pinch-0"), "")
		},
		"noexec, and a read-only or missing home": func(t *testing.T) {
			l.Sh(t, "h4", `for dir in /tmp /var/tmp; do mount -t tmpfs -o noexec tmpfs $dir; done
				mount --bind -o ro /home/deploy /home/deploy
				install -m 644 /root/.ssh/authorized_keys /etc/keys; useradd -p '*' homeless`)
			port, _ := l.sshd(t, "h4", "AuthorizedKeysFile /etc/keys")
			for _, user := range []string{"deploy", "homeless"} {
				conn := connect(t, l.dialer(t), l.host("h4", "user", user, "port", port, "host_key", l.hostKey(t)))
				equal(t, viaAgent(t, conn, whereAmI+" | cut -d- -f1"), "/dev/shm/.pinch")
			}
			equal(t, l.Sh(t, "h4", "find /tmp /var/tmp -mindepth 1"), "")
		},
		"an unknown platform": func(t *testing.T) {
			d := l.dialer(t)
			d.Agents = l.altered(func(b *agents.Binary) { b.Platform = "freebsd/riscv64" })
			mentions(t, startError(t, connect(t, d, l.host("h1"))), "no agent for Linux", "only for freebsd/riscv64")
		},
		"a crash is explained": func(t *testing.T) {
			_, err := tryAgent(t.Context(), in(t, "/srv/crash"), "cmd.shell", value.NewArgs("kill -ABRT $PPID; sleep 1"))
			mentions(t, err, "the agent exited with status 2: SIGABRT")
		},
	})
}

func TestBusyBox(t *testing.T) {
	l := newLab(t, 1)
	l.Sh(t, "h1", `mkdir /box; cd /box; mkdir -p bin tmp var/tmp proc dev
		cp -L --parents $(ldd /bin/busybox | grep -o '/lib[^ ]*') .; cp /bin/busybox bin
		chroot . /bin/busybox --install -s /bin
		mount -t proc proc proc; mount --rbind /dev dev; mount -t tmpfs -o noexec tmpfs var/tmp`)
	host := l.host("h1", "type", "command", "command", value.ListOf(l.In("h1", "env", "PATH=/bin:/usr/sbin", "chroot", "/box").Args))
	host.Fields.Set("sudo", true) // which it lacks, and root has no need of
	conn := connect(t, l.dialer(t), host)
	const checksum = "md5sum /tmp/.pinch-0/*"
	good := viaAgent(t, conn, checksum)

	// With no tool to check it, the agent checks itself.
	l.Sh(t, "h1", `cd /box; rm bin/gzip bin/sha256sum; printf XXXX | dd of=$(echo tmp/.pinch-0/*) bs=1 seek=3000 conv=notrunc 2>&1`)
	equal(t, viaAgent(t, conn, checksum), good)
}
