package packages

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/testbed"
)

// withServers is also the set of the conformance cases under programs, so one layer serves them all.
var withServers = []string{"apache2", "iptables", "mariadb-server", "postgresql", "python3-pip", "python3-venv"}

// TestPrograms covers what the cases recorded from Salt cannot: MySQL, awkward input, and where Pinch differs.
func TestPrograms(t *testing.T) {
	start(t, testbed.Options{Packages: withServers}, "").share(map[string]func(machine){
		"postgres": testPostgres, "mysql": testMySQL, "iptables": testIptables, "pip": testPip, "blockdev": testBlockdev,
	})
}

// share runs tests in turn on one host.
func (m machine) share(tests map[string]func(machine)) {
	for _, name := range slices.Sorted(maps.Keys(tests)) {
		m.Run(name, func(t *testing.T) { tests[name](machine{t, m.bed, m.dir}) })
	}
}

// converge applies an SLS, and then again to see that nothing is left to change.
func (m machine) converge(sls, want string) {
	m.Helper()
	m.apply(sls, want)
	var quiet []string
	for state := range strings.SplitSeq(want, "; ") {
		quiet = append(quiet, strings.Fields(state)[0]+" ok")
	}
	m.apply(sls, strings.Join(quiet, "; "))
}

// awkward is a name with all that could end a quoted string or start a client's command.
const awkward = "o'b\"r`i\\e;n-:USER\\!é"

// yamlAwkward is awkward as a YAML scalar.
var yamlAwkward = "'" + strings.ReplaceAll(awkward, "'", "''") + "'"

func (m machine) wantNoSecret(text, secret string) {
	m.Helper()
	if text == "" || strings.Contains(text, secret) {
		m.Errorf("want some text without %q, got:\n%s", secret, text)
	}
}

func testIptables(m machine) {
	m.converge(`
a: {iptables.chain_present: [name: kept]}
b: {iptables.append: [chain: kept, comment: 'say "no" \ -j DROP', jump: RETURN]}
c: {iptables.append: [chain: FORWARD, i: notes0, jump: kept]}`, "a ok locale; b ok locale; c ok locale")
	rules := "-N kept\n-A FORWARD -i notes0 -j kept\n" + `-A kept -m comment --comment "say \"no\" \\ -j DROP" -j RETURN` + "\n"
	m.wantIn(m.apply("a: {iptables.chain_absent: [name: kept]}", "a failed"), "a rule of FORWARD leads to kept")
	m.wantSh("iptables -S | grep kept", rules)

	save := "a: {iptables.append: [chain: FORWARD, i: notes0, jump: kept, save: /srv/saved]}"
	m.apply(save, "a pending", "test=True")
	m.sh("test ! -e /srv/saved")
	m.apply(save, "a ok")
	m.apply(save, "a ok", "test=True")
	m.wantSh("grep -c kept /srv/saved", "3\n")

	m.sh("iptables -A FORWARD -j DROP")
	m.converge("a: {iptables.delete: [chain: FORWARD, position: 1, i: notes0, jump: kept]}", "a ok locale")
	m.wantSh("iptables -S FORWARD", "-P FORWARD ACCEPT\n-A FORWARD -j DROP\n")
	m.converge("a: {iptables.flush: [chain: FORWARD]}", "a ok locale")
}

func testPip(m machine) {
	m.sh(`mkdir /srv/wheels; cd /srv/wheels
		for p in greet-1.0 greet-2.0 other_one-1.0; do
			mkdir $p.dist-info; touch $p.dist-info/RECORD
			printf 'Metadata-Version: 2.1\nName: %s\nVersion: %s\n' ${p%-*} ${p#*-} >$p.dist-info/METADATA
			printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' >$p.dist-info/WHEEL
			python3 -m zipfile -c $p-py3-none-any.whl $p.dist-info; rm -r $p.dist-info
		done`)
	m.write("salt/requirements.txt", "greet==1.0\r\n")
	const local = "user: deploy, no_index: True, find_links: /srv/wheels"
	env := "a: {virtualenv.managed: [name: /home/deploy/env, requirements: 'salt://requirements.txt', " + local + "]}"
	m.apply(env, "a pending", "test=True")
	m.apply(env, "a ok new packages")
	m.apply(env, "a ok", "test=True")
	m.wantSh("cd /home/deploy/env/lib/*/site-packages; stat -c '%n %U' greet*", "greet-1.0.dist-info deploy\n")

	upgrade := "a: {pip.installed: [name: greet, upgrade: True, bin_env: /home/deploy/env, " + local + "]}"
	m.apply(upgrade, "a pending", "test=True")
	m.converge(upgrade, "a ok greet==2.0")
	m.apply(`
a: {pip.installed: [pkgs: [Other.One, greet], bin_env: /home/deploy/env, `+local+`]}
b: {pip.installed: [name: nonesuch, bin_env: /home/deploy/env, `+local+`]}
c: {virtualenv.managed: [name: /srv/wheels, clear: True]}`, "a ok Other.One==1.0; b failed; c failed")
	m.wantSh("ls /srv/wheels | wc -l", "3\n")
}

// spyOn is spy for one program, which any user may start, with a log of its own.
func (m machine) spyOn(program string) func() string {
	log := "/srv/starts-" + program
	m.sh(`install -m 666 /dev/null ` + log + `; spy=/usr/local/bin/` + program + `
		printf '#!/bin/sh\necho "$@" >>` + log + `\nexec /usr/bin/` + program + ` "$@"\n' >$spy; chmod +x $spy`)
	return func() string { return m.sh("cat " + log) }
}
