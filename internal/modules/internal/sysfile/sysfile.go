// Package sysfile edits a text file of the system's whose path is an option, such as hosts.file.
package sysfile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

// Option is the name of the option that holds a file's path.
type Option string

// Read returns the file's path, and its text, which is empty if there is no file.
func (o Option) Read(ctx context.Context, job *engine.Job) (path, text string, err error) {
	configured, err := job.Call(ctx, "config.option", value.NewArgs(string(o)))
	if err != nil {
		return "", "", err
	}
	path = value.Str(configured)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return path, string(content), err
}

// Edit replaces the file's text, and reports whether that changed it. Parallel states take turns.
func (o Option) Edit(ctx context.Context, job *engine.Job, edit func(text string) string) (bool, error) {
	writing := engine.Shared[sync.Mutex](job, o)
	writing.Lock()
	defer writing.Unlock()
	path, before, err := o.Read(ctx, job)
	if err != nil {
		return false, err
	}
	after := edit(before)
	if after == before {
		return false, nil
	}
	return true, host.WriteBytes(path, []byte(after), host.WriteOptions{NewMode: 0o644})
}
