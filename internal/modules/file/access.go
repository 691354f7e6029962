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
type access struct {
	owner   account // with no name, to leave the owner alone
	rules   []rule
	inherit *bool
	reset   bool
}

// account has no SID if it does not exist yet.
type account struct {
	name string
	sid  acl.SID
}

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
	var failure error
	wanted, err := a.parse(func(name string) account {
		user, err := job.Host.User(ctx, name)
		if errors.Is(err, host.ErrNoAccount) {
			p.missing = cmp.Or(p.missing, err)
		} else {
			failure = cmp.Or(failure, err)
		}
		return account{cmp.Or(user.Name, name), user.SID}
	})
	p.access = wanted
	return p, cmp.Or(err, failure)
}

// parse returns nil if nothing is asked for.
func (a Access) parse(lookUp func(name string) account) (*access, error) {
	denials, denyErr := parseRules(a.WinDenyPerms, acl.Deny, lookUp)
	grants, grantErr := parseRules(a.WinPerms, acl.Grant, lookUp)
	if err := cmp.Or(denyErr, grantErr); err != nil {
		return nil, err
	}
	wanted := &access{rules: append(denials, grants...), inherit: a.WinInheritance, reset: a.WinPermsReset}
	if len(wanted.rules) > 0 || wanted.reset {
		wanted.inherit = cmp.Or(wanted.inherit, new(true))
	}
	switch {
	case wanted.reset && !*wanted.inherit && len(grants) == 0:
		return nil, errors.New("win_perms_reset without inheritance would leave nobody any permission; add win_perms")
	case a.WinOwner != "":
		wanted.owner = lookUp(string(a.WinOwner))
	case wanted.inherit == nil:
		return nil, nil
	}
	return wanted, nil
}

// amend returns what a descriptor should become, and the changes in Salt's terms.
func (a *access) amend(d acl.Descriptor, folder bool, nameOf func(acl.SID) string) (acl.Descriptor, *value.Dict) {
	changes := value.NewDict()
	if a.owner.name != "" && a.owner.sid != d.Owner {
		d.Owner = a.owner.sid
		changes.Set("owner", a.owner.name)
	}
	if a.inherit != nil && *a.inherit == d.Protected {
		if d.Protected = false; !*a.inherit {
			d = d.Protect()
		}
		changes.Set("inheritance", *a.inherit)
	}
	unlisted := func(e acl.Entry) bool {
		return a.reset && e.Explicit() && !slices.ContainsFunc(a.rules, func(r rule) bool { return r.governs(e) })
	}
	for _, e := range d.Entries {
		if unlisted(e) {
			section(section(changes, "remove_perms"), nameOf(e.SID)).Set(kindName(e.Kind), describeEntry(e))
		}
	}
	d = d.Without(unlisted)
	for _, r := range a.rules {
		if !r.heldBy(d, folder) {
			d = d.Without(r.governs).With(r.entry(folder))
			section(changes, kindName(r.kind)+"_perms").Set(r.key, r.report)
		}
	}
	return d, changes
}

func section(in *value.Dict, key string) *value.Dict {
	if !in.Has(key) {
		in.Set(key, value.NewDict())
	}
	return in.Dict(key)
}

// change returns how to amend a file or a folder. It records in changes, unless that is nil, what it had to do.
func (a *access) change(folder bool, changes *value.Dict) acl.Change {
	if a == nil {
		return nil
	}
	return func(has acl.Descriptor) acl.Descriptor {
		want, made := a.amend(has, folder, host.AccountName)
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
	if a == nil || a.owner.name == "" {
		return nil
	}
	return &access{owner: a.owner}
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
