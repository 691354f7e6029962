package file

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/diff"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// maxDiffSize is the size of the largest file whose changes are shown line by line.
const maxDiffSize = 4 << 20

const hiddenDiff = "<show_changes=False>"

// Writing holds the arguments that say how a whole file is put in place.
type Writing struct {
	// MakeDirs makes the folders above the file, with the file's owner.
	MakeDirs bool `arg:"makedirs"`
	// ShowChanges, when False, keeps the content out of the report.
	ShowChanges bool `arg:"show_changes" default:"true"`
	// Backup, when `minion`, keeps the replaced file under file_backup in the host's cachedir.
	Backup word `arg:"backup"`
	// CheckCmd is run with the path of a draft as its last argument. If it fails, the file is left alone.
	CheckCmd []string `arg:"check_cmd"`
	// TmpDir is the folder for check_cmd's draft, which is otherwise beside the file.
	TmpDir string `arg:"tmp_dir"`
	// TmpExt is the ending of the draft's name, for a check_cmd that insists on one.
	TmpExt string `arg:"tmp_ext"`
}

// wholeFile is what a file should be. Every state that writes a whole file ends here.
type wholeFile struct {
	Writing
	path    string
	content *fetch.File // nil to leave the content alone, or to create the file empty
	sourced bool        // the content comes from a source
	summary *value.Dict // reported in place of a diff, if set
	perms   perms
	dirMode *host.Mode
	follow  bool
}

func (f wholeFile) plan(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	entry, err := inspect(f.path, false)
	if err != nil {
		return engine.Plan{}, err
	}
	old := entry
	if isLink(entry) && (f.follow || f.content != nil) {
		if old, err = inspect(f.path, true); err != nil {
			return engine.Plan{}, err
		}
	}
	switch {
	case old == nil:
		return unlessBlocked(f.create(job), f.perms.missing, needParent(f.path, f.MakeDirs)), nil
	case old.IsDir():
		return engine.Plan{}, fmt.Errorf("%s is a directory", f.path)
	case f.content != nil && !old.Mode().IsRegular():
		return engine.Plan{}, fmt.Errorf("%s is not a regular file", f.path)
	}
	plan, err := f.update(ctx, job, old, isLink(entry) && !f.follow)
	return tidying(unlessBlocked(plan, f.perms.missing), f.path, isLink(entry) && f.follow), err
}

// tidying has a plan remove the draft that a killed run left, even if it has nothing to write.
func tidying(plan engine.Plan, path string, follow bool) engine.Plan {
	if follow {
		path = host.RealPath(path)
	}
	plan.Tidy = func() { host.RemoveDraft(path) }
	return plan
}

func (f wholeFile) create(job *engine.Job) engine.Plan {
	changes := value.NewDict("diff", "New file")
	if f.content == nil {
		changes, f.content = value.NewDict("new", "file "+f.path+" created"), fetch.Bytes(nil)
	}
	plan := action(f.path, "created", value.NewDict("newfile", f.path), changes, func(ctx context.Context) error {
		if err := makeDirs(job, filepath.Dir(f.path), f.perms.withMode(cmp.Or(f.dirMode, searchable(f.perms.mode)))); err != nil {
			return err
		}
		// Salt reports what it had to change in the private file that it starts from.
		if f.sourced && f.perms.mode == nil && !host.Windows {
			f.perms.mode = new(job.Host.Masked(0o666))
		}
		changes.Update(f.perms.changesFrom(atBirth(f.path)))
		return f.write(ctx, job, changes)
	})
	if f.content.Remote() {
		plan.Rehearse = func(ctx context.Context) (engine.Outcome, error) {
			if err := f.content.Probe(ctx); err != nil {
				return engine.Outcome{}, err
			}
			return engine.Outcome{Comment: plan.Comment, Changes: plan.Preview, Pending: true}, nil
		}
	}
	return plan
}

