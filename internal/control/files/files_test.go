package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/wire"
)

// layOut writes files, each holding its own name, and links written as "NAME -> TARGET".
func layOut(t *testing.T, names ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, entry := range names {
		name, target, isLink := strings.Cut(entry, " -> ")
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if isLink {
			err = errors.Join(err, os.Symlink(target, path))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte(name), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestPrivateFilesAreNeitherServedNorListed(t *testing.T) {
	private := []string{
		".git/config", "web/.GIT/HEAD", "_roster/hosts.py", "pillar/secret.sls", "keys/id", "master",
		"infra/terraform.tfstate", "infra/terraform.tfstate.backup", "infra/prod.tfvars",
	}
	names := []string{
		"outside", "formula/init.sls", "root/web/init.sls",
		"root/linked -> ../formula", "root/web/loop -> ..", "root/sneaky -> pillar", "root/history -> .git", "root/inventory -> _roster",
	}
	for _, name := range private {
		names = append(names, "root/"+name)
	}
	dir := layOut(t, names...)
	root := filepath.Join(dir, "root")
	files := New(config.Roots{{Env: "base", Dir: root}}, dir, root+"/pillar", root+"/keys/id", root+"/master")

	for _, name := range append(private, "../outside", "web/../../outside", dir+"/outside", "web/../pillar/secret.sls",
		"sneaky/secret.sls", "history/config", "inventory/hosts.py", "web/loop/master", "web", "", "a\x00b") {
		if data, err := files.Read(t.Context(), "base", name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%q gave %q, %v", name, data, err)
		}
	}
	listing, err := files.List(t.Context(), "base", "")
	if want := []string{"web/init.sls"}; err != nil || !slices.Equal(listing.Files, want) {
		t.Errorf("with the folder above private: listed %q, %v; want %q", listing.Files, err, want)
	}
	listing, err = New(config.Roots{{Env: "base", Dir: root}}).List(t.Context(), "base", "linked")
	if want := []string{"linked/init.sls"}; err != nil || !slices.Equal(listing.Files, want) {
		t.Errorf("through the operator's link: listed %q, %v; want %q", listing.Files, err, want)
	}
}

func TestRootsAndEnvironments(t *testing.T) {
	dir := layOut(t, "one/a", "two/a", "two/b", "envs/qa/a", "a")
	files := New(config.Roots{{Env: "base", Dir: dir + "/one"}, {Env: "base", Dir: dir + "/two"}, {Env: anyEnv, Dir: dir + "/envs/__env__"}})
	for _, c := range [][3]string{{"base", "a", "one/a"}, {"base", "./b", "two/b"}, {"qa", "a", "envs/qa/a"}, {"..", "a", ""}, {".", "qa/a", ""}} {
		if got, _ := files.Read(t.Context(), c[0], c[1]); string(got) != c[2] {
			t.Errorf("%s in %s: got %q, want %q", c[1], c[0], got, c[2])
		}
	}
}

func TestHistoryPrefetchesWhatWasUsed(t *testing.T) {
	dir := layOut(t, "root/a.sls", "root/big")
	LoadHistory(dir, "h1", "state.apply").Replace([]wire.FileQuery{
		{Env: "base", Path: "gone.sls", Want: wire.WantContent}, {Env: "base", Path: "big"}, {Env: "base", Path: "a.sls", Want: wire.WantContent},
	})
	if other := LoadHistory(dir, "h2", "state.apply"); other.Queries != nil {
		t.Errorf("another host's history: %v", other.Queries)
	}
	got := New(config.Roots{{Env: "base", Dir: dir + "/root"}}).Prefetch(t.Context(), LoadHistory(dir, "h1", "state.apply").Queries).Files
	if len(got) != 3 || string(got[0].Content) != "root/a.sls" || got[1].Content != nil || got[1].Info.SHA256 == "" || !got[2].Missing {
		t.Errorf("got %+v", got)
	}
}
