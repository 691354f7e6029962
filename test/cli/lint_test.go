package cli

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

type finding struct {
	Severity, Kind, File, Message string
	Line                          int
	Hosts                         []string
}

func (o outcome) findings() []finding {
	o.t.Helper()
	var report struct{ Findings []finding }
	if err := json.Unmarshal([]byte(o.stdout), &report); err != nil {
		o.t.Fatalf("%v in:\n%s", err, o.stdout)
	}
	return report.Findings
}

func TestLintFindsEachSeededFault(t *testing.T) {
	archive := read(t, "testdata/broken.txtar")
	f := newFolder(t, nil, archive)
	found := map[string]finding{}
	for _, one := range f.run("lint", "--out=json").want(1).findings() {
		place := fmt.Sprint(filepath.ToSlash(one.File), ":", max(one.Line, 1))
		if _, twice := found[place]; twice {
			t.Errorf("a second finding at %s: %v", place, one)
		}
		found[place] = one
	}
	if hosts := found["srv/salt/top.sls:3"].Hosts; !slices.Equal(hosts, []string{"web1"}) {
		t.Errorf("the fault of web1 alone is on %v", hosts)
	}
	if python := found["srv/salt/python.sls:1"]; python.Severity != "unknown" {
		t.Errorf("the Python SLS gave %v", python)
	}
	delete(found, "srv/salt/python.sls:1")

	mark := regexp.MustCompile(`# (error|warning|unknown) ([a-z-]+): ?(.*)$`)
	for _, file := range txtar.Parse([]byte(archive)).Files {
		for i, line := range strings.Split(string(file.Data), "\n") {
			place := fmt.Sprint(file.Name, ":", i+1)
			if want, got := mark.FindStringSubmatch(line), found[place]; want != nil {
				if got.Severity != want[1] || got.Kind != want[2] || !strings.Contains(got.Message, want[3]) {
					t.Errorf("%s: got %v, want %s", place, got, want[0])
				}
				delete(found, place)
			}
		}
	}
	for place, one := range found {
		t.Errorf("a false finding at %s: %v", place, one)
	}
	if made, _ := filepath.Glob(filepath.Join(f.dir, "made-by-*")); len(made) > 0 {
		t.Errorf("lint ran something: %v", made)
	}
	f.run("lint", "web1").want(1, "srv/salt/arguments.sls:4:7: error: ", "live.sls:1:19: could not tell: ", "on 1 host")
}

const byGrains = `
-- etc/salt/roster --
web1: {host: 127.0.0.1, port: 1}
-- srv/salt/top.sls --
base:
  '*': [site, uses]
-- srv/salt/site.sls --
{% set names = {'Debian': 'apache2'} %}
{% if grains.os_family == 'Debian' %}
include: [extra]
{% endif %}
{{ names[grains.os_family] }}: pkg.installed
-- srv/salt/extra.sls --
extra: test.nop
-- srv/salt/uses.sls --
uses:
  test.nop:
    - require: [{pkg: apache2}, {test: extra}]
`

func TestLintWithGivenGrains(t *testing.T) {
	f := newFolder(t, nil, byGrains)
	f.run("lint").want(0, "site.sls:2:", "could not tell", "'os_family'", "--grains", "0 errors")
	f.run("lint", "--strict").want(1)
	f.run("lint", "--strict", "--grains", "{os_family: Debian}").want(0, "Checked 3 states on 1 host")
	f.write("grains.yaml", "\ufeffweb*:\r\n  os_family: Suse\r\n")
	f.run("lint", "--grains", "grains.yaml").want(1, "site.sls:5:", "Suse")
	f.run("lint", "--sls", "uses").want(1, "'pkg: apache2' under 'require' was not found")
	f.write("grains.yaml", "- os_family")
	f.run("lint", "--grains", "grains.yaml").want(64, "must be a mapping")
}

func TestLintUsesTheGrainsOfAnEarlierRun(t *testing.T) {
	f := newFolder(t, nil, `
-- etc/salt/roster --
here: {type: local}
-- srv/salt/top.sls --
base:
  'G@kernel:*': [site]
-- srv/salt/site.sls --
{{ grains.kernel }}-{{ grains.ipv4 | length }}: test.nop
`)
	f.run("lint").want(0, "top.sls: could not tell", "Checked 0 states")
	f.run("here", "grains.items").want(0)
	f.run("lint", "--strict").want(0, "Checked 1 state ")
}

func TestLintReportsPillarFaultsAndMasksSecrets(t *testing.T) {
	f := newFolder(t, nil, `
-- etc/salt/master.d/mask.conf --
mask_pillar: [token]
-- etc/salt/roster --
web1: {host: 127.0.0.1, port: 1}
-- srv/pillar/top.sls --
base:
  '*': [secret, broken, absent, peers]
-- srv/pillar/secret.sls --
token: hunter2-hunter2
-- srv/pillar/broken.sls --
a: 1
b: {{ nothing }}
-- srv/pillar/peers.sls --
peers: {{ salt['mine.get']('*', 'test.ping') }}
-- srv/salt/top.sls --
base:
  '*': [site]
-- srv/salt/site.sls --
leak:
  test.nop:
    - require: [{{ pillar.token }}]
`)
	f.run("lint").want(1, "srv/pillar/broken.sls:2:7: error: ", "srv/pillar/top.sls:2: error: ", "peers.sls:1: could not tell", "site.sls:3").
		without("hunter2")
}
