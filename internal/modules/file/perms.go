package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

// Ownership holds the arguments that name an owner.
type Ownership struct {
	// User is the owner, by name or number.
	User any `arg:"user|owner"`
	// Group is the group, by name or number.
	Group any `arg:"group"`
}

// perms is the owner and mode that something should have. What is nil is left as it is.
type perms struct {
	Ownership
	uid, gid *uint32
	mode     *host.Mode
	access   *access // on Windows, in place of those
	// missing is the error for an account that does not exist, which an earlier state may yet make.
	missing error
}

// noID stands for an account that does not exist. No file has it.
const noID = math.MaxUint32

func (o Ownership) resolve(ctx context.Context, job *engine.Job, mode *host.Mode) (perms, error) {
	if host.Windows {
		return Access{}.resolveFor(ctx, job, o, nil)
	}
	uid, userErr := accountID(o.User, func(name string) (uint32, error) {
		user, err := job.Host.User(ctx, name)
		return user.UID, err
	})
	gid, groupErr := accountID(o.Group, func(name string) (uint32, error) {
		group, err := job.Host.Group(ctx, name)
		return group.GID, err
	})
	for _, err := range []error{userErr, groupErr} {
		if err != nil && !errors.Is(err, host.ErrNoAccount) {
			return perms{}, err
		}
	}
	return perms{Ownership: o, uid: uid, gid: gid, mode: mode, missing: cmp.Or(userErr, groupErr)}, nil
}

// resolveNow is resolve for callers that cannot wait for an account.
func (o Ownership) resolveNow(ctx context.Context, job *engine.Job, mode *host.Mode) (perms, error) {
	p, err := o.resolve(ctx, job, mode)
	return p, cmp.Or(err, p.missing)
}

// orDefault fills in the user that Pinch runs as, and the user's own group.
func (o Ownership) orDefault(ctx context.Context, job *engine.Job) Ownership {
	if host.Windows {
		return o
	}
	if o.User == nil {
		o.User = userName(ctx, job, uint32(os.Geteuid()))
	}
	if o.Group == nil {
		if user, err := job.Host.User(ctx, value.Str(o.User)); err == nil {
			o.Group = groupName(ctx, job, user.GID)
		}
	}
	return o
}

// accountID takes a number as it is, since a file may belong to an ID that has no account.
func accountID(account any, lookUp func(string) (uint32, error)) (*uint32, error) {
	if account == nil || account == "" || account == false {
		return nil, nil
	}
	name := value.Str(account)
	if id, err := strconv.ParseUint(name, 10, 32); err == nil {
		return new(uint32(id)), nil
	}
	id, err := lookUp(name)
	if err != nil {
		id = noID
	}
	return &id, err
}

// userName returns a user's name, or the number if it has none.
func userName(ctx context.Context, job *engine.Job, uid uint32) any {
	if user, err := job.Host.User(ctx, fmt.Sprint(uid)); err == nil {
		return user.Name
	}
	return int64(uid)
}

// groupName returns a group's name, or the number if it has none.
func groupName(ctx context.Context, job *engine.Job, gid uint32) any {
	if group, err := job.Host.Group(ctx, fmt.Sprint(gid)); err == nil {
		return group.Name
	}
	return int64(gid)
}

// permsOf returns the owner and mode that a file has.
func permsOf(info fs.FileInfo) perms {
	uid, gid := host.OwnerOf(info)
	return perms{uid: &uid, gid: &gid, mode: new(host.ModeOf(info.Mode()))}
}

func (p perms) withMode(mode *host.Mode) perms {
	p.mode = mode
	return p
}

// over returns p with its gaps filled from other.
func (p perms) over(other perms) perms {
	p.uid, p.gid, p.mode = cmp.Or(p.uid, other.uid), cmp.Or(p.gid, other.gid), cmp.Or(p.mode, other.mode)
	return p
}

// changes returns what a file lacks, under the keys user, group and mode. A symlink has no mode.
func (p perms) changes(info fs.FileInfo) *value.Dict {
	if isLink(info) {
		p.mode = nil
	}
	return p.changesFrom(permsOf(info))
}

