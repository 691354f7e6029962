package file

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/sysfile"
)

type linesArgs struct {
	pathArgs
	// Lines are the lines, one to an argument.
	Lines []string `arg:"*"`
	// Named may hold `args`: a line or a list of them, for lines that have = in them.
	Named *value.Dict `arg:"**"`
}

func (args linesArgs) lines() []string {
	if given, ok := args.Named.Lookup("args"); ok {
		return textList(given)
	}
	return args.Lines
}

func (args linesArgs) said(verb, path string) string {
	return fmt.Sprintf(`%s %d lines to "%s"`, verb, len(args.lines()), path)
}

// write replaces a file's content with some lines.
func write(ctx context.Context, job *engine.Job, args linesArgs) (string, error) {
	path := args.path(ctx, job)
	return args.said("Wrote", path), store(job, path, joinLines(args.lines(), host.LineEnd()))
}

// prependLines adds lines at the start of a file.
func prependLines(ctx context.Context, job *engine.Job, args linesArgs) (string, error) {
	e, err := startEdit(args.path(ctx, job))
	if err != nil && !isMissing(err) {
		return "", err
	}
	e.after = joinLines(args.lines(), lineEnd(e.before)) + e.before
	return args.said("Prepended", e.path), e.save(job)
}

// appendLines adds lines at the end of a file. It writes in place, so it suits a log that is open.
func appendLines(ctx context.Context, job *engine.Job, args linesArgs) (string, error) {
	path := args.path(ctx, job)
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	end := "\n"
	if host.Windows {
		start, _ := bufio.NewReader(file).ReadSlice('\n') // without a line end, it is the system's
		if end = lineEnd(string(start)); sysfile.FormOf(string(start)).Wide() {
			file.Close()
			return args.said("Wrote", path), appendByEdit(job, path, args.lines())
		}
	}
	text, last := joinLines(args.lines(), end), []byte{'\n'}
	size, _ := file.Seek(0, io.SeekEnd)
	if _, err := file.ReadAt(last, size-1); err == nil && last[0] != '\n' {
		text = end + text
	}
	if written, err := file.WriteString(text); err != nil && written > 0 {
		return "", errors.Join(err, file.Truncate(size))
	} else if err != nil {
		return "", err
	}
	return args.said("Wrote", path), file.Close()
}

func appendByEdit(job *engine.Job, path string, lines []string) error {
	e, err := startEdit(path)
	if err != nil {
		return err
	}
	e.after = terminated(e.before) + joinLines(lines, lineEnd(e.before))
	return e.save(job)
}

// touch creates an empty file, or sets the times of what is there.
func touch(ctx context.Context, job *engine.Job, args Times) (bool, error) {
	return true, args.set(job, expandHome(ctx, job, args.Name))
}

type truncateArgs struct {
	pathArgs
	// Length is the new size in bytes.
	Length int64 `arg:"length,required"`
}

// truncate cuts a file to a size, or fills it up with zeros.
func truncate(ctx context.Context, job *engine.Job, args truncateArgs) (any, error) {
	return nil, os.Truncate(args.path(ctx, job), args.Length)
}

type mkdirArgs struct {
	// Path is a path on the host.
	Path string `arg:"path|dir_path|name,required"`
	Ownership
	// Mode is the permissions of each new folder.
	Mode *host.Mode `arg:"mode"`
	Grants
}

// mkdir makes a folder, and those above it.
func mkdir(ctx context.Context, job *engine.Job, args mkdirArgs) (bool, error) {
	p, err := args.resolveFor(ctx, job, args.Ownership, args.Mode)
	if err != nil {
		return false, err
	}
	return true, makeDirs(job, expandHome(ctx, job, args.Path), p)
}

// makeParents makes the folders above a path. End the path with a slash to make that folder too.
func makeParents(ctx context.Context, job *engine.Job, args mkdirArgs) (any, error) {
	if args.Path = filepath.Dir(expandHome(ctx, job, args.Path)); isDir(args.Path) {
		return fmt.Sprintf("Directory '%s' already exists", args.Path), nil
	}
	_, err := mkdir(ctx, job, args)
	return nil, err
}

