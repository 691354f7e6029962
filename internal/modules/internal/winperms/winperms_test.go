package winperms

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/host/acl"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

// In these tests an account's SID is its name in capitals.
func accessFrom(t *testing.T, args string) (*Wish, error) {
	t.Helper()
	loaded, err := yaml.Load("{" + args + "}")
	if err != nil {
		t.Fatal(err)
	}
	given := loaded.(*value.Dict)
	request := Request{Owner: given.Text("win_owner"), Grants: given.Get("win_perms"), Denials: given.Get("win_deny_perms"), Reset: given.Has("win_perms_reset")}
	if inherit, ok := given.Get("win_inheritance").(bool); ok {
		request.Inherit = &inherit
	}
	return request.Parse(Files(), func(name string) Account { return Account{name, acl.SID(strings.ToUpper(name))} })
}

const wholeTree = acl.ToFiles | acl.ToFolders

func sidAsName(sid acl.SID) string { return string(sid) }

func TestAmendingAFolder(t *testing.T) {
	const read, modify = 0x120089, 0x1301bf
	grant := func(sid acl.SID, rights acl.Rights, flags acl.Flags) acl.Entry {
		return acl.Entry{SID: sid, Rights: rights, Flags: flags}
	}
	ann, users := grant("ANN", read, wholeTree), grant("USERS", read, wholeTree|acl.Inherited)
	has := acl.Descriptor{Owner: "ANN", Entries: []acl.Entry{ann, users}}
	for args, want := range map[string]struct {
		changes string
		entries []acl.Entry
	}{
		"win_owner: ann, win_perms: {ann: {perms: read}}": {"{}", has.Entries},
		"win_owner: bob":                    {"{'owner': 'bob'}", has.Entries},
		"win_perms: {ann: {perms: modify}}": {"{'grant_perms': {'ann': {'permissions': 'modify'}}}", []acl.Entry{grant("ANN", modify, wholeTree), users}},
		"win_perms: {users: {perms: read}}": {"{'grant_perms': {'users': {'permissions': 'read'}}}", []acl.Entry{ann, grant("USERS", read, wholeTree), users}},
		"win_perms: {ann: {perms: read, applies_to: files_only}}": {
			"{'grant_perms': {'ann': {'permissions': 'read', 'applies_to': 'files_only'}}}", []acl.Entry{grant("ANN", read, 0x9), users},
		},
		"win_deny_perms: {bob: {perms: [delete, write_data]}}": {
			"{'deny_perms': {'bob': {'permissions': ['delete', 'write_data']}}}",
			[]acl.Entry{{Kind: acl.Deny, SID: "BOB", Rights: 0x10002, Flags: wholeTree}, ann, users},
		},
		"win_inheritance: False": {"{'inheritance': False}", []acl.Entry{ann, grant("USERS", read, wholeTree)}},
		"win_inheritance: False, win_perms_reset: True, win_perms: {ann: {perms: read}}": {
			"{'inheritance': False, 'remove_perms': {'USERS': {'grant': {'applies to': 'This folder, subfolders and files', 'permissions': 'Read'}}}}",
			[]acl.Entry{ann},
		},
	} {
		wanted, err := accessFrom(t, args)
		if err != nil {
			t.Fatal(err)
		}
		if got, changes := wanted.Amend(has, true, sidAsName); value.Repr(changes) != want.changes || !slices.Equal(got.Entries, want.entries) {
			t.Errorf("%s gave %s and %+v", args, value.Repr(changes), got.Entries)
		}
	}
}

func TestUnnamedInheritanceIsLeftAlone(t *testing.T) {
	for args, protected := range map[string]bool{"win_owner: ann": true, "win_perms: {ann: {perms: read}}": false} {
		wanted, _ := accessFrom(t, args)
		if got, _ := wanted.Amend(acl.Descriptor{Protected: true}, false, sidAsName); got.Protected != protected {
			t.Errorf("with %s, Protected is %t", args, got.Protected)
		}
	}
}

func TestAmendingSettlesAndReportsTruly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	for range 2000 {
		has := acl.Descriptor{Owner: acl.SID(pick("ANN", "BOB")), Protected: random.IntN(2) == 0}
		for range random.IntN(6) {
			has = has.With(acl.Entry{
				Kind: acl.Kind(random.IntN(2)), SID: acl.SID(pick("ANN", "BOB", "EVE")), Rights: []acl.Rights{acl.FullControl, 0x1301bf}[random.IntN(2)],
				Flags: []acl.Flags{0, wholeTree, acl.OnlyBelow | acl.ToFolders}[random.IntN(3)] | acl.Inherited*acl.Flags(random.IntN(2)),
			})
		}
		args := "win_perms: {ann: {perms: modify" + pick("", ", applies_to: subfolders_only") + "}}" + pick("", ", win_owner: bob") +
			pick("", ", win_deny_perms: {bob: {perms: modify}}") + pick("", ", win_inheritance: False") + pick("", ", win_perms_reset: True")
		wanted, _ := accessFrom(t, args)
		folder := random.IntN(2) == 0
		once, changes := wanted.Amend(has, folder, sidAsName)
		if same := once.SameList(has) && once.Owner == has.Owner; same != (changes.Len() == 0) {
			t.Fatalf("%s made %+v of %+v, and reported %s", args, once, has, value.Repr(changes))
		}
		if twice, changes := wanted.Amend(once, folder, sidAsName); changes.Len() > 0 || !twice.SameList(once.With()) {
			t.Fatalf("%s on %+v did not settle: %s", args, has, value.Repr(changes))
		}
	}
}

func TestFaultyPermissions(t *testing.T) {
	for args, reason := range map[string]string{
		"win_perms: [ann]":                                    "must be a mapping",
		"win_perms: {ann: read}":                              "a mapping with perms",
		"win_perms: {ann: {perms: read, applies_to: all}}":    "'all' is none of this_folder_only",
		"win_perms: {ann: {perms: read}, Ann: {perms: read}}": "the same account",
		"win_perms_reset: True, win_inheritance: False":       "nobody any permission",
	} {
		if _, err := accessFrom(t, args); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s gave %v", args, err)
		}
	}
}
