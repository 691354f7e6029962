package aliases

import (
	"slices"
	"testing"
)

func TestContinuationLinesBelongToTheirAlias(t *testing.T) {
	want := []entry{{"team: ann,\n\tbob", "team", "ann, bob", ""}, {text: "  # note"}, {text: ""}, {`log: "|tee a:b" # why`, "log", `"|tee a:b"`, " # why"}}
	if got := parse("team: ann,\r\n\tbob\r\n  # note\n\nlog :\t\"|tee a:b\" # why"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTextCannotAddALine(t *testing.T) {
	for _, alias := range [][2]string{{"a", "b\nroot: c"}, {"a:b", "c"}, {"a", ""}, {"#a", "b"}} {
		if check(alias[0], alias[1]) == nil {
			t.Errorf("accepted %q", alias)
		}
	}
}
