package file

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/host/acl"
	"github.com/pinch/pinch/internal/lang/value"
)

// term is Salt's word for some rights or flags, and what Windows' own dialog calls them.
type term[T any] struct {
	word  string
	bits  T
	label string
}

var basicRights = []term[acl.Rights]{
	{"full_control", acl.FullControl, "Full control"}, {"modify", 0x1301bf, "Modify"},
	{"read_execute", 0x1200a9, "Read & execute"}, {"read", 0x120089, "Read"}, {"write", 0x100116, "Write"},
}

// Those without a label are other words for the one before.
var singleRights = []term[acl.Rights]{
	{"read_data", 0x1, "List folder / read data"}, {"list_folder", 0x1, ""},
	{"write_data", 0x2, "Create files / write data"}, {"create_files", 0x2, ""},
	{"append_data", 0x4, "Create folders / append data"}, {"create_folders", 0x4, ""},
	{"read_ea", 0x8, "Read extended attributes"}, {"write_ea", 0x10, "Write extended attributes"},
	{"execute_file", 0x20, "Traverse folder / execute file"}, {"traverse_folder", 0x20, ""},
	{"delete_subfolders_files", 0x40, "Delete subfolders and files"},
	{"read_attributes", 0x80, "Read attributes"}, {"write_attributes", 0x100, "Write attributes"},
	{"delete", 0x10000, "Delete"}, {"read_permissions", 0x20000, "Read permissions"},
	{"change_permissions", 0x40000, "Change permissions"}, {"take_ownership", 0x80000, "Take ownership"},
}

const wholeTree = acl.ToFiles | acl.ToFolders

var reaches = []term[acl.Flags]{
	{"this_folder_only", 0, "This folder only"},
	{"this_folder_files", acl.ToFiles, "This folder and files"},
	{"this_folder_subfolders", acl.ToFolders, "This folder and subfolders"},
	{"this_folder_subfolders_files", wholeTree, "This folder, subfolders and files"},
	{"files_only", acl.OnlyBelow | acl.ToFiles, "Files only"},
	{"subfolders_only", acl.OnlyBelow | acl.ToFolders, "Subfolders only"},
	{"subfolders_files", acl.OnlyBelow | wholeTree, "Subfolders and files only"},
}

func bitsOf[T any](terms []term[T], word string) (bits T, err error) {
	var known []string
	for _, t := range terms {
		if strings.EqualFold(t.word, word) {
			return t.bits, nil
		}
		known = append(known, t.word)
	}
	return bits, fmt.Errorf("'%s' is none of %s", word, strings.Join(known, ", "))
}

func labelOf[T comparable](terms []term[T], bits T) string {
	if i := slices.IndexFunc(terms, func(t term[T]) bool { return t.bits == bits }); i >= 0 {
		return terms[i].label
	}
	return ""
}

// rule is what one account is granted, or denied.
type rule struct {
	key    string // the account, as it was written
	sid    acl.SID
	kind   acl.Kind
	rights acl.Rights
	reach  *acl.Flags // nil if any will do
	report *value.Dict
}

func kindName(kind acl.Kind) string {
	if kind == acl.Deny {
		return "deny"
	}
	return "grant"
}

func parseRules(given any, kind acl.Kind, lookUp func(name string) account) ([]rule, error) {
	byAccount, ok := given.(*value.Dict)
	if !ok && value.Truth(given) {
		return nil, fmt.Errorf("the permissions to %s must be a mapping, such as `Users: {perms: read}`", kindName(kind))
	}
	var rules []rule
	for name, settings := range byAccount.All() {
		r := rule{key: value.Str(name), kind: kind}
		if err := r.read(settings); err != nil {
			return nil, fmt.Errorf("the permissions to %s %s: %w", kindName(kind), r.key, err)
		}
		r.sid = lookUp(r.key).sid
		if i := slices.IndexFunc(rules, func(other rule) bool { return other.sid == r.sid }); i >= 0 && r.sid != "" {
			return nil, fmt.Errorf("%s and %s are the same account; list it once", rules[i].key, r.key)
		}
		rules = append(rules, r)
	}
	return rules, nil
}

func (r *rule) read(given any) error {
	settings, _ := given.(*value.Dict)
	if !value.Truth(settings.Get("perms")) {
		return fmt.Errorf("they must be a mapping with perms, such as `%s: {perms: read}`", r.key)
	}
	r.report = value.NewDict("permissions", settings.Get("perms"))
	for _, word := range textList(settings.Get("perms")) {
		rights, err := bitsOf(slices.Concat(basicRights, singleRights), word)
		if err != nil {
			return err
		}
		r.rights |= rights
	}
	if settings.Get("applies_to") == nil {
		return nil
	}
	r.report.Set("applies_to", settings.Get("applies_to"))
	reach, err := bitsOf(reaches, settings.Text("applies_to"))
	r.reach = &reach
	return err
}

func (r rule) governs(e acl.Entry) bool { return e.Explicit() && e.Kind == r.kind && e.SID == r.sid }

func (r rule) entry(folder bool) acl.Entry {
	e := acl.Entry{Kind: r.kind, Rights: r.rights, SID: r.sid}
	if folder {
		if e.Flags = wholeTree; r.reach != nil {
			e.Flags = *r.reach
		}
	}
	return e
}

// heldBy reports whether the account has entries of its own, and all of them say just this.
func (r rule) heldBy(d acl.Descriptor, folder bool) bool {
	return slices.ContainsFunc(d.Entries, r.governs) && !slices.ContainsFunc(d.Entries, func(e acl.Entry) bool {
		return r.governs(e) && (e.Rights != r.rights || folder && r.reach != nil && e.Flags != *r.reach)
	})
}

func describeEntry(e acl.Entry) *value.Dict {
	described := value.NewDict("applies to", labelOf(reaches, e.Flags), "permissions", labelOf(basicRights, e.Rights))
	if described.Text("permissions") == "" {
		var labels []string
		for _, t := range singleRights {
			if e.Rights&t.bits != 0 && t.label != "" {
				labels = append(labels, t.label)
			}
		}
		slices.Sort(labels)
		described.Set("permissions", labels)
	}
	return described
}
