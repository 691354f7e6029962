package wire

import (
	"io"
	"sync"
	"sync/atomic"
)

// link is the byte stream under a tunnel. It notes when the peer was heard, and joins
// small writes, since each write to a transport costs a packet and a system call.
type link struct {
	io.ReadWriteCloser
	heard atomic.Bool

	mutex   sync.Mutex
	changed sync.Cond
	pending []byte
	failure error
}

const maxPending = 128 << 10

func newLink(stream io.ReadWriteCloser) *link {
	l := &link{ReadWriteCloser: stream}
	l.changed.L = &l.mutex
	return l
}

func (l *link) Read(p []byte) (int, error) {
	n, err := l.ReadWriteCloser.Read(p)
	l.heard.Store(true)
	if err != nil {
		_ = l.fail(err)
	}
	return n, err
}

func (l *link) Write(p []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for len(l.pending) >= maxPending && l.failure == nil {
		l.changed.Wait()
	}
	if l.failure != nil {
		return 0, l.failure
	}
	l.pending = append(l.pending, p...)
	l.changed.Broadcast()
	return len(p), nil
}

// Close drops what is not yet written: a side closes only when it expects nothing more of its peer.
func (l *link) Close() error {
	_ = l.fail(io.ErrClosedPipe)
	return l.ReadWriteCloser.Close()
}

// flush writes until the link fails.
func (l *link) flush() {
	var batch []byte
	for {
		l.mutex.Lock()
		for len(l.pending) == 0 && l.failure == nil {
			l.changed.Wait()
		}
		failed := l.failure != nil
		batch, l.pending = l.pending, batch[:0]
		l.changed.Broadcast()
		l.mutex.Unlock()
		if failed {
			return
		}
		if _, err := l.ReadWriteCloser.Write(batch); err != nil {
			_ = l.fail(err)
		}
	}
}

// fail records why the link ended, and returns the first such cause.
func (l *link) fail(cause error) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.failure == nil {
		l.failure = cause
		l.changed.Broadcast()
	}
	return l.failure
}
