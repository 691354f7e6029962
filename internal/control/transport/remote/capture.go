package remote

import (
	"bytes"
	"strings"
	"sync"
	"unicode"
)

const (
	maxDiagnostics = 32 << 10
	maxExcerpt     = 2000
)

// Capture keeps the start of a process's output, up to a limit. It is safe for concurrent use.
type Capture struct {
	limit int

	mutex sync.Mutex
	// from, once it appears, discards itself and all before it.
	from      []byte
	data      []byte
	truncated bool
}

// NewCapture returns a Capture with room for a program's complaints.
func NewCapture() *Capture {
	return &Capture{limit: maxDiagnostics}
}

// Write implements io.Writer, and never fails.
func (c *Capture) Write(p []byte) (int, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.data = append(c.data, p...)
	if c.from != nil {
		if _, after, found := bytes.Cut(c.data, c.from); found {
			c.data, c.from = after, nil
		} else {
			c.data = c.data[max(len(c.data)-maxDiagnostics, 0):]
		}
	}
	if len(c.data) > c.limit {
		c.data, c.truncated = c.data[:c.limit], true
	}
	return len(p), nil
}

// String returns what was kept.
func (c *Capture) String() string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return string(c.data)
}

func (c *Capture) reset() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.data = nil
}

// Excerpt makes a host's output fit for a message: short, and free of anything that could drive a terminal.
func Excerpt(output string) string {
	text := []rune(strings.TrimSpace(strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || unicode.IsPrint(r) {
			return r
		}
		return -1
	}, output)))
	if len(text) <= maxExcerpt {
		return string(text)
	}
	// A crash gives its cause first, and a script last.
	return string(text[:maxExcerpt/2]) + "\n[...]\n" + string(text[len(text)-maxExcerpt/2:])
}

// AfterColon returns text as the end of a message, or nothing if it is empty.
func AfterColon(text string) string {
	if text == "" {
		return ""
	}
	return ": " + text
}
