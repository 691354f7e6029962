package roster

import (
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/pinch/pinch/internal/control/roster/ansible"
	"github.com/pinch/pinch/internal/control/roster/nodeset"
	"github.com/pinch/pinch/internal/control/roster/tfstate"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

// wantDistinct checks what every parser promises: each host has an ID of its own.
func wantDistinct(t *testing.T, ids []string, err error) {
	if set := setOf(ids); err == nil && (len(set) != len(ids) || set[""]) {
		t.Errorf("the IDs are %q", ids)
	}
}

func FuzzFlat(f *testing.F) {
	f.Add("a: 192.0.2.1\nb: &b {host: h, port: 22, grains: {x: [1]}}\n7: {<<: *b}\nc:\n")
	f.Add("1: a\n'1': b\n")
	f.Add("'': a\n")
	f.Fuzz(func(t *testing.T, text string) {
		document, err := yaml.LoadDocument(text)
		if err != nil {
			return
		}
		if inventory, err := inventoryOf("roster", document.Value, func(*value.Dict, any) source.Pos { return source.Pos{} }); err == nil {
			wantDistinct(t, idsOf(inventory.Hosts), nil)
		}
	})
}

func FuzzAnsible(f *testing.F) {
	f.Add("a:22\n[web]\nw[01:03] x=\"{'a': [1, (2,)]}\" # c\n[p:children]\nweb\n[p:vars]\ny='\\x41'\n")
	f.Add("all:\n  hosts:\n    w[a:c]: {x: !unsafe y}\n  children: {db: {hosts: d, vars: {z: 1}}}\n")
	f.Add(`{"_meta": {"hostvars": {"a": {"x": 1}}}, "g": ["a"], "h": {"children": ["g"]}}`)
	path := filepath.Join(f.TempDir(), "hosts")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if inventory, err := ansible.Load(t.Context(), path, "", slog.New(slog.DiscardHandler)); err == nil {
			wantDistinct(t, inventory.Groups["all"], nil)
		}
	})
}

func FuzzNodeSet(f *testing.F) {
	f.Add("a[1-3,07-11/2]b[1-2],c!a1b1&a[1-9]b2^d")
	f.Fuzz(func(t *testing.T, expr string) {
		names, err := nodeset.Expand(expr)
		wantDistinct(t, names, err)
	})
}

func FuzzTerraform(f *testing.F) {
	f.Add(state)
	f.Add(`{"version": 3, "modules": [{"path": ["root", "a"], "resources": {"salt_host.a": {"primary": {"attributes": {"host": "h", "minion_opts.a": "1"}}}}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		hosts, err := tfstate.Hosts([]byte(text))
		var ids []string
		for _, host := range hosts {
			ids = append(ids, host.ID)
		}
		wantDistinct(t, ids, err)
	})
}

func FuzzOpenSSH(f *testing.F) {
	f.Add("a,[b]:22,!c ssh-ed25519 AAAA\n@revoked d ssh-rsa AAAA\n")
	f.Add("Host=a \"b\" !c d* # e\nMatch all\n")
	include := regexp.MustCompile("(?i)include") // which would read this machine's files
	f.Fuzz(func(t *testing.T, text string) {
		hosts, err := parseKnownHosts("file", text)
		wantDistinct(t, idsOf(hosts), err)
		c := sshConfig{listed: map[string]bool{}}
		err = c.parse("file", include.ReplaceAllString(text, "Host"), nil)
		wantDistinct(t, idsOf(c.Hosts), err)
	})
}

func FuzzMessagePack(f *testing.F) {
	data, err := os.ReadFile("testdata/salt/var/cache/salt/master/minions/dual/data.p")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		if unpacked, err := unpack(data); err == nil && value.Repr(unpacked) == "" {
			t.Error("the value cannot be written")
		}
	})
}
