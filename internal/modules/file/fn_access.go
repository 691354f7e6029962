package file

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/host/acl"
	"github.com/pinch/pinch/internal/lang/value"
)

// windowsOwners returns a file's owners under the keys of file.stats. As in Salt, the group is the user.
func windowsOwners(path string, follow bool) (*value.Dict, error) {
	has, err := host.AccessOf(path, follow)
	sid, name := string(has.Owner), host.AccountName(has.Owner)
	return value.NewDict("uid", sid, "gid", sid, "user", name, "group", name, "pgid", string(has.Group), "pgroup", host.AccountName(has.Group)), err
}

// windowsAccount looks up a name or a SID, or else the account that Pinch runs as. The result is empty if there is none.
func windowsAccount(ctx context.Context, job *engine.Job, given any) (host.User, error) {
	user, err := job.Host.User(ctx, value.Str(cmp.Or[any](given, string(host.OwnSID()))))
	if errors.Is(err, host.ErrNoAccount) {
		err = nil
	}
	return user, err
}

// getPrimaryGroup returns the name of a file's primary group.
func getPrimaryGroup(ctx context.Context, job *engine.Job, args statArgs) (any, error) {
	return args.field(ctx, job, "pgroup")
}

// getPrimaryGID returns the SID of a file's primary group.
func getPrimaryGID(ctx context.Context, job *engine.Job, args statArgs) (any, error) {
	return args.field(ctx, job, "pgid")
}

// setPrimaryGroup sets a file's primary group.
func setPrimaryGroup(ctx context.Context, job *engine.Job, args chgrpArgs) (bool, error) {
	group, err := job.Host.User(ctx, value.Str(args.Group))
	if err != nil {
		return false, err
	}
	return true, host.ChangeAccess(args.path(ctx, job), true, func(d acl.Descriptor) acl.Descriptor {
		d.Group = group.SID
		return d
	})
}

// Grants holds the arguments by which functions set permissions on Windows.
type Grants struct {
	// GrantPerms is what win_perms is to file.directory.
	GrantPerms any `arg:"grant_perms"`
	// DenyPerms is what win_deny_perms is there.
	DenyPerms any `arg:"deny_perms"`
	// Inheritance, when False, stops inheriting from the folder above.
	Inheritance *bool `arg:"inheritance"`
	// Reset removes the permissions that are neither listed nor inherited.
	Reset bool `arg:"reset"`
}

func (g Grants) resolveFor(ctx context.Context, job *engine.Job, o Ownership, mode *host.Mode) (perms, error) {
	p, err := Access{WinPerms: g.GrantPerms, WinDenyPerms: g.DenyPerms, WinInheritance: g.Inheritance, WinPermsReset: g.Reset}.resolveFor(ctx, job, o, mode)
	return p, cmp.Or(err, p.missing)
}

type setPermsArgs struct {
	pathArgs
	Grants
}

// setPerms sets a file's permissions, and returns what changed under `grant` and `deny`.
func setPerms(ctx context.Context, job *engine.Job, args setPermsArgs) (*value.Dict, error) {
	path, changes := args.path(ctx, job), value.NewDict()
	args.Inheritance = cmp.Or(args.Inheritance, new(true))
	p, err := args.resolveFor(ctx, job, Ownership{}, nil)
	if err == nil {
		err = host.ChangeAccess(path, true, p.access.change(isDir(path), changes))
	}
	return value.NewDict("deny", changes.Dict("deny_perms").Clone(), "grant", changes.Dict("grant_perms").Clone()), err
}

// The attributes of a file on Windows.
const (
	attrReadOnly   = 0x1
	attrHidden     = 0x2
	attrSystem     = 0x4
	attrArchive    = 0x20
	attrNormal     = 0x80
	attrTemporary  = 0x100
	attrNotIndexed = 0x2000
)

// getAttributes returns whether a file is hidden, read-only and so on.
func getAttributes(ctx context.Context, job *engine.Job, args pathArgs) (*value.Dict, error) {
	path := args.path(ctx, job)
	info, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	facts, err := host.FactsOf(path, false)
	has := func(bit uint32) bool { return facts.Attributes&bit != 0 }
	symlink := info.Mode()&os.ModeSymlink != 0
	return value.NewDict(
		"archive", has(attrArchive), "reparsePoint", has(0x400), "compressed", has(0x800), "directory", has(0x10),
		"encrypted", has(0x4000), "hidden", has(attrHidden), "normal", has(attrNormal), "notIndexed", has(attrNotIndexed),
		"offline", has(0x1000), "readonly", has(attrReadOnly), "system", has(attrSystem), "temporary", has(attrTemporary),
		"mountedVolume", isLink(info) && !symlink, "symbolicLink", symlink,
	), err
}

type attributeArgs struct {
	pathArgs
	// Archive marks the file for backup.
	Archive *bool `arg:"archive"`
	// Hidden leaves it out of listings.
	Hidden *bool `arg:"hidden"`
	// Normal clears all the others.
	Normal bool `arg:"normal"`
	// NotIndexed keeps it out of the search index.
	NotIndexed *bool `arg:"notIndexed"`
	// ReadOnly keeps it from being written or removed.
	ReadOnly *bool `arg:"readonly"`
	// System marks it as part of the system.
	System *bool `arg:"system"`
	// Temporary lets it stay in memory.
	Temporary *bool `arg:"temporary"`
}

// setAttributes sets or clears the attributes that are given.
func setAttributes(ctx context.Context, job *engine.Job, args attributeArgs) (bool, error) {
	path := args.path(ctx, job)
	facts, err := host.FactsOf(path, false)
	if err != nil {
		return false, err
	}
	if args.Normal {
		facts.Attributes = 0
	}
	for bit, on := range map[uint32]*bool{
		attrArchive: args.Archive, attrHidden: args.Hidden, attrNotIndexed: args.NotIndexed,
		attrReadOnly: args.ReadOnly, attrSystem: args.System, attrTemporary: args.Temporary,
	} {
		switch {
		case on == nil:
		case !*on:
			facts.Attributes &^= bit
		case args.Normal:
			return false, errors.New("normal cannot be set together with another attribute")
		default:
			facts.Attributes |= bit
		}
	}
	return true, host.SetAttributes(path, facts.Attributes)
}
