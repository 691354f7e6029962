//go:build linux

package bench

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const roundTrip = 100 * time.Millisecond

// relay forwards to the first host's sshd, and delays each direction by half a round trip.
type relay struct {
	port   int
	toHost atomic.Int64 // bytes
}

// throughRelay starts a relay, and makes it the roster's one host.
func (s site) throughRelay() *relay {
	listener, err := s.bed.Listen(s.b.Context(), "tcp", "127.0.0.1:0")
	s.must(err)
	r := &relay{port: listener.Addr().(*net.TCPAddr).Port}
	var running sync.WaitGroup
	s.b.Cleanup(func() {
		listener.Close()
		running.Wait()
	})
	running.Go(func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := s.bed.DialContext(s.b.Context(), "tcp", s.bed.Address("h1")+":22")
			if err != nil {
				near.Close()
				continue
			}
			running.Go(func() { delay(far, near, &r.toHost) })
			running.Go(func() { delay(near, far, new(atomic.Int64)) })
		}
	})
	s.write("etc/salt/roster", "n0: {host: 127.0.0.1, port: %d, priv: %s}\n", r.port, s.bed.Key)
	return r
}

func delay(to, from net.Conn, count *atomic.Int64) {
	type parcel struct {
		due  time.Time
		data []byte
	}
	underWay := make(chan parcel, 4096)
	go func() {
		defer close(underWay)
		buffer := make([]byte, 64<<10)
		for size, err := from.Read(buffer); err == nil; size, err = from.Read(buffer) {
			count.Add(int64(size))
			underWay <- parcel{time.Now().Add(roundTrip / 2), bytes.Clone(buffer[:size])}
		}
	}()
	defer to.Close()
	for p := range underWay {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // if that side has gone, the other direction ends the link
	}
}