func (f wholeFile) update(ctx context.Context, job *engine.Job, old fs.FileInfo, replacesLink bool) (engine.Plan, error) {
	changes := value.NewDict()
	if f.content != nil {
		same, err := f.content.Matches(ctx, f.path)
		if err != nil {
			return engine.Plan{}, err
		}
		if !same {
			shown, err := f.describe(ctx, job)
			if err != nil {
				return engine.Plan{}, err
			}
			changes.Set("diff", shown)
		} else if replacesLink {
			changes.Set("diff", "Replace symbolic link with regular file")
		}
	}
	lacking, err := f.perms.lacking(f.path, old)
	if err != nil {
		return engine.Plan{}, err
	}
	if changes.Update(lacking); changes.Len() == 0 {
		return correct(f.path), nil
	}
	return action(f.path, "updated", changes, changes, func(ctx context.Context) error {
		if !changes.Has("diff") {
			return f.perms.apply(f.path, f.follow)
		}
		f.perms = f.perms.over(permsOf(old)) // a symlink that is replaced hands on those of its target
		return f.write(ctx, job, nil)
	}), nil
}

// describe returns the `diff` that is reported for new content.
func (f wholeFile) describe(ctx context.Context, job *engine.Job) (any, error) {
	if value.Truth(job.Opts.Get("obfuscate_templates")) {
		return "<Obfuscated Template>", nil
	}
	if !f.ShowChanges {
		return hiddenDiff, nil
	}
	if f.summary != nil {
		return f.summary, nil
	}
	old, err := fetch.Locate(ctx, job, f.path)
	if err != nil {
		return "", err
	}
	return difference(ctx, old, f.content, "", "")
}

func difference(ctx context.Context, from, to *fetch.File, fromName, toName string) (string, error) {
	before, wholeBefore, err := from.Peek(ctx, maxDiffSize)
	if err != nil {
		return "", err
	}
	after, wholeAfter, err := to.Peek(ctx, maxDiffSize)
	switch {
	case err != nil:
		return "", err
	case !isText(before) && !isText(after):
		return "Replace binary file", nil
	case !isText(before):
		return "Replace binary file with text file", nil
	case !isText(after):
		return "Replace text file with binary file", nil
	case !wholeBefore || !wholeAfter:
		return "Replace large text file", nil
	}
	return diff.Named(fromName, toName, string(before), string(after)), nil
}

// isText is Salt's guess, from the first 512 bytes: no NUL, and either UTF-8 or mostly ASCII.
func isText(content []byte) bool {
	start := content[:min(len(content), 512)]
	if bytes.IndexByte(start, 0) >= 0 {
		return false
	}
	// The cut may fall within a character.
	for cut := range utf8.UTFMax {
		if utf8.Valid(content[:min(len(content), 512+cut)]) {
			return true
		}
	}
	odd := 0
	for _, c := range start {
		if c > '~' || c < ' ' && bytes.IndexByte([]byte("\n\r\t\f\b"), c) < 0 {
			odd++
		}
	}
	return odd*10 <= len(start)*3
}

// write takes the changes of a file that is new, and else nil. On Windows, they are known only once it has inherited its permissions.
func (f wholeFile) write(ctx context.Context, job *engine.Job, created *value.Dict) error {
	options, replacing := f.perms.writeOptions(job), created == nil
	if host.Windows {
		options.Access = f.perms.access.change(false, created)
	}
	options.NoFollow = !f.follow
	options.Check = func(draft string) error {
		if err := f.vet(ctx, job, draft); err != nil {
			return err
		}
		if kind := cmp.Or(string(f.Backup), job.Opts.Text("backup_mode")); replacing && (kind == "minion" || kind == "both") {
			return backUp(job, f.path)
		}
		return nil
	}
	return f.content.Write(ctx, f.path, options)
}

// vet runs check_cmd on a draft.
func (f wholeFile) vet(ctx context.Context, job *engine.Job, draft string) error {
	if len(f.CheckCmd) > 0 && (f.TmpDir != "" || f.TmpExt != "") {
		named, err := os.CreateTemp(f.TmpDir, host.Scratch(f.TmpExt))
		if err != nil {
			return fmt.Errorf("making a draft for check_cmd: %w", err)
		}
		defer os.Remove(named.Name())
		if err := errors.Join(named.Close(), copyFile(draft, named.Name())); err != nil {
			return err
		}
		draft = named.Name()
	}
	for _, command := range f.CheckCmd {
		argv, err := shell.Split(command)
		if host.Windows {
			argv, err = shell.SplitWindows(command), nil
		}
		if err != nil {
			return fmt.Errorf("check_cmd: %w", err)
		}
		if len(argv) == 0 {
			continue
		}
		if _, err := job.Host.Check(ctx, host.Command{Argv: append(argv, draft), MergeStderr: true}); err != nil {
			return fmt.Errorf("check_cmd refused the new content: %w", err)
		}
	}
	return nil
}
