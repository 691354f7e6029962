package winperms

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/host/acl"
)

// term is Salt's word for some rights or flags, and what Windows' own dialog calls them.
type term[T any] struct {
	word  string
	bits  T
	label string
}

// Terms are the words for the permissions of one kind of object.
type Terms struct {
	basic, single []term[acl.Rights] // those without a label are other words for the one before
	reaches       []term[acl.Flags]
	usualReach    acl.Flags
}

// Files returns the terms for files and folders.
func Files() Terms {
	const wholeTree = acl.ToFiles | acl.ToFolders
	return Terms{
		basic: []term[acl.Rights]{
			{"full_control", acl.FullControl, "Full control"}, {"modify", 0x1301bf, "Modify"},
			{"read_execute", 0x1200a9, "Read & execute"}, {"read", 0x120089, "Read"}, {"write", 0x100116, "Write"},
		},
		single: []term[acl.Rights]{
			{"read_data", 0x1, "List folder / read data"}, {"list_folder", 0x1, ""},
			{"write_data", 0x2, "Create files / write data"}, {"create_files", 0x2, ""},
			{"append_data", 0x4, "Create folders / append data"}, {"create_folders", 0x4, ""},
			{"read_ea", 0x8, "Read extended attributes"}, {"write_ea", 0x10, "Write extended attributes"},
			{"execute_file", 0x20, "Traverse folder / execute file"}, {"traverse_folder", 0x20, ""},
			{"delete_subfolders_files", 0x40, "Delete subfolders and files"},
			{"read_attributes", 0x80, "Read attributes"}, {"write_attributes", 0x100, "Write attributes"},
			{"delete", 0x10000, "Delete"}, {"read_permissions", 0x20000, "Read permissions"},
			{"change_permissions", 0x40000, "Change permissions"}, {"take_ownership", 0x80000, "Take ownership"},
		},
		reaches: []term[acl.Flags]{
			{"this_folder_only", 0, "This folder only"},
			{"this_folder_files", acl.ToFiles, "This folder and files"},
			{"this_folder_subfolders", acl.ToFolders, "This folder and subfolders"},
			{"this_folder_subfolders_files", wholeTree, "This folder, subfolders and files"},
			{"files_only", acl.OnlyBelow | acl.ToFiles, "Files only"},
			{"subfolders_only", acl.OnlyBelow | acl.ToFolders, "Subfolders only"},
			{"subfolders_files", acl.OnlyBelow | wholeTree, "Subfolders and files only"},
		},
		usualReach: wholeTree,
	}
}

// Keys returns the terms for the registry's keys, which count as folders.
func Keys() Terms {
	return Terms{
		basic: []term[acl.Rights]{{"full_control", 0xf003f, "Full Control"}, {"read", 0x20019, "Read"}, {"write", 0x20006, "Write"}},
		single: []term[acl.Rights]{
			{"query_value", 0x1, "Query Value"}, {"set_value", 0x2, "Set Value"}, {"create_subkey", 0x4, "Create Subkey"},
			{"enum_subkeys", 0x8, "Enumerate Subkeys"}, {"notify", 0x10, "Notify"}, {"create_link", 0x20, "Create Link"},
			{"delete", 0x10000, "Delete"}, {"read_control", 0x20000, "Read Control"},
			{"write_dac", 0x40000, "Write DAC"}, {"write_owner", 0x80000, "Write Owner"},
		},
		reaches: []term[acl.Flags]{
			{"this_key_only", 0, "This key only"},
			{"this_key_subkeys", acl.ToFolders, "This key and subkeys"},
			{"subkeys_only", acl.OnlyBelow | acl.ToFolders, "Subkeys only"},
		},
		usualReach: acl.ToFolders,
	}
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
