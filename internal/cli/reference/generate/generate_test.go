package main

import (
	"os"
	"path/filepath"
	"testing"
)

const checkout = "../../../.."

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files, err := generate(checkout)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		if got, _ := os.ReadFile(filepath.Join(checkout, name)); string(got) != want {
			t.Errorf("%s is stale: run `make docs`", name)
		}
	}
	pages, err := os.ReadDir(filepath.Join(checkout, pagesDir))
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range pages {
		if _, wanted := files[pagesDir+"/"+page.Name()]; !wanted {
			t.Errorf("%s describes no module: run `make docs`", page.Name())
		}
	}
}

func TestEveryEntryIsDescribed(t *testing.T) {
	modules, err := describeAll(checkout)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range modules.Entries() {
		if entry.Text == "" {
			t.Errorf("the %s %s needs a Go comment", entry.Kind, entry.Name)
		}
	}
}

func TestProse(t *testing.T) {
	for _, c := range []struct{ name, comment, want string }{
		{"Managed", "Managed makes a file.\nIt is\natomic.\n", "Makes a file. It is atomic."},
		{"Name", "Name is the file's path.", "The file's path."},
		{"Replace", "Replace, when False, keeps it.", "When False, keeps it."},
		{"Force", "Force the removal.", "Force the removal."},
		{"Extra", "Extra arguments are variables.", "Extra arguments are variables."},
		{"preview", "preview is state.apply with test=True.", "state.apply with test=True."},
		{"run", "run runs this:\n\n\ta\n\tb\n\nThen ends.", "Runs this:\n\n    a\n    b\n\nThen ends."},
	} {
		if got := prose(c.comment, c.name); got != c.want {
			t.Errorf("%q became %q, want %q", c.comment, got, c.want)
		}
	}
}
