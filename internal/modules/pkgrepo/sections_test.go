package pkgrepo

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
)

func TestRepoFiles(t *testing.T) {
	const other = "# Vendor's file\r\n[other]\r\nbaseurl = file:///other\r\n\r\n"
	for name, c := range map[string]struct {
		before, after string
		settings      Settings
	}{
		"a new file has Salt's layout": {
			settings: Settings{HumanName: "Title", Enabled: new(true), Comments: []string{"#note"}, Extra: value.NewDict("baseurl", "file:///r", "gpgcheck", false)},
			after:    "[r]\nbaseurl=file:///r\ngpgcheck=0\nname=Title\nenabled=1\n# note\n\n",
		},
		"other spellings are left": {
			before:   "\ufeff[r]\r\nBaseURL = file:///r\r\ngpgcheck=Yes\r\ngpgkey=a\r\n\tb\r\n",
			after:    "\ufeff[r]\r\nBaseURL = file:///r\r\ngpgcheck=Yes\r\ngpgkey=a\r\n\tb\r\n",
			settings: Settings{Enabled: new(true), Extra: value.NewDict("baseurl", "file:///r", "gpgcheck", true, "gpgkey", []string{"a", "b"})},
		},
		"only what differs is edited": {
			before:   "[r]\nmirrorlist=file:///m\nexclude=x\npriority=5\n\n" + other,
			after:    "[r]\npriority=1\nbaseurl=file:///r\nenabled=0\n\n" + other,
			settings: Settings{Disabled: new(true), Extra: value.NewDict("baseurl", "file:///r", "exclude", "", "priority", 1)},
		},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "r.repo")
			repos, err := yumRepos([]string{filepath.Dir(path)})
			if err != nil || write(path, c.before) != nil {
				t.Fatal("could not set up", err)
			}
			for _, changing := range []bool{c.before != c.after, false} {
				edit, err := repos.set("r", c.settings)
				if err != nil || (edit.apply != nil) != changing {
					t.Fatalf("want a change: %v; got %v, %v", changing, value.Repr(edit.changes("r")), err)
				}
				if changing {
					err = edit.apply(t.Context())
				}
				if got, _ := os.ReadFile(path); err != nil || string(got) != c.after {
					t.Fatalf("got %q, %v; want %q", got, err, c.after)
				}
			}
		})
	}
}

func TestRepoFilesRefuseSmuggledText(t *testing.T) {
	repos, err := yumRepos([]string{t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	for name, extra := range map[string]*value.Dict{
		"../r":    value.NewDict("baseurl", "file:///r"),
		"heading": value.NewDict("baseurl", "file:///r\n[other]"),
		"key":     value.NewDict("baseurl", "file:///r", "a\nb", "c"),
	} {
		if _, err := repos.set(name, Settings{Extra: extra}); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}
