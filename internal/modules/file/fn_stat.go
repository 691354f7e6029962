package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// status is what the system knows of a file beyond fs.FileInfo.
type status struct {
	inode, links uint64
	mode         uint32
	atime, ctime time.Time
}

// statusAt is statusOf with the inode and the count of links, which Windows tells only of an open file.
func statusAt(path string, info fs.FileInfo) status {
	more := statusOf(info)
	if host.Windows {
		if facts, err := host.FactsOf(path, !isLink(info)); err == nil {
			more.inode, more.links = facts.Index, uint64(facts.Links)
		}
	}
	return more
}

// fileExists returns whether a path is a regular file, or a symlink to one.
func fileExists(ctx context.Context, job *engine.Job, args pathArgs) (bool, error) {
	return isFile(args.path(ctx, job)), nil
}

// directoryExists returns whether a path is a folder, or a symlink to one.
func directoryExists(ctx context.Context, job *engine.Job, args pathArgs) (bool, error) {
	return isDir(args.path(ctx, job)), nil
}

// pathExistsGlob returns whether anything matches a shell pattern.
func pathExistsGlob(ctx context.Context, job *engine.Job, args pathArgs) (bool, error) {
	return len(glob(args.path(ctx, job))) > 0, nil
}

// isSymlink returns whether a path is a symlink.
func isSymlink(ctx context.Context, job *engine.Job, args pathArgs) (bool, error) {
	info, _ := os.Lstat(args.path(ctx, job))
	return isLink(info), nil
}

// isHardlink returns whether a file has more than one name.
func isHardlink(ctx context.Context, job *engine.Job, args pathArgs) (bool, error) {
	info, err := inspect(args.path(ctx, job), false)
	return info != nil && statusAt(args.path(ctx, job), info).links > 1, err
}

type readlinkArgs struct {
	pathArgs
	// Canonicalize follows every link, and returns an absolute path.
	Canonicalize bool `arg:"canonicalize"`
}

// readlink returns a symlink's target.
func readlink(ctx context.Context, job *engine.Job, args readlinkArgs) (string, error) {
	path, err := absolute(ctx, job, expandVariables(job, args.Path))
	if err != nil {
		return "", err
	}
	if info, _ := os.Lstat(path); !isLink(info) {
		return "", fmt.Errorf("%s is not a symlink", path)
	}
	if args.Canonicalize {
		return host.RealPath(path), nil
	}
	return os.Readlink(path)
}

type statArgs struct {
	pathArgs
	// FollowSymlinks, when False, describes a symlink itself.
	FollowSymlinks bool `arg:"follow_symlinks" default:"true"`
}

// describe describes a symlink itself if it leads nowhere.
func describe(path string, follow bool) (fs.FileInfo, error) {
	if info, err := os.Stat(path); err == nil && follow {
		return info, nil
	}
	return os.Lstat(path)
}

func (args statArgs) field(ctx context.Context, job *engine.Job, name string) (any, error) {
	all, err := stats(ctx, job, statsArgs{pathArgs: args.pathArgs, FollowSymlinks: args.FollowSymlinks})
	return all.Get(name), err
}

// getUser returns the name of a file's owner.
func getUser(ctx context.Context, job *engine.Job, args statArgs) (any, error) {
	return args.field(ctx, job, "user")
}

// getGroup returns the name of a file's group.
func getGroup(ctx context.Context, job *engine.Job, args statArgs) (any, error) {
	return args.field(ctx, job, "group")
}

// getUID returns the number of a file's owner.
func getUID(ctx context.Context, job *engine.Job, args statArgs) (any, error) {
	return args.field(ctx, job, "uid")
}

// getGID returns the number of a file's group.
func getGID(ctx context.Context, job *engine.Job, args statArgs) (any, error) {
	return args.field(ctx, job, "gid")
}

// getMode returns a file's permissions, such as '0644', or None on Windows.
func getMode(ctx context.Context, job *engine.Job, args statArgs) (any, error) {
	mode, err := args.field(ctx, job, "mode")
	if host.Windows {
		return nil, err
	}
	return mode, err
}

type statsArgs struct {
	pathArgs
	// HashType adds the file's hash of this type, as `sum`.
	HashType string `arg:"hash_type"`
	// FollowSymlinks, when False, describes a symlink itself.
	FollowSymlinks bool `arg:"follow_symlinks" default:"true"`
}

// fileKinds gives each type of file its name in file.stats, and its letter in file.find.
var fileKinds = map[fs.FileMode]struct{ name, letter string }{
	0: {"file", "f"}, fs.ModeDir: {"dir", "d"}, fs.ModeSymlink: {"link", "l"}, fs.ModeNamedPipe: {"pipe", "p"},
	fs.ModeSocket: {"socket", "s"}, fs.ModeDevice: {"block", "b"}, fs.ModeDevice | fs.ModeCharDevice: {"char", "c"},
}

func seconds(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())*1e-9 }