// remove removes a file, a symlink or a whole folder, and returns whether there was one.
func remove(ctx context.Context, job *engine.Job, args pathArgs) (bool, error) {
	plan, err := Absent{Name: args.Path}.Check(ctx, job)
	if err != nil || plan.Apply == nil {
		return false, err
	}
	_, err = plan.Apply(ctx)
	return true, err
}

type rmdirArgs struct {
	pathArgs
	// Recurse first removes the empty folders within.
	Recurse bool `arg:"recurse"`
	// Verbose returns what was deleted, the errors and the result.
	Verbose bool `arg:"verbose"`
	// OlderThan spares folders that changed within this many days.
	OlderThan int `arg:"older_than"`
}

// rmdir removes a folder if it is empty, and returns whether it did.
func rmdir(ctx context.Context, job *engine.Job, args rmdirArgs) (any, error) {
	path, err := absolute(ctx, job, args.Path)
	if err != nil {
		return nil, err
	}
	if info, _ := os.Lstat(trimSlashes(path)); info == nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a directory", path)
	}
	dirs := []string{path}
	if args.Recurse {
		err = walk(path, func(relative string, entry fs.DirEntry) error {
			if entry.IsDir() {
				dirs = append(dirs, filepath.Join(path, relative))
			}
			return nil
		})
	}
	deleted, failures := value.NewList(), value.NewList()
	for _, dir := range slices.Backward(dirs) {
		if info, err := os.Stat(dir); err == nil && args.OlderThan > 0 && time.Since(info.ModTime()).Hours() < 24*float64(args.OlderThan) {
			continue
		}
		if err := os.Remove(dir); err != nil {
			failures.Append([]string{dir, err.Error()})
		} else {
			deleted.Append(dir)
		}
	}
	result := len(failures.Items) == 0 && (args.Recurse || len(deleted.Items) > 0)
	if args.Verbose {
		return value.NewDict("deleted", deleted, "errors", failures, "result", result), err
	}
	return result, err
}

type chownArgs struct {
	pathArgs
	Ownership
}

func (args chownArgs) apply(ctx context.Context, job *engine.Job, follow bool) (any, error) {
	p, err := args.resolveNow(ctx, job, nil)
	if err != nil {
		return nil, err
	}
	if host.Windows && p.access != nil {
		return true, p.apply(args.path(ctx, job), follow)
	}
	return nil, p.apply(args.path(ctx, job), follow)
}

// chown sets a file's owner and group.
func chown(ctx context.Context, job *engine.Job, args chownArgs) (any, error) {
	return args.apply(ctx, job, true)
}

// lchown is file.chown for a symlink itself.
func lchown(ctx context.Context, job *engine.Job, args chownArgs) (any, error) {
	return args.apply(ctx, job, false)
}

type chgrpArgs struct {
	pathArgs
	groupArgs
}

// chgrp sets a file's group.
func chgrp(ctx context.Context, job *engine.Job, args chgrpArgs) (any, error) {
	return chown(ctx, job, chownArgs{args.pathArgs, Ownership{Group: args.Group}})
}

type setModeArgs struct {
	pathArgs
	// Mode is the permissions in octal.
	Mode host.Mode `arg:"mode,required"`
}

// setMode sets a file's permissions, and returns them. On Windows it does nothing.
func setMode(ctx context.Context, job *engine.Job, args setModeArgs) (any, error) {
	if host.Windows {
		return nil, nil
	}
	return args.Mode.String(), os.Chmod(args.path(ctx, job), args.Mode.FileMode())
}

type linkArgs struct {
	// Src is what the link leads to.
	Src string `arg:"src,required"`
	pathArgs
}

// link makes a hard link.
func link(ctx context.Context, job *engine.Job, args linkArgs) (bool, error) {
	source, err := absolute(ctx, job, args.Src)
	if err != nil {
		return false, err
	}
	return true, os.Link(source, args.path(ctx, job))
}

type symlinkArgs struct {
	linkArgs
	// Force replaces a file or another link.
	Force bool `arg:"force"`
	// Atomic does the same. A link is always replaced in one step.
	Atomic bool `arg:"atomic"`
}

