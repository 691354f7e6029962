package host

import (
	"bytes"
	"errors"
	"io"
	"os"
)

// Holds reports whether a file's content is exactly this. It reads no further, and never waits for a pipe.
func Holds(path string, content []byte) (bool, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|openNoWait, 0)
	if err != nil {
		return false, err
	}
	defer file.Close()
	found := make([]byte, len(content)+1)
	size, err := file.ReadAt(found, 0)
	if errors.Is(err, io.EOF) {
		return bytes.Equal(found[:size], content), nil
	}
	return false, err
}
