package host

import (
	"context"
	"io"
	"os"
	"strings"
	"time"
)

// pipeGrace is how long to wait for more output from the children that a command leaves behind.
const pipeGrace = 2 * time.Second

// capture collects one of a command's output streams.
type capture struct {
	read, write *os.File
	text        strings.Builder
	ended       chan struct{}
}

func newCapture() (*capture, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	c := &capture{read: read, write: write, ended: make(chan struct{})}
	go func() {
		defer close(c.ended)
		_, _ = io.Copy(&c.text, read) // only finish interrupts it
	}()
	return c, nil
}

// finish returns the output, once the stream or the grace has ended.
func (c *capture) finish(grace context.Context) string {
	defer c.read.Close()
	_ = c.write.Close()
	select {
	case <-c.ended:
	case <-grace.Done():
		if c.read.SetReadDeadline(time.Now()) != nil {
			_ = c.read.Close()
		}
		<-c.ended
		drain(c.read)
	}
	return c.text.String()
}
