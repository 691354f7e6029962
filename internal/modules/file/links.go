package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

// Symlink makes sure that a symbolic link exists and leads to its target. A link is always replaced in one step.
type Symlink struct {
	// Name is the link's absolute path.
	Name string `arg:"name,required"`
	// Target is what the link leads to. It need not exist.
	Target string `arg:"target,required"`
	// Force replaces a file that is in the way, or an earlier backup. A folder in the way needs backupname.
	Force bool `arg:"force"`
	// Atomic, like force, replaces a file that is in the way.
	Atomic bool `arg:"atomic"`
	// BackupName is where to move a file or folder that is in the way: an absolute path, or a name beside the link.
	BackupName word `arg:"backupname"`
	// DisallowCopyAndUnlink fails if backupname is on another filesystem.
	DisallowCopyAndUnlink bool `arg:"disallow_copy_and_unlink"`
	// MakeDirs makes the folders above the link.
	MakeDirs bool `arg:"makedirs"`
	// Mode is the permissions of the folders that makedirs makes.
	Mode *host.Mode `arg:"mode"`
	Ownership
	Access
	// InheritUserAndGroup keeps an existing link's user and group, which otherwise default to those that Pinch runs as.
	InheritUserAndGroup bool `arg:"inherit_user_and_group"`
}

// Check implements engine.Checker.
func (s Symlink) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	path, err := absolute(ctx, job, trimSlashes(s.Name))
	if err != nil {
		return engine.Plan{}, err
	}
	plan, err := s.check(ctx, job, path)
	return clearingAside(clearingBackup(plan, path, s.BackupName, s.Force), path, host.Windows), err
}

func (s Symlink) check(ctx context.Context, job *engine.Job, path string) (engine.Plan, error) {
	if s.Target == "" {
		return engine.Plan{}, errors.New("the target is empty")
	}
	entry, err := inspect(path, false)
	if err != nil {
		return engine.Plan{}, err
	}
	if s.InheritUserAndGroup && isLink(entry) && !host.Windows {
		has := ownershipOf(ctx, job, entry)
		s.Ownership = Ownership{cmp.Or(s.User, has.User), cmp.Or(s.Group, has.Group)}
	}
	p, err := s.resolveFor(ctx, job, s.orDefault(ctx, job), s.Mode)
	if err := cmp.Or(err, p.missing); err != nil {
		return engine.Plan{}, err
	}
	preview := value.NewDict("new", path)
	var aside *backupMove
	switch {
	case isLink(entry):
		old, err := os.Readlink(path)
		if err != nil {
			return engine.Plan{}, err
		}
		if sameName(old, s.Target) {
			return ownLink(ctx, job, path, entry, p)
		}
		preview = value.NewDict("change", path)
	case entry != nil:
		if aside, err = s.makeWay(path, entry); err != nil {
			return engine.Plan{}, err
		}
		preview = nil
	}
	plan := action(path, "linked to "+s.Target, preview, value.NewDict("new", path), func(context.Context) error {
		if err := makeDirs(job, filepath.Dir(path), p); err != nil {
			return err
		}
		if aside != nil {
			if err := aside.run(); err != nil {
				return err
			}
		}
		return placeSymlink(s.Target, path, p)
	})
	return unlessBlocked(plan, needParent(path, s.MakeDirs)), nil
}

// makeWay returns how to move aside what is at the link's path, or nil if the link may replace it.
func (s Symlink) makeWay(path string, entry fs.FileInfo) (*backupMove, error) {
	switch {
	case s.BackupName != "":
		aside, err := newBackupMove(path, s.BackupName, s.Force)
		aside.renameOnly = s.DisallowCopyAndUnlink
		return &aside, err
	case entry.IsDir():
		return nil, fmt.Errorf("%s is a directory; backupname would move it aside, or file.absent remove it", path)
	case !s.Force && !s.Atomic:
		return nil, fmt.Errorf("%s exists and is not a symlink; force or backupname would make way", path)
	}
	return nil, nil
}

func ownershipOf(ctx context.Context, job *engine.Job, info fs.FileInfo) Ownership {
	uid, gid := host.OwnerOf(info)
	return Ownership{userName(ctx, job, uid), groupName(ctx, job, gid)}
}

func ownLink(ctx context.Context, job *engine.Job, path string, entry fs.FileInfo, p perms) (engine.Plan, error) {
	p.access = p.access.ownerOnly()
	if lacking, err := p.lacking(path, entry); err != nil || lacking.Len() == 0 {
		return correct(path), err
	}
	report := func(o Ownership) *value.Dict {
		if host.Windows {
			return value.NewDict("ownership", p.access.Owner.Name)
		}
		return value.NewDict("ownership", value.Str(o.User)+":"+value.Str(o.Group))
	}
	return action(path, "given its owner", report(ownershipOf(ctx, job, entry)), report(p.Ownership),
		func(context.Context) error { return p.apply(path, false) }), nil
}

func sameName(a, b string) bool { return host.Fold(filepath.Clean(a)) == host.Fold(filepath.Clean(b)) }

func placeSymlink(target, path string, p perms) error {
	p.access = p.access.ownerOnly()
	return placeEntry(path, func(draft string) error {
		if err := os.Symlink(target, draft); err != nil {
			return err
		}
		return p.apply(draft, false)
	})
}

// Hardlink makes sure that a path is a hard link to a file.
type Hardlink struct {
	// Name is the link's absolute path.
	Name string `arg:"name,required"`
	// Target is the absolute path of the file to link to.
	Target string `arg:"target,required"`
	// Force replaces a file that is in the way. A hard link to another file is replaced anyway.
	Force bool `arg:"force"`
	// MakeDirs makes the folders above the link, with user, group and dir_mode.
	MakeDirs bool `arg:"makedirs"`
	Ownership
	// DirMode is the permissions of the folders that makedirs makes.
	DirMode *host.Mode `arg:"dir_mode"`
}

// Check implements engine.Checker.
func (s Hardlink) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	path, pathErr := absolute(ctx, job, s.Name)
	target, targetErr := absolute(ctx, job, s.Target)
	p, ownerErr := s.orDefault(ctx, job).resolveNow(ctx, job, s.DirMode)
	if err := cmp.Or(pathErr, targetErr, ownerErr); err != nil {
		return engine.Plan{}, err
	}
	linked, targetErr := inspect(target, false)
	entry, pathErr := inspect(path, false)
	preview, changes := value.NewDict("new", path), value.NewDict("new", path)
	switch err := cmp.Or(targetErr, pathErr); {
	case err != nil:
		return engine.Plan{}, err
	case linked == nil:
		return engine.Plan{}, fmt.Errorf("the target %s does not exist", target)
	case isDir(target) || isDir(path):
		return engine.Plan{}, fmt.Errorf("%s cannot be linked to %s: a directory has no hard links", path, target)
	case entry == nil:
	case os.SameFile(entry, linked):
		return clearingAside(correct(path), path, host.Windows && s.Force), nil
	case statusAt(path, entry).links > 1:
		preview = value.NewDict("change", path)
	case s.Force:
		preview, changes = nil, value.NewDict("forced", "The file was replaced", "new", path)
	default:
		return engine.Plan{}, fmt.Errorf("%s exists and is not a hard link; force would replace it", path)
	}
	plan := action(path, "linked to "+target, preview, changes, func(context.Context) error {
		if err := makeDirs(job, filepath.Dir(path), p); err != nil {
			return err
		}
		return placeEntry(path, func(draft string) error { return os.Link(target, draft) })
	})
	return clearingAside(unlessBlocked(plan, needParent(path, s.MakeDirs)), path, host.Windows && s.Force), nil
}
