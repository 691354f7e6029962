package winrm

import (
	"cmp"
	"io"
	"sync"
	"time"
)

const (
	// maxPending is how far writers may get ahead of the host: far enough to fill a message while the last is under way.
	maxPending = 2 * usualEnvelope
	// gather lets the writes that follow one closely, as a frame follows its header, share its round trip.
	gather = time.Millisecond
)

// input holds what has been written to a command, until the host has taken it.
type input struct {
	mutex   sync.Mutex
	changed sync.Cond
	pending []byte
	closed  bool
	failure error
}

func newInput() *input {
	in := &input{}
	in.changed.L = &in.mutex
	return in
}

func (in *input) Write(p []byte) (written int, err error) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	for written < len(p) {
		if in.closed || in.failure != nil {
			return written, cmp.Or(in.failure, io.ErrClosedPipe)
		}
		n := min(len(p)-written, maxPending-len(in.pending))
		if n == 0 {
			in.changed.Wait()
			continue
		}
		in.pending = append(in.pending, p[written:written+n]...)
		written += n
		in.changed.Broadcast()
	}
	return written, nil
}

// Close ends the input, after what is pending.
func (in *input) Close() error {
	in.change(func() { in.closed = true })
	return nil
}

func (in *input) fail(cause error) { in.change(func() { in.failure = cmp.Or(in.failure, cause) }) }
func (in *input) drop(n int)       { in.change(func() { in.pending = in.pending[n:] }) }

func (in *input) change(do func()) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	do()
	in.changed.Broadcast()
}

// wait returns true when there is something to send, and false once the input has failed.
func (in *input) wait() bool {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	for len(in.pending) == 0 && !in.closed && in.failure == nil {
		in.changed.Wait()
		in.mutex.Unlock()
		time.Sleep(gather)
		in.mutex.Lock()
	}
	return in.failure == nil
}

// peek returns up to limit pending bytes, and whether the input ends with them.
func (in *input) peek(limit int) (data []byte, last bool) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	return in.pending[:min(limit, len(in.pending))], in.closed && len(in.pending) <= limit
}
