package transport

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/pinch/pinch/internal/control/agents"
	"github.com/pinch/pinch/internal/lang/value"
)

// packedScript returns a stand-in for a packed agent of several pieces, which only prints its marker.
func packedScript(t *testing.T) (change func(*agents.Binary), sum string) {
	padding := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(padding)
	program := append([]byte("#!/bin/sh\necho \"${2#--marker=}\"\nread -r _\nexit\n"), padding...)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write(program)
	if err := errors.Join(err, packer.Close()); err != nil {
		t.Fatal(err)
	}
	sum = fmt.Sprintf("%x", sha256.Sum256(program))
	return func(b *agents.Binary) {
		b.Digest, b.Packed = agents.Digest{Size: int64(len(program)), SHA256: sum}, true
		b.Gzip = func() ([]byte, error) { return packed.Bytes(), nil }
	}, sum
}

func TestUploadInPieces(t *testing.T) {
	l := newLab(t, 1)
	change, sum := packedScript(t)
	near := func(t *testing.T, dir string, fields ...any) Conn {
		d := l.dialer(t)
		d.Agents = l.altered(change)
		conn := connect(t, d, l.host("h1", append(fields, "thin_dir", dir)...))
		switch conn := conn.(type) {
		case *sshConn:
			conn.posix.Near = true
		case commandConn:
			conn.posix.Near = true
		}
		return conn
	}
	start := func(t *testing.T, conn Conn) error {
		stream, err := conn.StartAgent(t.Context())
		if err == nil {
			_ = stream.Close()
		}
		return err
	}
	arrives := func(dir string, fields ...any) func(*testing.T) {
		return func(t *testing.T) {
			if err := start(t, near(t, dir, fields...)); err != nil {
				t.Fatal(err)
			}
			equal(t, l.Sh(t, "h1", "cat "+dir+"/.pinch-0/* | sha256sum"), sum+"  -\n")
		}
	}
	inShell := func(line string) []any {
		return []any{"type", "command", "command", value.ListOf(l.In("h1", "sh", "-c", line).Args)}
	}
	awaitEmpty := func(t *testing.T, dir string) {
		eventually(t, func() bool { return l.Sh(t, "h1", "ls -A "+dir) == "" })
	}
	subtests(t, map[string]func(*testing.T){
		"dash":       arrives("/srv/dash"),
		"bash":       arrives("/srv/bash", inShell("exec bash --posix")...),
		"BusyBox":    arrives("/srv/box", inShell("mkdir -p /srv/applets; busybox --install -s /srv/applets; PATH=/srv/applets; exec sh")...),
		"a terminal": arrives("/srv/tty", "tty", true),
		"the disk fills up": func(t *testing.T) {
			l.Sh(t, "h1", "mkdir /srv/small; mount -t tmpfs -o size=1m tmpfs /srv/small")
			mentions(t, start(t, near(t, "/srv/small")), "No space left on device")
			awaitEmpty(t, "/srv/small")
		},
		"the link is cut": func(t *testing.T) {
			l.Sh(t, "h1", `mkdir /srv/slow; cd /srv/slow; cat >gzip <<-'END'
				#!/bin/sh
				{ head -c 600000; touch /srv/midway; until [ -e /srv/go-on ]; do sleep 0.05; done; cat; } | /bin/gzip "$@"
				END
				chmod +x gzip`)
			conn, failed := near(t, "/srv/cut", "set_path", "/srv/slow:$PATH"), make(chan error, 1)
			go func() { failed <- start(t, conn) }()
			eventually(t, func() bool { return l.In("h1", "test", "-e", "/srv/midway").Run() == nil })
			_ = conn.Close()
			if <-failed == nil {
				t.Error("an agent was started without a link")
			}
			l.Sh(t, "h1", "touch /srv/go-on")
			awaitEmpty(t, "/srv/cut")
		},
	})
}
