package posix

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/pinch/pinch/internal/control/files"
	"github.com/pinch/pinch/internal/control/transport/remote"
)

// cache implements remote.Cache with the stub.
type cache struct {
	host  *Host
	agent remote.Agent
}

func (c cache) AddNote(ctx context.Context) error { return c.call(ctx, "each_place add_note") }
func (c cache) Provide(ctx context.Context) error {
	return c.call(ctx, "provide; true >$pending || exit")
}
func (c cache) DropNote(ctx context.Context) error { return c.call(ctx, "each_place drop_note") }

func (c cache) call(ctx context.Context, calls string) error {
	s, err := c.host.runStub(ctx, c.agent, calls+"\nsay done")
	if failed, ok := errors.AsType[remote.StartError](err); ok {
		return failed.Cause // Part of the bootstrap may be done, and another shell must not do it again.
	} else if err != nil {
		return err
	}
	s.Close()
	return nil
}

// MakeFolder implements remote.Worker.
func (h *Host) MakeFolder(ctx context.Context, path string) error {
	return h.Run(ctx, "mkdir -p -- "+quotePath(path))
}

// receiveInto stores SIZE bytes of input in the new, private file $temp, which goes when the script ends.
const receiveInto = `
trap 'rm -f -- "$temp"' EXIT
trap 'exit 1' HUP INT PIPE TERM
(umask 077; set -C; receive %[1]d >"$temp") && [ $(wc -c <"$temp") = %[1]d ] || exit
`

// CopyFile implements remote.Worker.
func (h *Host) CopyFile(ctx context.Context, paths remote.Copy) error {
	file, err := os.Open(paths.Local)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	text := receiveSource + "target=" + quotePath(paths.Remote) + " base=" + Quote(filepath.Base(paths.Local)) + `
case $target in */) target=$target$base ;; *) [ ! -d "$target" ] || target=$target/$base ;; esac
mkdir -p -- "$(dirname -- "$target")" || exit
temp=$target.` + rand.Text() + fmt.Sprintf(receiveInto, info.Size()) +
		fmt.Sprintf(`chmod -- %o "$temp" && mv -f -- "$temp" "$target"`, files.Mode(file, info))
	if err := h.check(ctx, text, io.LimitReader(file, info.Size())); err != nil {
		return fmt.Errorf("copying %s to %s: %w", paths.Local, paths.Remote, err)
	}
	return nil
}

// RunScript implements remote.Worker. It names the interpreter itself, because the script may land on a noexec mount.
func (h *Host) RunScript(ctx context.Context, local string, args []string) error {
	content, err := os.ReadFile(local)
	if err != nil {
		return err
	}
	content = bytes.TrimPrefix(content, []byte("\uFEFF"))
	first, _, _ := bytes.Cut(content, []byte("\n"))
	if bytes.HasSuffix(first, []byte("\r")) {
		content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	}
	interpreter := []string{"/bin/sh"}
	if line, ok := bytes.CutPrefix(first, []byte("#!")); ok && len(bytes.TrimSpace(line)) > 0 {
		interpreter = strings.Fields(string(line))
	}
	text := receiveSource +
		`for dir in "${TMPDIR:-/tmp}" /var/tmp /dev/shm "$HOME"; do [ -w "$dir" ] && break; done
temp=$dir/pinch-pre-flight.` + rand.Text() + fmt.Sprintf(receiveInto, len(content)) +
		h.setUmask() + quoteAll(interpreter) + `"$temp" ` + quoteAll(args) + "</dev/null"
	if err := h.check(ctx, text, bytes.NewReader(content)); err != nil {
		return fmt.Errorf("running %s: %w", local, err)
	}
	return nil
}

// quoteAll quotes words, with a space after each.
func quoteAll(words []string) string {
	var text strings.Builder
	for _, word := range words {
		text.WriteString(Quote(word) + " ")
	}
	return text.String()
}
