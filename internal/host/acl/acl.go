// Package acl describes who owns a file on Windows and who may use it. It makes no system call.
package acl

import (
	"cmp"
	"slices"
)

// SID names an account, as text such as S-1-5-18.
type SID string

// These accounts have the same SID on every machine, whatever its language calls them.
const (
	Everyone         SID = "S-1-1-0"
	System           SID = "S-1-5-18"
	Administrators   SID = "S-1-5-32-544"
	TrustedInstaller SID = "S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464"
)

// Rights is an access mask.
type Rights uint32

// FullControl is every right to a file.
const FullControl Rights = 0x1f01ff

// Flags says what an entry applies to, and where it came from.
type Flags uint8

// The flags of an entry.
const (
	ToFiles   Flags = 0x01 // the files within a folder inherit it
	ToFolders Flags = 0x02 // the folders within do
	OnlyBelow Flags = 0x08 // it does not apply to the folder itself
	Inherited Flags = 0x10
)

// Kind is the type of an entry. Windows has others, such as the conditional ones.
type Kind uint8

// The plain kinds of entry.
const (
	Grant Kind = 0
	Deny  Kind = 1
)

// Entry grants or denies rights to an account.
type Entry struct {
	Kind   Kind
	Flags  Flags
	Rights Rights
	SID    SID
	opaque string // the body of an entry of another kind, which is only carried along
}

// Explicit reports whether this is a plain entry that was set on the file itself.
func (e Entry) Explicit() bool { return e.Flags&Inherited == 0 && e.Kind <= Deny }

// Descriptor is a file's owner and its discretionary access control list.
type Descriptor struct {
	Owner, Group SID
	// Protected keeps the entries of the folder above from being inherited.
	Protected bool
	Entries   []Entry
}

// Change returns what a descriptor should become.
type Change func(Descriptor) Descriptor

// SameList reports whether two descriptors differ in no more than their owner and group.
func (d Descriptor) SameList(other Descriptor) bool {
	return d.Protected == other.Protected && slices.Equal(d.Entries, other.Entries)
}

// Protect stops inheritance. The entries that were inherited stay, as the file's own.
func (d Descriptor) Protect() Descriptor {
	d.Protected, d.Entries = true, slices.Clone(d.Entries)
	for i := range d.Entries {
		d.Entries[i].Flags &^= Inherited
	}
	return d.With()
}

// Without drops the explicit entries that match.
func (d Descriptor) Without(matches func(Entry) bool) Descriptor {
	d.Entries = slices.DeleteFunc(slices.Clone(d.Entries), func(e Entry) bool { return e.Explicit() && matches(e) })
	return d
}

// With adds entries. Windows stops at the first that decides, so denials go first, and what is inherited last.
func (d Descriptor) With(entries ...Entry) Descriptor {
	const conditionalDeny Kind = 10
	rank := func(e Entry) int {
		switch {
		case e.Flags&Inherited != 0:
			return 2
		case e.Kind == Deny || e.Kind == conditionalDeny:
			return 0
		}
		return 1
	}
	d.Entries = slices.Concat(d.Entries, entries)
	slices.SortStableFunc(d.Entries, func(a, b Entry) int { return cmp.Compare(rank(a), rank(b)) })
	return d
}

// Private shuts out all but the system, the administrators and some users. The flags are for a folder.
func Private(flags Flags, users ...SID) Change {
	return func(d Descriptor) Descriptor {
		d.Protected, d.Entries = true, nil
		for _, sid := range append([]SID{System, Administrators}, users...) {
			if entry := (Entry{Kind: Grant, Flags: flags, Rights: FullControl, SID: sid}); !slices.Contains(d.Entries, entry) {
				d.Entries = append(d.Entries, entry)
			}
		}
		return d
	}
}

// Privileged reports whether an account is the system, its installer or the group of administrators.
func (s SID) Privileged() bool { return s == System || s == Administrators || s == TrustedInstaller }

// Strangers returns who can change a file, other than the privileged accounts and a user.
func (d Descriptor) Strangers(user SID) []SID {
	// Writing data, attributes, the list or the owner; appending; deleting; and the generic forms of those.
	const changing Rights = 0x2 | 0x4 | 0x10 | 0x100 | 0x10000 | 0x40000 | 0x80000 | 0x10000000 | 0x40000000
	able := []SID{d.Owner}
	for _, e := range d.Entries {
		if e.Kind == Grant && e.Flags&OnlyBelow == 0 && e.Rights&changing != 0 && !slices.Contains(able, e.SID) {
			able = append(able, e.SID)
		}
	}
	return slices.DeleteFunc(able, func(s SID) bool { return s == user || s.Privileged() })
}