// stats returns a file's type, owner, mode, size and times.
func stats(ctx context.Context, job *engine.Job, args statsArgs) (*value.Dict, error) {
	path := args.path(ctx, job)
	info, err := describe(path, args.FollowSymlinks)
	if err != nil {
		return nil, err
	}
	has, owner, more := permsOf(info), ownershipOf(ctx, job, info), statusAt(path, info)
	all := value.NewDict(
		"inode", more.inode, "uid", *has.uid, "gid", *has.gid, "group", owner.Group, "user", owner.User,
		"atime", seconds(more.atime), "mtime", seconds(info.ModTime()), "ctime", seconds(more.ctime),
		"size", info.Size(), "mode", has.mode.String(),
	)
	if host.Windows {
		owners, err := windowsOwners(path, !isLink(info))
		if err != nil {
			return nil, err
		}
		all.Update(owners)
	}
	if args.HashType != "" {
		hash, err := fetch.HashFile(path, args.HashType)
		if err != nil {
			return nil, err
		}
		all.Set("sum", hash.Sum)
	}
	target, err := filepath.Abs(host.RealPath(path))
	all.Update(value.NewDict("type", fileKinds[info.Mode().Type()].name, "target", target))
	return all, err
}

// lstat returns the fields of the system call lstat, or nothing if the path does not exist.
func lstat(ctx context.Context, job *engine.Job, args pathArgs) (*value.Dict, error) {
	info, err := inspect(args.path(ctx, job), false)
	if info == nil {
		return value.NewDict(), err
	}
	has, more := permsOf(info), statusOf(info)
	return value.NewDict(
		"st_atime", seconds(more.atime), "st_ctime", seconds(more.ctime), "st_gid", *has.gid, "st_mode", more.mode,
		"st_mtime", seconds(info.ModTime()), "st_nlink", more.links, "st_size", info.Size(), "st_uid", *has.uid,
	), nil
}

type accessArgs struct {
	pathArgs
	// Mode is f (exists), r, w or x.
	Mode string `arg:"mode,required"`
}

// mayAccess returns whether Pinch may read, write or run a file.
func mayAccess(ctx context.Context, job *engine.Job, args accessArgs) (bool, error) {
	flag, known := map[string]string{"f": "-e", "r": "-r", "w": "-w", "x": "-x"}[args.Mode]
	if !known {
		return false, fmt.Errorf("mode must be f, r, w or x, not '%s'", args.Mode)
	}
	result, err := job.Host.Run(ctx, host.Command{Argv: []string{"test", flag, args.path(ctx, job)}})
	return result.Code == 0, err
}

// diskUsage returns the size in bytes of a file, or of all the files below a folder.
func diskUsage(ctx context.Context, job *engine.Job, args pathArgs) (total int64, err error) {
	path := args.path(ctx, job)
	seen := map[uint64]bool{}
	add := func(relative string, _ fs.DirEntry) error {
		file := filepath.Join(path, relative)
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			if inode := statusAt(file, info).inode; !seen[inode] {
				seen[inode] = true
				total += info.Size()
			}
		}
		return nil
	}
	if isDir(path) {
		err = walk(path, add)
	} else {
		err = add("", nil)
	}
	return total, err
}

type userArgs struct {
	// User is a user's name or number.
	User any `arg:"user|uid"`
}

type groupArgs struct {
	// Group is a group's name or number.
	Group any `arg:"group|gid,required"`
}

// userToUID returns a user's number, or "" if there is no such user.
func userToUID(ctx context.Context, job *engine.Job, args userArgs) (any, error) {
	if host.Windows {
		user, err := windowsAccount(ctx, job, args.User)
		return string(user.SID), err
	}
	p, err := Ownership{User: cmp.Or[any](args.User, int64(os.Geteuid()))}.resolveNow(ctx, job, nil)
	return idOrBlank(p.uid, err)
}

// groupToGID returns a group's number, or "" if there is no such group.
func groupToGID(ctx context.Context, job *engine.Job, args groupArgs) (any, error) {
	if host.Windows {
		user, err := windowsAccount(ctx, job, args.Group)
		return string(user.SID), err
	}
	p, err := Ownership{Group: args.Group}.resolveNow(ctx, job, nil)
	return idOrBlank(p.gid, err)
}

func idOrBlank(id *uint32, err error) (any, error) {
	if errors.Is(err, host.ErrNoAccount) {
		return "", nil
	}
	if id == nil {
		return "", err
	}
	return *id, nil
}

// uidToUser returns a user's name, or the number if it has none.
func uidToUser(ctx context.Context, job *engine.Job, args userArgs) (any, error) {
	if host.Windows {
		user, err := windowsAccount(ctx, job, args.User)
		return user.Name, err
	}
	id, err := userToUID(ctx, job, args)
	if uid, ok := id.(uint32); ok {
		return userName(ctx, job, uid), nil
	}
	return id, err
}

// gidToGroup returns a group's name, or the number if it has none.
func gidToGroup(ctx context.Context, job *engine.Job, args groupArgs) (any, error) {
	if host.Windows {
		user, err := windowsAccount(ctx, job, args.Group)
		return user.Name, err
	}
	id, err := groupToGID(ctx, job, args)
	if gid, ok := id.(uint32); ok {
		return groupName(ctx, job, gid), nil
	}
	return id, err
}

// lsattr returns a file's chattr letters, under its path.
func lsattr(ctx context.Context, job *engine.Job, args pathArgs) (*value.Dict, error) {
	path, err := absolute(ctx, job, args.Path)
	if err != nil {
		return nil, err
	}
	letters, err := attrsOf(ctx, job, path)
	return value.NewDict(path, strings.Split(letters, "")), err
}
