package packages

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/testbed"
)

type packageManager struct {
	name, family, format string
	packages             []string
	setup                string
	// repository holds the arguments of pkgrepo.managed, with REPO for new or old.
	repository string
	release    string
	holds      bool
	// sweeps says that a removal also takes the dependencies that nothing else needs.
	sweeps bool
	// compare prints the order of the versions $a and $b.
	compare string
}

const (
	// Debian's rpm keeps its database in the home folder, unlike that of the systems that use it.
	rpmSetup   = "mkdir -p /etc/rpm /etc/yum.repos.d; echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros; rpm --initdb;"
	rpmCompare = `rpm --eval "%{lua: a, b = rpm.ver('$a'), rpm.ver('$b'); print(a < b and -1 or b < a and 1 or 0)}"`
)

var managers = []packageManager{
	{
		name: "apt", family: "Debian", format: "apt", release: "-1", holds: true, setup: ": >/etc/apt/sources.list",
		repository: "name: 'deb [trusted=yes] file:/srv/REPO ./'",
		compare:    `if dpkg --compare-versions $a lt $b; then echo -1; elif dpkg --compare-versions $a gt $b; then echo 1; else echo 0; fi`,
	},
	{
		name: "dnf", family: "RedHat", format: "rpm", packages: withDNF, release: "-1", holds: true, sweeps: true,
		setup: rpmSetup + "mkdir -p /etc/dnf/plugins /etc/dnf/vars; echo 12 >/etc/dnf/vars/releasever; touch /etc/dnf/plugins/versionlock.list;" +
			"printf '[main]\\nenabled=0\\n' >/etc/dnf/plugins/local.conf",
		repository: "baseurl: 'file:///srv/REPO', gpgcheck: false", compare: rpmCompare,
	},
	{
		name: "zypper", family: "Suse", format: "rpm", packages: withZypper, release: "-1", holds: true, setup: rpmSetup,
		repository: "baseurl: 'file:///srv/REPO', gpgcheck: false",
	},
	{
		name: "pacman", family: "Arch", format: "pacman", packages: withDNF, release: "-1",
		setup:      `mkdir -p /var/lib/pacman; printf '[options]\nSigLevel = Never\n' >/etc/pacman.conf`,
		repository: "baseurl: 'file:///srv/REPO'", compare: "vercmp $a $b",
	},
	{
		name: "apk", family: "Alpine", format: "apk", release: "-r1", repository: "name: /srv/REPO",
		setup: "mkdir -p /lib/apk/db; touch /lib/apk/db/installed",
	},
}

func TestManagers(t *testing.T) {
	t.Parallel()
	for _, pm := range managers {
		t.Run(pm.name, func(t *testing.T) {
			m := start(t, testbed.Options{Packages: pm.packages}, "os_family: "+pm.family+", osarch: "+map[bool]string{true: "amd64", false: "x86_64"}[pm.name == "apt"])
			m.install("apk", "/usr/sbin/apk")
			m.install("repositories.sh", "/srv/repositories.sh")
			m.sh(pm.setup)
			m.sh("sh -e /srv/repositories.sh " + pm.format)
			pm.install(m)
			pm.query(m)
			pm.change(m)
			pm.remove(m)
			if pm.compare != "" {
				pm.checkOrder(m)
			}
		})
	}
}

func (pm packageManager) repositoryState(function, name string) string {
	return fmt.Sprintf("%s: {pkgrepo.%s: [{%s}]}\n", name, function, strings.NewReplacer("REPO", name, ", ", "}, {").Replace(pm.repository))
}