// symlink makes a symbolic link.
func symlink(ctx context.Context, job *engine.Job, args symlinkArgs) (bool, error) {
	path, err := absolute(ctx, job, trimSlashes(args.Path))
	if err != nil {
		return false, err
	}
	if old, err := os.Readlink(path); err == nil && sameName(old, args.Src) {
		return true, nil
	}
	old, err := inspect(path, false)
	if old != nil && (old.IsDir() || !args.Force && !args.Atomic) {
		err = fmt.Errorf("%s: %w", path, fs.ErrExist)
	}
	if err != nil {
		return false, err
	}
	return true, placeSymlink(args.Src, path, perms{})
}

type transferArgs struct {
	// Src is the absolute path to take.
	Src string `arg:"src,required"`
	// Dst is where it goes.
	Dst string `arg:"dst,required"`
}

func (args transferArgs) paths(ctx context.Context, job *engine.Job) (from, to string, err error) {
	from, fromErr := absolute(ctx, job, trimSlashes(args.Src))
	to, err = absolute(ctx, job, trimSlashes(args.Dst))
	return from, to, cmp.Or(fromErr, err)
}

// rename gives a file or folder another name on the same filesystem.
func rename(ctx context.Context, job *engine.Job, args transferArgs) (bool, error) {
	from, to, err := args.paths(ctx, job)
	if err != nil {
		return false, err
	}
	return true, os.Rename(from, to)
}

type moveArgs struct {
	transferArgs
	// DisallowCopyAndUnlink makes it the same as file.rename.
	DisallowCopyAndUnlink bool `arg:"disallow_copy_and_unlink"`
}

// moveFile moves a file or folder, even to another filesystem. If dst is a folder, it goes inside.
func moveFile(ctx context.Context, job *engine.Job, args moveArgs) (any, error) {
	if args.DisallowCopyAndUnlink {
		return rename(ctx, job, args.transferArgs)
	}
	from, to, err := args.paths(ctx, job)
	said := value.NewDict("result", true, "comment", fmt.Sprintf("'%s' moved to '%s'", from, to))
	inside := isDir(to)
	if inside {
		err = cmp.Or(err, refuseHalfMoved(from, to))
		to = filepath.Join(to, filepath.Base(from))
	}
	if old, _ := os.Lstat(to); old != nil && (inside || isDir(from)) {
		err = fmt.Errorf("%s: %w", to, fs.ErrExist)
	}
	if err := cmp.Or(err, refuseOverlap(from, to)); err != nil {
		return nil, err
	}
	return said, move(from, to, false)
}

type copyArgs struct {
	transferArgs
	// Recurse is needed to copy a folder, whose content is added to what dst has.
	Recurse bool `arg:"recurse"`
	// RemoveExisting replaces that folder instead.
	RemoveExisting bool `arg:"remove_existing"`
}

// copyPath copies a file or folder, with its owner and mode.
func copyPath(ctx context.Context, job *engine.Job, args copyArgs) (bool, error) {
	from, to, err := args.paths(ctx, job)
	from, to = host.RealPath(from), host.RealPath(to)
	_, statErr := os.Stat(from)
	switch err := cmp.Or(err, statErr, refuseOverlap(from, to)); {
	case err != nil:
		return false, err
	case !isDir(from):
		return true, copyFile(from, to)
	case !args.Recurse:
		return false, fmt.Errorf("%s is a directory, which needs recurse=True", from)
	}
	if err := makeDirs(job, filepath.Dir(to), perms{}); err != nil {
		return false, err
	}
	if args.RemoveExisting {
		defer removeAside(to)
	}
	return true, mergeTree(from, to, args.RemoveExisting)
}

// mergeTree copies into the folders that are there already, unless they are to be replaced.
func mergeTree(from, to string, replace bool) error {
	source, err := os.Lstat(from)
	if err != nil {
		return err
	}
	old, _ := os.Lstat(to)
	if !replace && old != nil && old.IsDir() != source.IsDir() {
		return fmt.Errorf("only one of %s and %s is a directory", from, to)
	}
	if replace || old == nil || !old.IsDir() {
		return placeEntry(to, func(draft string) error { return copyTree(from, draft, perms{}) })
	}
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		if err := mergeTree(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()), false); err != nil {
			return err
		}
	}
	return err
}
