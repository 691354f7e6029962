package cron

import (
	"slices"
	"strconv"
	"testing"
)

func TestHandWrittenLinesSurviveAnEdit(t *testing.T) {
	before := "\n" + managedMark + "\n# why\nNAME = spaced\n0\t1 * * *\tA=b  run\n@daily echo  'a  b'\n# the end\n"
	want := "\n" + managedMark + "\nA=\"\"\n# why\nNAME = spaced\n0 1 * * * A=b  run\n@daily echo  'a  b'\n# the end\n"
	change, err := setVariable("A", "")
	if err != nil {
		t.Fatal(err)
	}
	table := parseTable(before)
	if change(&table); table.String() != want {
		t.Errorf("got:\n%s", table)
	}
	if table = parseTable(want); change(&table) != present {
		t.Error("the variable was set again")
	}
}

func TestJobsSettle(t *testing.T) {
	for _, want := range []job{
		{schedule: []string{"random", "5:9", "random", "*", "Mon"}, command: "a"},
		{schedule: []string{"@daily"}, command: " a  b ", identifier: "x y", comment: new("# one \n\n two\n"), disabled: true},
	} {
		change, err := setJob(want)
		if err != nil {
			t.Fatal(err)
		}
		var written table
		change(&written)
		if read := parseTable(written.String()); change(&read) != present {
			t.Errorf("%q became %q", written, read)
		}
	}
}

func TestRangeStaysInBounds(t *testing.T) {
	for range 100 {
		if minute, _ := strconv.Atoi(resolve([]string{"9:11", "*", "*", "*", "*"}, slices.Repeat([]string{"30"}, 5))[0]); minute < 9 || minute > 11 {
			t.Fatalf("picked %d", minute)
		}
	}
}

func TestTextCannotAddALine(t *testing.T) {
	for _, want := range []job{
		{schedule: []string{"@daily"}, command: "a\n@reboot b"},
		{schedule: []string{"@daily"}, command: "a", identifier: "x\n@reboot b"},
		{schedule: []string{"@daily b"}, command: "a"},
		{schedule: []string{"daily"}, command: "a"},
	} {
		if _, err := setJob(want); err == nil {
			t.Errorf("accepted %q", want)
		}
	}
	if _, err := setVariable("A", "x\n@reboot b"); err == nil {
		t.Error("accepted a value of two lines")
	}
}