func (pm packageManager) install(m machine) {
	sls := pm.repositoryState("managed", "new") + pm.repositoryState("managed", "old") + `
pinned: {pkg.installed: [pkgs: [alpha: 1.0` + pm.release + `, beta: '1.*', needy]]}
mailer: {pkg.installed: [resolve_capabilities: true]}`
	m.apply(sls, "new pending repo; old pending repo; pinned pending alpha beta needy; mailer pending mailer", "test=True")
	m.wantSh("ls /opt", "")
	m.apply(sls, "new ok repo; old ok repo; pinned ok alpha beta gamma needy; mailer ok postie")
	m.wantSh("cd /opt; grep . *", "alpha:1.0\nbeta:1.0\ngamma:2.0\nneedy:2.0\npostie:2.0\n")

	starts := m.spy(map[string][]string{
		"apt": {"apt-get", "apt-cache", "dpkg-query", "dpkg"}, "dnf": {"dnf", "rpm"}, "zypper": {"zypper", "rpm"},
		"pacman": {"pacman"}, "apk": {"apk"},
	}[pm.name]...)
	m.apply(sls, "new ok; old ok; pinned ok; mailer ok")
	if log, want := starts(), map[bool]int{true: 1}[pm.format == "rpm"]; strings.Count(log, "rpm --query") != want || want == 0 && log != "" {
		m.Errorf("a run with nothing to do started:\n%s", log)
	}
}

func (pm packageManager) query(m machine) {
	m.write("salt/query.sls", `
version: {{ salt['pkg.version']('alpha', 'unknown')|tojson }}
latest: {{ salt['pkg.latest_version']('alpha', 'gamma', 'unknown', refresh=False)|tojson }}
upgrades: {{ salt['pkg.list_upgrades'](refresh=False)|tojson }}
owner: {{ salt['pkg.owner']('/opt/alpha', '/srv/new')|tojson }}
files: {{ '/opt/alpha' in salt['pkg.file_list']('alpha').files }}
info: {{ salt['pkg.info_installed']('alpha').alpha.description }}
repos: {{ salt['pkg.list_repos']()|length }}`)
	m.wantCall(strings.ReplaceAll(`{"files":true,"info":"sample","latest":{"alpha":"2.0R","gamma":"","unknown":""},`+
		`"owner":{"/opt/alpha":"alpha","/srv/new":""},"repos":2,"upgrades":{"alpha":"2.0R","beta":"2.0R"},`+
		`"version":{"alpha":"1.0R","unknown":""}}`, "R", pm.release), "slsutil.renderer", "salt://query.sls")
}

func (pm packageManager) change(m machine) {
	comments := m.apply(`
alpha: {pkg.latest: [refresh: false]}
gamma: {pkg.installed: [version: '<2', refresh: false]}
unknown: {pkg.installed: [refresh: false]}
beta: {pkg.installed: [version: '3.0', refresh: false]}
option: {pkg.installed: [name: --help, refresh: false]}
again: {pkg.installed: [name: needy, reinstall: true, refresh: false]}
file: {pkg.installed: [sources: [postie: /srv/old/postie.pkg], skip_verify: true, refresh: false]}`,
		"alpha ok alpha; gamma ok gamma; unknown failed; beta failed; option failed; again ok needy; file ok postie")
	m.wantIn(comments, "no version of beta matches 3.0")
	m.wantIn(comments, "not a valid package name")
	m.wantSh("cd /opt; grep . *", "alpha:2.0\nbeta:1.0\ngamma:1.0\nneedy:2.0\npostie:1.0\n")
	if !pm.holds {
		m.apply("all: pkg.uptodate", "all ok beta gamma postie")
		return
	}
	m.apply(`
beta: pkg.held
all: pkg.uptodate
lifted: {pkg.installed: [name: beta, version: '2.*', update_holds: true, refresh: false]}
still: {pkg.held: [name: beta]}
free: {pkg.unheld: [all: true]}`, "beta ok beta; all ok gamma postie; lifted ok beta; still ok; free ok beta")
}

func (pm packageManager) remove(m machine) {
	sls := `
alpha: {pkg.removed: [version: '<2']}
several: {pkg.removed: [pkgs: [beta, needy, unknown]]}
` + pm.repositoryState("absent", "old")
	removed, left := "beta needy", "alpha\ngamma\npostie\n"
	if pm.sweeps {
		removed, left = "beta gamma needy", "alpha\npostie\n"
	}
	m.apply(sls, "alpha ok; several ok "+removed+"; old ok repo")
	m.apply(sls, "alpha ok; several ok; old ok")
	m.wantSh("ls /opt", left)
}
