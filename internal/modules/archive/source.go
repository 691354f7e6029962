package archive

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// obtain returns the path of a source on the host. One that has to be fetched stays until the job ends.
func obtain(ctx context.Context, job *engine.Job, source *fetch.File) (string, error) {
	if !source.Remote() && !source.InTree() {
		return source.Path, nil
	}
	path, err := source.Save(ctx, scratch(), host.Scratch(""))
	if err == nil {
		job.AtEnd(func() { os.Remove(path) })
	}
	return path, err
}

// scratch prefers /var/tmp, since /tmp is often in memory.
func scratch() string {
	if _, err := os.Stat("/var/tmp"); err == nil && os.Getenv("TMPDIR") == "" && !host.Windows {
		return "/var/tmp"
	}
	return os.TempDir()
}

func verify(ctx context.Context, source *fetch.File) error { return drain(source.Open(ctx)) }

func drain(content io.ReadCloser, err error) error {
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(io.Discard, content)
	return err
}

// test reads every entry's content, and so checks it.
func (r reader) test(ctx context.Context) error {
	return r.each(ctx, func(e entry) error { return drain(e.open()) })
}

func (l listing) encrypted() bool {
	return slices.ContainsFunc(l, func(e entry) bool { return e.encrypted })
}

// list returns the entries. A tar that cannot be read is put through the decompressor, if there is one.
func (r *reader) list(ctx context.Context, job *engine.Job, source *fetch.File, decompressor string) (listing, error) {
	entries, err := r.entries(ctx)
	if decompressor != "" && r.format == "tar" && (errors.Is(err, tar.ErrHeader) || errors.Is(err, io.ErrUnexpectedEOF)) {
		if err = r.decompressWith(ctx, job, decompressor); err == nil {
			entries, err = r.entries(ctx)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read as a %s archive: %w", source, r.format, err)
	}
	return entries, nil
}

func (r *reader) decompressWith(ctx context.Context, job *engine.Job, command string) error {
	if host.Windows {
		return errors.New("list_options is not supported on Windows")
	}
	words, err := shell.Split(command)
	if err != nil {
		return err
	}
	plain, err := obtainEmpty(job)
	if err != nil {
		return err
	}
	_, err = job.Host.Output(ctx, slices.Concat([]string{"sh", "-c", `"$@" >"$0"`, plain}, words, []string{r.file})...)
	r.plain = plain
	return err
}

func obtainEmpty(job *engine.Job) (string, error) {
	file, err := os.CreateTemp(scratch(), host.Scratch(""))
	if err != nil {
		return "", err
	}
	job.AtEnd(func() { os.Remove(file.Name()) })
	return file.Name(), file.Close()
}
