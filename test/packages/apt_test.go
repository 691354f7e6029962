package packages

import (
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/testbed"
)

func TestApt(t *testing.T) {
	m := start(t, testbed.Options{}, "os: Ubuntu, oscodename: noble")
	starts := m.spy("apt-get", "apt-cache", "dpkg-query", "dpkg")

	// The lock is taken as dpkg takes it, and kept until apt has been refused once.
	m.sh(`python3 -c '
import fcntl, os, time
lock = open("/var/lib/dpkg/lock-frontend", "w")
fcntl.lockf(lock, fcntl.LOCK_EX)
open("/srv/locked", "w")
while not os.path.exists("/srv/starts") or open("/srv/starts").read().count("install") < 2:
    time.sleep(0.05)' >/dev/null 2>&1 &
		until [ -e /srv/locked ]; do sleep 0.05; done`)
	m.apply("hello: {pkg.installed: [refresh: false]}", "hello ok hello")
	if log := starts(); strings.Count(log, "install") < 2 {
		t.Errorf("apt did not meet the lock:\n%s", log)
	}

	m.apply(`
tree: pkg.installed
behind-its-back: {cmd.run: [name: SPIED=1 dpkg -r tree]}
again: {pkg.installed: [name: tree]}`, "tree ok tree; behind-its-back ok pid retcode stderr stdout; again ok tree")
	if log := starts(); strings.Count(log, "\n") != 3 || strings.Count(log, " update") != 1 {
		t.Errorf("want one update and two installs, got:\n%s", log)
	}

	m.apply(`
minus: {pkg.installed: [name: tree-]}
regex: {pkg.installed: [name: 'z.p']}
pattern: {pkg.installed: [name: '?name(zip)']}`, "minus failed; regex failed; pattern failed")

	m.apply(`
unzip: {pkg.installed: [aggregate: true]}
unknown: pkg.installed
zip: pkg.installed`, "unzip ok unzip; unknown failed; zip ok zip")

	sourceLists(m)
	m.apply(`
secret: {debconf.set: [data: {secret/word: {type: password, value: hunter2}}]}
same: {debconf.set: [name: secret, data: {secret/word: {type: password, value: hunter2}}]}
smuggled: {debconf.set: [data: {a/b: {type: string, value: "x\nother other/q string y"}}]}`, "secret ok secret/word; same ok; smuggled failed")
}

func sourceLists(m machine) {
	m.sh(`cd /etc/apt/sources.list.d
		printf '# Kept  as it is\r\n\r\n#deb file:/srv/a stable main\r\ndeb  file:/srv/b  stable main\r\ndeb [ trusted=yes ]\tfile:/srv/c stable main' >own.list
		printf 'Types: deb\nURIs: https://ppa.launchpadcontent.net/team/tool/ubuntu/ file:/srv/z\nSuites: noble\nComponents: main\n' >new.sources`)
	sls := `
a: {pkgrepo.managed: [name: 'deb file:/srv/a stable main', refresh: false]}
b: {pkgrepo.managed: [name: 'deb file:/srv/b stable main', disabled: true, refresh: false]}
c: {pkgrepo.managed: [name: 'deb [trusted=yes] file:/srv/c stable main']}
d: {pkgrepo.managed: [name: 'deb file:/srv/d stable main', dist: testing, file: /etc/apt/sources.list.d/own.list, refresh: false]}
ppa: {pkgrepo.managed: [ppa: team/tool]}
two-lines: {pkgrepo.managed: [name: "deb file:/srv/e stable main\ndeb file:/srv/f stable main", refresh: false]}
into-deb822: {pkgrepo.managed: [name: 'deb file:/srv/g stable main', file: /etc/apt/sources.list.d/new.sources]}
from-deb822: {pkgrepo.absent: [name: 'deb file:/srv/z noble main']}
no-key: {pkgrepo.managed: [name: 'deb [signed-by=/etc/apt/keyrings/h.gpg] file:/srv/h ./', aptkey: false, key_text: <html>]}`
	const rest = "; ppa ok; two-lines failed; into-deb822 failed; from-deb822 failed; no-key failed"
	m.wantIn(m.apply(sls, "a ok disabled line; b ok disabled line; c ok; d ok repo"+rest), "not an OpenPGP public key")
	m.apply(sls, "a ok; b ok; c ok; d ok"+rest)
	m.wantSh("cd /etc/apt; cat sources.list sources.list.d/own.list; wc -l <sources.list.d/new.sources; ls keyrings",
		"deb [trusted=yes] file:/srv/apt ./\n# Kept  as it is\r\n\r\ndeb file:/srv/a stable main\n# deb file:/srv/b stable main\n"+
			"deb [ trusted=yes ]\tfile:/srv/c stable main\ndeb file:/srv/d testing main\n4\n")
}
