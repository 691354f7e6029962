package files

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyExactSpellingsPass(t *testing.T) {
	dir := t.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, "Secrets", "cafe\u0301"), 0o700); err != nil {
		t.Fatal(err)
	}
	var known spellings
	for name, want := range map[string]bool{
		".": true, "Secrets": true, "Secrets/caf\u00e9": true, "Secrets/cafe\u0301": true,
		"secrets": false, "Secrets.": false, "Secrets ": false, "SECRET~1": false, "Secretſ": false, "Sec\u200crets": false, "Secrets/CAFÉ": false,
	} {
		if got := known.exact(dir, name); got != want {
			t.Errorf("%q passes: %t, want %t", name, got, want)
		}
	}
}

func TestModeByContent(t *testing.T) {
	for content, want := range map[string]fs.FileMode{"": 0o644, "#": 0o644, "MZ: text": 0o644, "#!": 0o755, "#!/bin/sh\n": 0o755, "\x7fELF\x02": 0o755} {
		if got := modeByContent(strings.NewReader(content)); got != want {
			t.Errorf("%q has the mode %o, want %o", content, got, want)
		}
	}
}
