package grains

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

func collectWith(t *testing.T, files map[string]string, given *value.Dict) (*value.Dict, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "minion.d"), 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Collect(t.Context(), host.Runner{}, value.NewDict("id", "web1", "config_dir", dir, "grains", given))
}

func TestLaterSourcesWin(t *testing.T) {
	grains, err := collectWith(t, map[string]string{
		"grains":          "\ufeffos: Mine\r\nfile: file\r\nminion: file\r\nid: forged\r\n",
		"minion":          "grains: {replaced: 1}\n",
		"minion.d/a.conf": "grains: {minion: a, roster: a}\n",
		"minion.d/b.conf": "master: salt\ngrains: {second: b}\n",
		"minion.d/c.off":  "grains: {second: c}\n",
	}, value.NewDict("roster", "roster"))
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"os": "Mine", "file": "file", "minion": "a", "second": "b", "roster": "roster", "id": "web1", "replaced": ""}
	for name, text := range want {
		if got := grains.Text(name); got != text {
			t.Errorf("%s is %q, want %q", name, got, text)
		}
	}
	if !grains.IsLazy("fqdn") {
		t.Error("fqdn was looked up before anything read it")
	}
}

func TestMalformedFilesAreNamed(t *testing.T) {
	for _, bad := range [][2]string{{"grains", "a: [1\n"}, {"grains", "- web\n"}, {"minion.d/x.conf", "grains: [web]\n"}} {
		grains, err := collectWith(t, map[string]string{bad[0]: bad[1]}, nil)
		if err == nil || !strings.Contains(err.Error(), filepath.FromSlash(bad[0])) || !grains.Has("kernel") {
			t.Errorf("%q: got %v", bad, err)
		}
	}
}

func TestResolverInfo(t *testing.T) {
	got := value.Repr(resolverInfo("# note\nnameserver 10.0.0.2 ; ours\nnameserver fd00::2\nnameserver junk\nsearch a.test b.test\noptions edns0\n"))
	want := "{'nameservers': ['10.0.0.2', 'fd00::2'], 'ip4_nameservers': ['10.0.0.2'], 'ip6_nameservers': ['fd00::2'], " +
		"'sortlist': [], 'domain': '', 'search': ['a.test', 'b.test'], 'options': ['edns0']}"
	if got != want {
		t.Errorf("got %s", got)
	}
}

func BenchmarkCollect(b *testing.B) {
	opts, runner := value.NewDict("id", "web1", "config_dir", b.TempDir()), host.Runner{Env: host.NewEnviron()}
	for b.Loop() {
		if _, err := Collect(b.Context(), runner, opts); err != nil {
			b.Fatal(err)
		}
	}
}
