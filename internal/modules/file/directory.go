package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

// Directory makes sure that a folder exists, with the given owner and mode.
type Directory struct {
	// Name is the folder's absolute path.
	Name string `arg:"name,required"`
	Ownership
	// DirMode is the permissions of the folder, and of any that makedirs makes.
	DirMode *host.Mode `arg:"dir_mode|mode"`
	// FileMode is the permissions of the files within, when recurse has mode. It defaults to dir_mode.
	FileMode *host.Mode `arg:"file_mode"`
	Access
	// Recurse lists what to set on all that is within: user, group and mode.
	// It may also hold ignore_files or ignore_dirs, and silent to shorten the report.
	Recurse recursion `arg:"recurse"`
	// MaxDepth limits recurse: 0 reaches just the folder's own files.
	MaxDepth *int `arg:"max_depth"`
	// ChildrenOnly leaves the owner and mode of the folder itself alone.
	ChildrenOnly bool `arg:"children_only"`
	// FollowSymlinks sets the owner and mode of what a symlink leads to, in place of the link's owner.
	FollowSymlinks bool `arg:"follow_symlinks"`
	// MakeDirs makes the folders above it too.
	MakeDirs bool `arg:"makedirs"`
	// Clean removes all that is within, except what the file states in `require` manage.
	Clean bool `arg:"clean"`
	// ExcludePat spares from clean the relative paths that match a glob, or a regular expression after E@. It may be a list.
	ExcludePat patterns `arg:"exclude_pat"`
	// Force removes a file or symlink that is in the way, or an earlier backup.
	Force bool `arg:"force"`
	// BackupName is where to move a file or symlink that is in the way.
	BackupName word `arg:"backupname"`
	// AllowSymlink, when False, does not accept a symlink to a folder.
	AllowSymlink bool `arg:"allow_symlink" default:"true"`
}

// recursion is the words in the argument recurse.
type recursion []string

// UnmarshalValue implements bind.Unmarshaler.
func (r *recursion) UnmarshalValue(v any) error {
	if !value.Truth(v) {
		return nil
	}
	known := []string{"user", "group", "mode", "ignore_files", "ignore_dirs", "silent"}
	*r = textList(v)
	if _, isList := value.Items(v); !isList || slices.ContainsFunc(*r, func(word string) bool { return !slices.Contains(known, word) }) {
		return fmt.Errorf("it must be a list of any of %s", strings.Join(known, ", "))
	}
	if r.has("ignore_files") && r.has("ignore_dirs") {
		return errors.New("ignore_files and ignore_dirs together leave nothing to do")
	}
	return nil
}

func (r recursion) has(word string) bool { return slices.Contains(r, word) }

// Check implements engine.Checker.
func (s Directory) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	path, err := absolute(ctx, job, trimSlashes(s.Name))
	if err != nil {
		return engine.Plan{}, err
	}
	if s.Clean && s.MaxDepth != nil {
		return engine.Plan{}, errors.New("clean cannot be used with max_depth")
	}
	p, err := s.resolveFor(ctx, job, s.Ownership, s.DirMode)
	if err != nil {
		return engine.Plan{}, err
	}
	entry, err := inspect(path, false)
	if err != nil {
		return engine.Plan{}, err
	}
	var plan engine.Plan
	if isDir(path) && (!isLink(entry) || s.AllowSymlink && !s.Force) {
		plan, err = s.update(ctx, job, path, p)
	} else {
		plan, err = s.create(job, path, entry, p)
	}
	return clearingBackup(unlessBlocked(plan, p.missing, needParent(path, s.MakeDirs)), path, s.BackupName, s.Force), err
}

func (s Directory) create(job *engine.Job, path string, entry fs.FileInfo, p perms) (engine.Plan, error) {
	preview, changes := value.NewDict(), value.NewDict()
	makeWay := func() error { return nil }
	kind := "file"
	if isLink(entry) {
		kind = "symlink"
	}
	switch {
	case entry == nil:
	case s.BackupName != "":
		aside, err := newBackupMove(path, s.BackupName, s.Force)
		if err != nil {
			return engine.Plan{}, err
		}
		if makeWay = aside.run; aside.replaces {
			preview.Set("forced", aside.to+" would be removed")
		}
		preview.Set("backup", path+" would be renamed to "+aside.to)
	case s.Force:
		makeWay = func() error { return removeAll(path) }
		preview.Set("forced", "The "+kind+" would be replaced")
		changes.Set("forced", "The "+kind+" was replaced")
	default:
		return engine.Plan{}, fmt.Errorf("%s exists and is a %s; force or backupname would make way", path, kind)
	}
	preview.Set(path, value.NewDict("directory", "new"))
	changes.Set(path, value.NewDict("directory", "new"))
	return action(path, "created", preview, changes, func(context.Context) error {
		if err := makeWay(); err != nil {
			return err
		}
		return makeDirs(job, path, p)
	}), nil
}

