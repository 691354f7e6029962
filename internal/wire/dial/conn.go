package dial

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"
)

// Conn is the stream under a dialled tunnel.
type Conn struct {
	io.ReadWriter
	socket  *websocket.Conn
	closed  chan struct{}
	closing sync.Once
}

func newConn(socket *websocket.Conn) *Conn {
	return &Conn{ReadWriter: websocket.NetConn(context.Background(), socket, websocket.MessageBinary), socket: socket, closed: make(chan struct{})}
}

// Accept is the hub's side of Dial. If it fails, it has answered the request.
func Accept(w http.ResponseWriter, r *http.Request) (*Conn, error) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return nil, err
	}
	return newConn(socket), nil
}

// Patience implements wire.Patient. It is long because a hub hears the heartbeats of thousands of hosts.
func (*Conn) Patience() time.Duration { return time.Minute }

// Ping returns nil once the peer has answered. Both sides must be reading.
func (c *Conn) Ping(ctx context.Context) error { return c.socket.Ping(ctx) }

// Close drops the connection without waiting for the peer.
func (c *Conn) Close() error {
	c.closing.Do(func() { close(c.closed) })
	return c.socket.CloseNow()
}

// Done is closed once Close is called, as a tunnel does when it ends.
func (c *Conn) Done() <-chan struct{} { return c.closed }
