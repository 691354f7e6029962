// Package sysfile edits the system's text files, such as /etc/fstab or the one in the option hosts.file.
package sysfile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

// Read returns a file's text, which is empty if there is no file.
func Read(path string) (string, error) {
	text, _, err := read(path)
	return text, err
}

func read(path string) (string, Form, error) {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", Form{}, err
	}
	return Decode(path, string(content))
}

type editing struct{}

// Edit replaces a file's text, and reports whether that changed it. Parallel states take turns.
func Edit(job *engine.Job, path string, edit func(text string) string) (bool, error) {
	writing := engine.Shared[sync.Mutex](job, editing{})
	writing.Lock()
	defer writing.Unlock()
	before, form, err := read(path)
	if err != nil {
		return false, err
	}
	after := edit(before)
	if after == before {
		return false, nil
	}
	return true, host.WriteBytes(path, []byte(form.Encode(after)), host.WriteOptions{NewMode: job.Host.Masked(0o644)})
}

// Append returns a text with one more line.
func Append(text, line string) string {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + line + "\n"
}

// Put returns a text in which a line takes the place of each that matches, or else comes last.
func Put(text, line string, matches func(line string) bool) string {
	var edited strings.Builder
	found := false
	for old := range strings.Lines(text) {
		if matches(strings.TrimSpace(old)) {
			old, found = line+"\n", true
		}
		edited.WriteString(old)
	}
	if !found {
		return Append(text, line)
	}
	return edited.String()
}

// Option is the name of the option that holds a file's path.
type Option string

func (o Option) path(ctx context.Context, job *engine.Job) (string, error) {
	configured, err := job.Call(ctx, "config.option", value.NewArgs(string(o)))
	return value.Str(configured), err
}

// Read returns the file's path, and its text, which is empty if there is no file.
func (o Option) Read(ctx context.Context, job *engine.Job) (path, text string, err error) {
	if path, err = o.path(ctx, job); err != nil {
		return "", "", err
	}
	text, err = Read(path)
	return path, text, err
}

// Edit replaces the file's text, and reports whether that changed it.
func (o Option) Edit(ctx context.Context, job *engine.Job, edit func(text string) string) (bool, error) {
	path, err := o.path(ctx, job)
	if err != nil {
		return false, err
	}
	return Edit(job, path, edit)
}
