package winrm

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/pinch/pinch/internal/control/transport/settings"
	"github.com/pinch/pinch/internal/control/transport/sshclient"
	"github.com/pinch/pinch/internal/control/transport/winrm/ntlm"
)

const (
	soapType = "application/soap+xml;charset=UTF-8"
	// maxReply bounds what a host can make the controller hold. It is far above the envelope that is asked for.
	maxReply = 1 << 20
	// maxIdle stays under the two minutes after which Windows closes a quiet connection.
	maxIdle = 30 * time.Second
)

// link is one HTTP connection, which carries one request at a time. NTLM logs in a connection and numbers its messages,
// and a request must never be repeated unasked, so net/http's pool cannot be used.
type link struct {
	server *settings.WinRMServer
	socket *watched
	// conn is the socket, or TLS over it.
	conn   net.Conn
	budget io.LimitedReader
	reader *bufio.Reader
	// arrival gets the outcome of waiting for the next reply. If it is ready before a request, the server has hung up.
	arrival  chan error
	lastUsed time.Time
	spent    bool

	// authorization goes with every request of a basic login. session seals those of an NTLM login over HTTP.
	authorization string
	session       *ntlm.Session
}

// reply is an HTTP response, read whole.
type reply struct {
	status int
	header http.Header
	body   []byte
}

func newLink(server *settings.WinRMServer, socket *watched, conn net.Conn) *link {
	l := &link{server: server, socket: socket, conn: conn, budget: io.LimitedReader{R: conn}, arrival: make(chan error, 1)}
	l.reader = bufio.NewReader(&l.budget)
	l.listen()
	return l
}

func (l *link) listen() {
	l.budget.N, l.lastUsed = maxReply, time.Now()
	go func() {
		_, err := l.reader.Peek(1)
		l.arrival <- err
	}()
}

func (l *link) usable() bool {
	return !l.spent && len(l.arrival) == 0 && time.Since(l.lastUsed) < maxIdle
}

// close skips TLS's farewell, which would wait on a cut link.
func (l *link) close() {
	l.spent = true
	_ = l.socket.Close()
}

// post sends an envelope, and gives up when nothing has moved on the connection for as long as patience.
func (l *link) post(ctx context.Context, envelope []byte, patience time.Duration) (*reply, error) {
	if l.session == nil {
		return l.exchange(ctx, l.authorization, soapType, envelope, patience)
	}
	r, err := l.exchange(ctx, "", sealedType, seal(l.session, envelope), patience)
	if err != nil {
		return nil, err
	}
	if !isSealed(r.header) && r.status != http.StatusOK {
		// The server may not have opened the request, so the two sides' counts may differ. Only the status is of use.
		l.close()
		r.body = nil
		return r, nil
	}
	if r.body, err = unseal(l.session, r.body); err != nil {
		l.close()
		return nil, fmt.Errorf("a reply from %s cannot be trusted: %w", l.server.Address(), err)
	}
	return r, nil
}

func (l *link) exchange(ctx context.Context, authorization, contentType string, body []byte, patience time.Duration) (*reply, error) {
	request := bytes.NewBufferString("POST " + l.server.Path + " HTTP/1.1\r\nHost: " + l.server.Authority() + "\r\n")
	header := http.Header{"User-Agent": {"Pinch"}, "Content-Type": {contentType}, "Content-Length": {strconv.Itoa(len(body))}}
	if authorization != "" {
		header.Set("Authorization", authorization)
	}
	_ = header.Write(request)
	request.WriteString("\r\n")
	request.Write(body)

	unbind := context.AfterFunc(ctx, func() { _ = l.socket.Close() })
	l.socket.watch(patience)
	// A server may refuse a large request without reading it, so the reply is awaited meanwhile.
	written := make(chan error, 1)
	go func() {
		_, err := l.conn.Write(request.Bytes())
		written <- err
	}()
	r, last, err := l.read()
	if !unbind() || err != nil || last || r.status == http.StatusRequestEntityTooLarge || <-written != nil {
		l.close()
	} else {
		l.socket.watch(0)
		l.listen()
	}
	if err != nil {
		return nil, l.explain(ctx, err, patience)
	}
	return r, nil
}

func (l *link) read() (r *reply, last bool, err error) {
	if err := <-l.arrival; err != nil {
		return nil, true, err
	}
	response, err := http.ReadResponse(l.reader, nil)
	if err != nil {
		return nil, true, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return &reply{status: response.StatusCode, header: response.Header, body: body}, response.Close, err
}

func (l *link) explain(ctx context.Context, err error, patience time.Duration) error {
	address := l.server.Address()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case l.budget.N <= 0:
		return fmt.Errorf("%s sent a reply of more than %d KiB", address, maxReply>>10)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return transient("%s stopped answering: nothing came from it for %s", address, patience)
	case isHangup(err):
		return transient("%s %w", address, errHungUp)
	}
	return fmt.Errorf("%s does not answer in HTTP; is it WinRM's port, and is 'https' right?", address)
}

var errHungUp = errors.New("closed the connection")

func isHangup(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.ErrClosedPipe)
}

// transient returns a failure that a host which is still booting would give.
func transient(format string, args ...any) error {
	return sshclient.Transient{Cause: fmt.Errorf(format, args...)}
}

// watched is a connection whose deadline moves on whenever bytes do, so that a slow link is not taken for a cut one.
type watched struct {
	net.Conn
	patience atomic.Int64
}

// watch sets the longest silence, or none if it is 0.
func (w *watched) watch(patience time.Duration) {
	w.patience.Store(int64(patience))
	w.extend()
}

func (w *watched) extend() {
	var deadline time.Time
	if patience := w.patience.Load(); patience > 0 {
		deadline = time.Now().Add(time.Duration(patience))
	}
	_ = w.SetDeadline(deadline)
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	if n > 0 {
		w.extend()
	}
	return n, err
}

func (w *watched) Write(p []byte) (written int, err error) {
	const piece = 32 << 10
	for written < len(p) {
		n, err := w.Conn.Write(p[written:min(written+piece, len(p))])
		if written += n; err != nil {
			return written, err
		}
		w.extend()
	}
	return written, nil
}
