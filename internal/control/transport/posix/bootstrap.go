package posix

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Bootstrap is the work done on first contact, in the order of its fields. The agent is uploaded before After.
type Bootstrap struct {
	Files  []Copy
	Before []string
	// Script is a local file, which is run on the host with Args.
	Script string
	Args   []string
	After  []string

	// Forced does the work even if it has been done before.
	Forced bool
	// Deferred leaves the work to a later run.
	Deferred bool
}

// Copy names a local file or folder, and its path on the host.
type Copy struct{ Local, Remote string }

// Empty reports whether there is no work.
func (b Bootstrap) Empty() bool {
	return len(b.Files)+len(b.Before)+len(b.Script)+len(b.After) == 0
}

// Bootstrap does the work without the agent.
func (h *Host) Bootstrap(ctx context.Context, b Bootstrap) error {
	if err := h.prepare(ctx, b); err != nil {
		return err
	}
	return h.runEach(ctx, "inline_script", b.After)
}

// bootstrapWithAgent keeps a note in the cache while it works, so that the next run tries again after a failure.
func (h *Host) bootstrapWithAgent(ctx context.Context, agent Agent, b Bootstrap) error {
	callStub := func(calls string) error {
		s, err := h.runStub(ctx, agent, calls+"\nsay done")
		if err == nil {
			s.close()
		}
		return err
	}
	if b.Forced {
		if err := callStub("each_place add_note"); err != nil {
			return err
		}
	}
	if err := h.prepare(ctx, b); err != nil {
		return err
	}
	if err := callStub("provide; true >$pending || exit"); err != nil {
		return err
	}
	if err := h.runEach(ctx, "inline_script", b.After); err != nil {
		return err
	}
	return callStub("each_place drop_note")
}

func (h *Host) prepare(ctx context.Context, b Bootstrap) error {
	for _, files := range b.Files {
		if err := h.copyTree(ctx, files); err != nil {
			return fmt.Errorf("file_map: %w", err)
		}
	}
	if err := h.runEach(ctx, "preflight_cmds", b.Before); err != nil {
		return err
	}
	if b.Script != "" {
		if err := h.runScript(ctx, b.Script, b.Args); err != nil {
			return fmt.Errorf("ssh_pre_flight: %w", err)
		}
	}
	return nil
}

// runEach names a failed command by its number, because its text may hold a secret.
func (h *Host) runEach(ctx context.Context, field string, commands []string) error {
	for i, command := range commands {
		if err := h.Run(ctx, command); err != nil {
			return fmt.Errorf("%s, command %d: %w", field, i+1, err)
		}
	}
	return nil
}

func (h *Host) copyTree(ctx context.Context, files Copy) error {
	info, err := os.Stat(files.Local)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return h.copyFile(ctx, files.Local, files.Remote)
	}
	return fs.WalkDir(os.DirFS(files.Local), ".", func(name string, entry fs.DirEntry, err error) error {
		remote := path.Join(files.Remote, name)
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return h.Run(ctx, "mkdir -p -- "+quotePath(remote))
		}
		return h.copyFile(ctx, filepath.Join(files.Local, name), remote)
	})
}

// receiveInto stores SIZE bytes of input in the new, private file $temp, which goes when the script ends.
const receiveInto = `
trap 'rm -f -- "$temp"' EXIT
trap 'exit 1' HUP INT PIPE TERM
(umask 077; set -C; receive %[1]d >"$temp") && [ $(wc -c <"$temp") = %[1]d ] || exit
`

func (h *Host) copyFile(ctx context.Context, local, remote string) error {
	file, err := os.Open(local)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	text := receiveSource + "target=" + quotePath(remote) + " base=" + Quote(filepath.Base(local)) + `
case $target in */) target=$target$base ;; *) [ ! -d "$target" ] || target=$target/$base ;; esac
mkdir -p -- "$(dirname -- "$target")" || exit
temp=$target.` + rand.Text() + fmt.Sprintf(receiveInto, info.Size()) +
		fmt.Sprintf(`chmod -- %o "$temp" && mv -f -- "$temp" "$target"`, info.Mode().Perm())
	if err := h.check(ctx, text, io.LimitReader(file, info.Size())); err != nil {
		return fmt.Errorf("copying %s to %s: %w", local, remote, err)
	}
	return nil
}

// runScript names the interpreter itself, because the script may land on a noexec mount.
func (h *Host) runScript(ctx context.Context, local string, args []string) error {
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