// repair is the owner and mode that something within a folder lacks.
type repair struct {
	relative string
	perms    perms
	changes  *value.Dict
}

func (s Directory) update(ctx context.Context, job *engine.Job, path string, p perms) (engine.Plan, error) {
	repairs, err := s.survey(path, p)
	if err != nil {
		return engine.Plan{}, err
	}
	preview := value.NewDict()
	for _, r := range repairs {
		if host.Windows && r.relative == "." {
			preview.Update(r.changes)
		} else {
			preview.Set(filepath.Join(path, r.relative), r.changes)
		}
	}
	var cleaner *cleaning
	if s.Clean {
		if cleaner, err = newCleaning(ctx, job, path, s.ExcludePat); err != nil {
			return engine.Plan{}, err
		}
		strays, err := cleaner.strays()
		if err != nil {
			return engine.Plan{}, err
		}
		for _, relative := range strays {
			preview.Set(filepath.Join(path, relative), value.NewDict("removed", "Removed due to clean"))
		}
	}
	if preview.Len() == 0 {
		return correct(path), nil
	}
	apply := func(context.Context) (engine.Outcome, error) {
		changes := preview.Clone()
		if s.Recurse.has("silent") {
			changes = value.NewDict("recursion", "Changes silenced")
		}
		err := s.mend(path, repairs, changes)
		if err == nil && s.Clean {
			var removed []string
			if removed, err = cleaner.sweep(); len(removed) > 0 {
				changes.Set("removed", removed)
			}
		}
		return engine.Outcome{Comment: path + " was updated", Changes: changes}, err
	}
	return engine.Plan{Comment: path + " would be updated", Preview: preview, Apply: apply}, nil
}

// survey returns what needs repair: the folder itself, as ".", and all that recurse reaches.
func (s Directory) survey(path string, p perms) ([]repair, error) {
	var repairs []repair
	examine := func(relative string, want perms) error {
		info, err := inspect(filepath.Join(path, relative), s.FollowSymlinks)
		if info == nil {
			return err
		}
		changes, err := want.lacking(filepath.Join(path, relative), info)
		if changes.Len() > 0 {
			repairs = append(repairs, repair{relative, want, changes})
		}
		return err
	}
	if !s.ChildrenOnly {
		if err := examine(".", p); err != nil {
			return nil, err
		}
	}
	if len(s.Recurse) == 0 || host.Windows && !s.Recurse.has("user") && !s.Recurse.has("group") && !s.Recurse.has("mode") {
		return repairs, nil
	}
	forDirs, forFiles := s.inherited(p)
	err := walk(path, func(relative string, entry fs.DirEntry) error {
		// As in Salt, a symlink to a folder counts as a folder, though it is never entered.
		folder := entry.IsDir() || entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0 && isDir(filepath.Join(path, relative))
		tooDeep := folder && s.MaxDepth != nil && strings.Count(relative, string(filepath.Separator)) >= *s.MaxDepth
		switch {
		case tooDeep && entry.IsDir():
			return fs.SkipDir
		case folder && !tooDeep && !s.Recurse.has("ignore_dirs"):
			return examine(relative, forDirs)
		case !folder && !s.Recurse.has("ignore_files"):
			return examine(relative, forFiles)
		}
		return nil
	})
	return repairs, err
}

// inherited returns the part of a folder's permissions that recurse hands down.
func (s Directory) inherited(p perms) (forDirs, forFiles perms) {
	if host.Windows { // where Salt hands all of them down, whichever is named
		return p, p
	}
	if !s.Recurse.has("user") {
		p.uid = nil
	}
	if !s.Recurse.has("group") {
		p.gid = nil
	}
	if !s.Recurse.has("mode") {
		return p.withMode(nil), p.withMode(nil)
	}
	return p, p.withMode(cmp.Or(s.FileMode, s.DirMode))
}

// mend makes the repairs, and goes on past a failure, which it takes out of the changes.
func (s Directory) mend(path string, repairs []repair, changes *value.Dict) error {
	root, err := os.OpenRoot(path)
	if err != nil {
		changes.Clear()
		return err
	}
	defer root.Close()
	var failures []error
	for _, r := range repairs {
		full := filepath.Join(path, r.relative)
		if s.FollowSymlinks || r.relative == "." {
			err = r.perms.apply(full, s.FollowSymlinks)
		} else {
			err = r.perms.applyIn(root, r.relative)
		}
		if err != nil && host.Windows && r.relative == "." {
			changes.Clear()
			return err
		} else if err != nil {
			if changes.Delete(full); !errors.Is(err, fs.ErrNotExist) {
				failures = append(failures, err)
			}
		} else if r.relative != "." || !s.Recurse.has("silent") {
			changes.Update(r.changes)
		}
	}
	return errors.Join(failures...)
}
