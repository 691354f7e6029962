package file

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/host/acl"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/winperms"
)

// Access holds the arguments that set an owner and permissions on Windows. Other systems ignore them.
type Access struct {
	// WinOwner is the owner on Windows, by name or SID. It defaults to user.
	WinOwner word `arg:"win_owner"`
	// WinPerms maps accounts to what they are granted: `perms`, which is full_control, modify, read_execute,
	// read, write or a list of single rights, and for a folder `applies_to`, such as this_folder_only.
	WinPerms any `arg:"win_perms"`
	// WinDenyPerms maps accounts to what they are denied, in the same form.
	WinDenyPerms any `arg:"win_deny_perms"`
	// WinInheritance, when False, stops inheriting from the folder above; what was inherited stays, unless
	// win_perms_reset is set. It defaults to True where permissions are given, and is otherwise left alone.
	WinInheritance *bool `arg:"win_inheritance"`
	// WinPermsReset removes the permissions that are neither listed nor inherited.
	WinPermsReset bool `arg:"win_perms_reset"`
}

// access is the owner and permissions that something on Windows should have.
type access struct{ winperms.Wish }

// resolveFor is Ownership.resolve for a state that also takes the arguments for Windows.
func (a Access) resolveFor(ctx context.Context, job *engine.Job, o Ownership, mode *host.Mode) (perms, error) {
	if !host.Windows {
		return o.resolve(ctx, job, mode)
	}
	if value.Truth(o.Group) {
		job.Log.WarnContext(ctx, "group is ignored on Windows; use win_perms")
	}
	if a.WinOwner == "" && value.Truth(o.User) {
		a.WinOwner = word(value.Str(o.User))
	}
	p := perms{Ownership: o}
	request := winperms.Request{Owner: string(a.WinOwner), Grants: a.WinPerms, Denials: a.WinDenyPerms, Inherit: a.WinInheritance, Reset: a.WinPermsReset}
	wish, err := request.Resolve(ctx, job.Host, winperms.Files())
	if wish != nil {
		p.access, p.missing = &access{*wish}, wish.Missing
	}
	return p, err
}

// change returns how to amend a file or a folder. It records in changes, unless that is nil, what it had to do.
func (a *access) change(folder bool, changes *value.Dict) acl.Change {
	if a == nil {
		return nil
	}
	return func(has acl.Descriptor) acl.Descriptor {
		want, made := a.Amend(has, folder, host.AccountName)
		if changes != nil {
			changes.Update(made)
		}
		return want
	}
}

// lacking returns the changes that a path needs.
func (a *access) lacking(path string, follow bool) (*value.Dict, error) {
	changes := value.NewDict()
	if a == nil {
		return changes, nil
	}
	has, err := host.AccessOf(path, follow)
	if err == nil {
		a.change(isDir(path), changes)(has)
	}
	return changes, err
}

// ownerOnly leaves out the permissions.
func (a *access) ownerOnly() *access {
	if a == nil || a.Owner.Name == "" {
		return nil
	}
	return &access{winperms.Wish{Owner: a.Owner}}
}

// keeping returns the access of a copy that is to have a file's owner, and the permissions that were set on the file itself.
func keeping(path string) (acl.Change, error) {
	original, err := host.AccessOf(path, true)
	return func(d acl.Descriptor) acl.Descriptor {
		if original.Owner == host.OwnSID() || host.CanGiveAway() {
			d.Owner = original.Owner
		}
		if d.Protected = original.Protected; d.Protected {
			d.Entries = original.Entries
			return d
		}
		own := slices.DeleteFunc(slices.Clone(original.Entries), func(e acl.Entry) bool { return e.Flags&acl.Inherited != 0 })
		return d.Without(func(acl.Entry) bool { return true }).With(own...)
	}, err
}

// refuseModes fails on Windows if any of the modes is given.
func refuseModes(keep bool, modes ...*host.Mode) error {
	if host.Windows && (keep || cmp.Or(modes...) != nil) {
		return errors.New("files have no mode on Windows; use win_perms")
	}
	return nil
}
