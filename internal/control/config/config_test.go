package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pinch/pinch/internal/lang/value"
)

func load(t *testing.T, request Request, files map[string]string) (*Config, error) {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	request.WorkDir = t.TempDir()
	if err := os.CopyFS(request.WorkDir, tree); err != nil {
		t.Fatal(err)
	}
	return Load(request)
}

func TestFlagsBeatSaltfileBeatsIncludesBeatMaster(t *testing.T) {
	c, err := load(t, Request{Overrides: value.NewDict("saltfile", "site/Saltfile", "a", "flag")}, map[string]string{
		"site/Saltfile":            "\ufeffsalt-ssh:\r\n  config_dir: etc\r\n  max_procs: 3\r\n  a: saltfile\r\n  b: saltfile\r\n",
		"site/etc/master":          "{a: master, b: master, c: master, d: master, pillar_roots: {base: [old]}}",
		"site/etc/master.d/1.conf": "c: include\nfile_roots: {base: [states]}\npillar_roots: {base: pillar}",
		"site/etc/master.d/2.conf": "file_roots: {base: ['formulas/*'], dev: [/dev-states]}\ninclude: master",
		"site/etc/minion":          "d: minion",
		"site/formulas/nginx/x":    "",
	})
	if err != nil {
		t.Fatal(err)
	}
	for option, want := range map[string]string{"a": "flag", "b": "saltfile", "c": "include", "d": "master", "ssh_max_procs": "3"} {
		if got := c.Options.Text(option); got != want {
			t.Errorf("%s = %q, want %q", option, got, want)
		}
	}
	want := Roots{{"base", c.BaseDir + "/states"}, {"base", c.BaseDir + "/formulas/nginx"}, {"dev", "/dev-states"}, {"base", c.BaseDir + "/pillar"}}
	if got := slices.Concat(c.FileRoots, c.PillarRoots); filepath.Base(c.BaseDir) != "site" || !slices.Equal(got, want) {
		t.Errorf("roots are %v, want %v", got, want)
	}
	if !strings.HasPrefix(c.CacheDir, os.Getenv("HOME")) && os.Getenv("XDG_CACHE_HOME") == "" {
		t.Errorf("the cache is at %s", c.CacheDir)
	}
}

func TestFaultsNameTheirFile(t *testing.T) {
	const saltfile = "salt-ssh: {config_dir: etc}"
	for want, files := range map[string]map[string]string{
		"etc does not exist":        {"Saltfile": saltfile},
		"Saltfile: the section":     {"Saltfile": "salt-ssh: [config_dir]"},
		"etc/master:2":              {"Saltfile": saltfile, "etc/master": "a: 1\na: 2\n"},
		"x.conf must be a mapping":  {"Saltfile": saltfile, "etc/master.d/x.conf": "- a"},
		"file_roots must map each ": {"Saltfile": saltfile, "etc/master": "file_roots: [srv]"},
	} {
		if _, err := load(t, Request{}, files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestHostsAreToldOnlyListedOptions(t *testing.T) {
	c := &Config{Options: value.NewDict("failhard", true, "ssh_passwd", "x", "master_tops", value.NewDict("ext_nodes", "secret"))}
	if got := value.Repr(c.HostOptions()); got != "{'master_tops': True, 'failhard': True}" {
		t.Errorf("got %s", got)
	}
}

func TestFaultsQuoteNoPassword(t *testing.T) {
	for _, text := range []string{"ssh_passwd: hunter2\na: [", "ssh_passwd: 'hunter2", "ssh_passwd: *hunter2", "ssh_passwd: !hunter2"} {
		for _, name := range []string{"Saltfile", "etc/master", "etc/master.d/x.conf"} {
			files := map[string]string{"Saltfile": "salt-ssh: {config_dir: etc}"}
			files[name] = text
			if _, err := load(t, Request{}, files); err == nil || !strings.Contains(err.Error(), name+":") || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%q in %s: %v", text, name, err)
			}
		}
	}
}
