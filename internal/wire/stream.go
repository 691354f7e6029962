package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"
)

// The largest messages, in bytes.
const (
	maxMessage = 64 << 20
	// maxRequest is for what an agent asks, which a controller serves several of at once.
	maxRequest = 2 << 20
)

// The options are constants that are known to be valid.
var (
	encoding, _ = cbor.EncOptions{Time: cbor.TimeRFC3339Nano}.EncMode() // by default, times lose all below a second
	decoding, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: maxItems}.DecMode()
)

// Stream is one exchange: messages, and after them perhaps raw bytes.
type Stream struct {
	net.Conn
	sending sync.Mutex
	held    bytes.Buffer // what SendSoon has not yet written
}

// SendSoon holds messages so long, or until there are so many bytes.
const (
	holdTime = 10 * time.Millisecond
	holdSize = 64 << 10
)

// Send writes messages, after any that are held. It is safe for concurrent use.
func (s *Stream) Send(messages ...any) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	if _, err := s.held.WriteTo(s); err != nil || len(messages) == 0 {
		return err
	}
	return Write(s, messages...)
}

// SendSoon is Send for news that comes in bursts, and that costs more to write piece by piece than to make.
func (s *Stream) SendSoon(message any) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	if s.held.Len() == 0 {
		time.AfterFunc(holdTime, func() { _ = s.Send() }) // a lost link fails the next Send too
	}
	err := Write(&s.held, message)
	if err == nil && s.held.Len() >= holdSize {
		_, err = s.held.WriteTo(s)
	}
	return err
}

// Write writes messages to any byte stream.
func Write(w io.Writer, messages ...any) error {
	var frames []byte
	for _, message := range messages {
		data, err := encoding.Marshal(message)
		if err != nil {
			return err
		}
		if len(data) > maxMessage {
			return tooLarge(len(data), maxMessage)
		}
		frames = append(binary.BigEndian.AppendUint32(frames, uint32(len(data))), data...)
	}
	_, err := w.Write(frames)
	return err
}

// Receive reads a message.
func (s *Stream) Receive(message any) error { return Read(s, message) }

// Read reads a message from any byte stream.
func Read(r io.Reader, message any) error { return receive(r, message, maxMessage) }

func receive(r io.Reader, message any, limit int) error {
	var header [4]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return err
	}
	size := int64(binary.BigEndian.Uint32(header[:]))
	if size > int64(limit) {
		return tooLarge(size, limit)
	}
	// The buffer grows with what arrives, not with what the header promises.
	var data bytes.Buffer
	if _, err := io.CopyN(&data, r, size); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	if err := decoding.Unmarshal(data.Bytes(), message); err != nil {
		return fmt.Errorf("malformed message: %w", err)
	}
	return nil
}

func tooLarge[N int | int64](size N, limit int) error {
	return fmt.Errorf("a message of %d bytes is over the tunnel's limit of %d MiB", size, limit>>20)
}
