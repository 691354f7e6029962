package dig_test

import (
	"bytes"
	"net"
	"slices"
	"testing"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/dig"
)

// answer builds the reply of a server for web.test, which fails for broken.test and knows no other name.
func answer(query []byte) []byte {
	const headerSize, pointerToName = 12, "\xc0\x0c"
	end := headerSize + bytes.IndexByte(query[headerSize:], 0) + 5
	reply := slices.Clone(query[:end])
	copy(reply[2:], "\x85\x80\x00\x01\x00\x00\x00\x00\x00\x00")
	kind := reply[end-3]
	record := map[byte]string{1: "\xc0\x00\x02\x07", 2: pointerToName, 15: "\x00\x0a" + pointerToName, 16: "\x02hi"}[kind]
	switch name := string(reply[headerSize : end-5]); {
	case name == "\x06broken\x04test":
		reply[3] |= 2
	case name != "\x03web\x04test":
		reply[3] |= 3
	case record != "":
		reply[7] = 1
		reply = slices.Concat(reply, []byte(pointerToName), []byte{0, kind, 0, 1, 0, 0, 0, 1, 0, byte(len(record))}, []byte(record))
	}
	return reply
}

func TestLookups(t *testing.T) {
	server, err := new(net.ListenConfig).ListenPacket(t.Context(), "udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	go func() {
		for query := make([]byte, 1500); ; {
			_, client, err := server.ReadFrom(query)
			if err != nil {
				return
			}
			_, _ = server.WriteTo(answer(query), client)
		}
	}()
	job := engine.NewJob(engine.Job{Registry: engine.NewRegistry(dig.Module())})
	for _, test := range [][3]string{
		{"A", "web.test.", "['192.0.2.7']"},
		{"aaaa", "web.test.", "[]"},
		{"A", "other.test.", "[]"},
		{"TXT", "web.test.", `['"hi"']`},
		{"MX", "web.test.", "[['10', 'web.test.']]"},
		{"NS", "web.test.", "['192.0.2.7']"},
		{"A", "broken.test.", "None"},
	} {
		got, err := job.Call(t.Context(), "dig."+test[0], value.NewArgs(test[1]).With("nameserver", server.LocalAddr().String()))
		if value.Repr(got) != test[2] || (err != nil) != (got == nil) {
			t.Errorf("%q: got %s, %v", test, value.Repr(got), err)
		}
	}
}
