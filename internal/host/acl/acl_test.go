package acl

import (
	"encoding/hex"
	"slices"
	"testing"
)

// This is the list (A;CIOI;GRGX;;;BU)(A;CIOI;GA;;;BA)(A;CIOI;GA;;;SY)(A;CIOI;GA;;;CO).
const example = "0200600004000000" + "00031800000000a0" + "01020000000000052000000021020000" + "0003180000000010" + "01020000000000052000000020020000" +
	"0003140000000010" + "010100000000000512000000" + "0003140000000010" + "010100000000000300000000"

func TestListsAreReadAndWritten(t *testing.T) {
	raw, _ := hex.DecodeString(example)
	entries, err := ParseList(raw)
	if err != nil || len(entries) != 4 || entries[1] != (Entry{Flags: ToFiles | ToFolders, Rights: 0x10000000, SID: Administrators}) {
		t.Fatalf("got %+v, %v", entries, err)
	}
	if written, err := FormatList(entries); err != nil || hex.EncodeToString(written) != example {
		t.Errorf("wrote %x, %v", written, err)
	}
	for end := range len(raw) {
		if _, err := ParseList(raw[:end]); err == nil {
			t.Errorf("the first %d bytes were taken for a list", end)
		}
	}
	if _, err := FormatList([]Entry{{SID: "S-1-5-x"}}); err == nil {
		t.Error("a faulty SID was written")
	}
}

func TestOtherKindsOfEntrySurvive(t *testing.T) {
	conditional := Entry{Kind: 9, opaque: "12345678"}
	d := Descriptor{Entries: []Entry{conditional, {SID: Everyone}}}.Without(func(Entry) bool { return true }).With(Entry{Kind: Deny, SID: TrustedInstaller})
	raw, _ := FormatList(d.Entries)
	if got, err := ParseList(raw); err != nil || !slices.Equal(got, []Entry{{Kind: Deny, SID: TrustedInstaller}, conditional}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestPrivateLeavesNoStranger(t *testing.T) {
	const user, other = "S-1-5-21-1-1000", "S-1-5-21-1-1001"
	open := Descriptor{Owner: user, Entries: []Entry{{SID: Everyone, Rights: 0x120089}, {SID: other, Rights: 0x1301bf, Flags: Inherited}}}
	if got := open.Strangers(user); !slices.Equal(got, []SID{other}) {
		t.Errorf("the strangers are %v", got)
	}
	// This is what sshd wants of administrators_authorized_keys.
	want := Descriptor{Protected: true, Entries: []Entry{{SID: System, Rights: FullControl}, {SID: Administrators, Rights: FullControl}}}
	if got := Private(0, Administrators)(open); !got.SameList(want) || len(got.Strangers(user)) > 0 {
		t.Errorf("got %+v", got)
	}
}