// lacking is changes on any platform.
func (p perms) lacking(path string, info fs.FileInfo) (*value.Dict, error) {
	if host.Windows {
		return p.access.lacking(path, !isLink(info))
	}
	return p.changes(info), nil
}

func (p perms) changesFrom(has perms) *value.Dict {
	changes := value.NewDict()
	if p.uid != nil && *p.uid != *has.uid {
		changes.Set("user", p.User)
	}
	if p.gid != nil && *p.gid != *has.gid {
		changes.Set("group", p.Group)
	}
	if p.mode != nil && *p.mode != *has.mode {
		changes.Set("mode", p.mode.String())
	}
	return changes
}

// atBirth returns what a private file would have if this process made it at a path.
func atBirth(path string) perms {
	born := perms{uid: new(uint32(os.Geteuid())), gid: new(uint32(os.Getegid())), mode: new(host.Mode(0o600))}
	if parent, err := os.Stat(filepath.Dir(path)); err == nil && parent.Mode()&fs.ModeSetgid != 0 {
		born.gid = permsOf(parent).gid
	}
	return born
}

// apply sets the owner and mode of a path.
func (p perms) apply(path string, follow bool) error {
	if host.Windows && p.access != nil {
		return host.ChangeAccess(path, follow, p.access.change(isDir(path), nil))
	}
	if host.Windows || p.uid == nil && p.gid == nil && p.mode == nil {
		return nil
	}
	if follow {
		path = host.RealPath(path)
	}
	parent, name := filepath.Split(trimSlashes(path))
	dir, err := os.OpenRoot(cmp.Or(parent, "."))
	if err != nil {
		return err
	}
	defer dir.Close()
	return p.applyIn(dir, cmp.Or(name, "."))
}

// applyIn sets the owner and mode of something in a folder, and cannot be led out of it.
func (p perms) applyIn(dir *os.Root, name string) error {
	info, err := dir.Lstat(name)
	if err != nil {
		return withPath(dir, err)
	}
	if host.Windows {
		return host.ChangeAccessIn(dir, name, p.access.change(info.IsDir(), nil))
	}
	has := permsOf(info)
	changes := p.changes(info)
	if changes.Has("user") || changes.Has("group") {
		// The new owner must not get the old mode's rights, however briefly.
		if changes.Has("mode") {
			if err := dir.Chmod(name, (*has.mode & *p.mode).FileMode()); err != nil {
				return withPath(dir, err)
			}
		}
		if err := dir.Lchown(name, int(*cmp.Or(p.uid, has.uid)), int(*cmp.Or(p.gid, has.gid))); err != nil {
			return withPath(dir, err)
		}
	}
	if changes.Len() == 0 || isLink(info) {
		return nil
	}
	// This also restores the set-ID bits, which a change of owner clears.
	return withPath(dir, dir.Chmod(name, cmp.Or(p.mode, has.mode).FileMode()))
}

// withPath gives an error from within a folder the whole path.
func withPath(dir *os.Root, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok && !filepath.IsAbs(failure.Path) {
		return &fs.PathError{Op: strings.TrimSuffix(failure.Op, "at"), Path: filepath.Join(dir.Name(), failure.Path), Err: failure.Err}
	}
	return err
}

func (p perms) writeOptions(job *engine.Job) host.WriteOptions {
	if host.Windows {
		return host.WriteOptions{Access: p.access.change(false, nil)}
	}
	return host.WriteOptions{UID: p.uid, GID: p.gid, Mode: p.mode, NewMode: job.Host.Masked(0o666)}
}

// sourceMode is a mode, or `keep` for that of the source.
type sourceMode struct {
	mode *host.Mode
	keep bool
}

// UnmarshalValue implements bind.Unmarshaler.
func (m *sourceMode) UnmarshalValue(v any) error {
	if m.keep = strings.EqualFold(value.Str(v), "keep"); m.keep || v == nil {
		return nil
	}
	m.mode = new(host.Mode)
	return m.mode.UnmarshalValue(v)
}
