package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/diff"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
	"github.com/pinch/pinch/internal/modules/internal/sysfile"
)

const byteOrderMark = "\ufeff"

// edit is a change to part of a text file.
type edit struct {
	path          string
	before, after string // without the byte order mark
	mark          string
	form          sysfile.Form
	backup        string // the ending of the name for a copy of the old file; "" for none
}

// readText returns a whole file. The error for a missing one matches fs.ErrNotExist.
func readText(path string) (string, error) {
	switch info, err := inspect(path, true); {
	case err != nil:
		return "", err
	case info == nil:
		return "", fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	case !info.Mode().IsRegular() && path != os.DevNull:
		return "", fmt.Errorf("%s is not a regular file", path)
	case info.Size() > fetch.MaxInMemory:
		return "", fmt.Errorf("%s is too large to read whole: the limit is %d MiB", path, fetch.MaxInMemory>>20)
	}
	content, err := os.ReadFile(path)
	return string(content), err
}

// readDecoded is readText for a file that may be in UTF-16.
func readDecoded(path string) (string, sysfile.Form, error) {
	content, err := readText(path)
	if err != nil {
		return "", sysfile.Form{}, err
	}
	return sysfile.Decode(path, content)
}

// startEdit reads a text file, and returns an edit that changes nothing yet.
func startEdit(path string) (edit, error) {
	text, form, err := readDecoded(path)
	if err == nil && !isText([]byte(text[:min(len(text), 1024)])) {
		err = fmt.Errorf("%s is a binary file, and cannot be edited as text", path)
	}
	body := strings.TrimPrefix(text, byteOrderMark)
	return edit{path: path, before: body, after: body, mark: text[:len(text)-len(body)], form: form}, err
}

func isMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) }

func (e edit) changed() bool { return e.after != e.before }

func (e edit) diff() string { return diff.Unified(e.mark+e.before, e.mark+e.after) }

// report returns the diff or, if that is not to be shown, whether there is one.
func (e edit) report(show bool) any {
	if show {
		return e.diff()
	}
	return e.changed()
}

func (e edit) save(job *engine.Job) error {
	if e.backup != "" {
		if err := copyFile(e.path, host.RealPath(e.path)+e.backup); err != nil {
			return fmt.Errorf("backing up %s: %w", e.path, err)
		}
	}
	return store(job, e.path, e.form.Encode(e.mark+e.after))
}

// saveIfChanged is for execution functions, which return the report.
func (e edit) saveIfChanged(job *engine.Job, dryRun, show bool) (any, error) {
	if dryRun || !e.changed() {
		return e.report(show), nil
	}
	return e.report(show), e.save(job)
}

// plan reports the edit as shown, under the key diff.
func (e edit) plan(job *engine.Job, shown any) engine.Plan {
	if !e.changed() {
		return tidying(correct(e.path), e.path, true)
	}
	changes := value.NewDict("diff", shown)
	return action(e.path, "edited", changes, changes, func(context.Context) error { return e.save(job) })
}

// store replaces a file's content. The kernel's files and devices can only be written in place.
func store(job *engine.Job, path, content string) error {
	if isKernels(path) {
		return os.WriteFile(path, []byte(content), 0o600)
	}
	return host.WriteFile(path, strings.NewReader(content), perms{}.writeOptions(job))
}

func isKernels(path string) bool {
	path = host.RealPath(path)
	info, err := os.Stat(path)
	return err == nil && (info.Mode()&fs.ModeCharDevice != 0 || within(path, "/proc") || within(path, "/sys"))
}
