//go:build heavy

package packages

import (
	"os"
	"testing"

	"github.com/pinch/pinch/internal/testbed"
)

// TestHeavyPrograms needs a layer that takes minutes to build, so `make test-heavy` runs it.
func TestHeavyPrograms(t *testing.T) {
	options := testbed.Options{Packages: []string{"e2fsprogs", "firewalld", "npm", "policycoreutils-python-utils", "ruby", "selinux-policy-default"}}
	m := start(t, options, "")
	// firewalld and semanage need this file of netbase's, on which they do not depend.
	protocols, err := os.ReadFile("/etc/protocols")
	if err == nil {
		err = os.WriteFile(m.bed.Root("h1")+"/etc/protocols", protocols, 0o644)
	}
	if err != nil {
		m.Fatal(err)
	}
	m.share(map[string]func(machine){
		"firewalld": testFirewalld, "gem": testGem, "npm": testNpm, "selinux": testSELinux,
	})
}

func testFirewalld(m machine) {
	m.sh("mkdir -p /run/dbus; dbus-daemon --system >/dev/null 2>&1; firewalld >/dev/null 2>&1; until firewall-cmd -q --state; do sleep 1; [ $((n += 1)) -lt 120 ]; done")
	sls := `
a: {firewalld.service: [name: shop, ports: [8080/tcp], protocols: [gre]]}
b:
  firewalld.present:
    - name: office
    - default: True
    - masquerade: True
    - services: [ssh, shop]
    - ports: [443/tcp, 5000-5010/udp]
    - port_fwd: ['81:8080:tcp', '82:80:tcp:192.0.2.5']
    - block_icmp: [echo-reply]
    - sources: [192.0.2.0/24]
    - rich_rules: ['rule family=ipv4 source address=198.51.100.1 drop']`
	m.apply(sls, "a pending ports protocols; b pending", "test=True")
	m.wantSh("ls /etc/firewalld/services /etc/firewalld/zones | grep -c -e shop -e office || true", "0\n")
	m.converge(sls, "a ok ports protocols; b ok default icmp_types masquerade office port_fwd ports rich_rules services sources")
	m.wantSh("firewall-cmd --get-default-zone; firewall-cmd --list-services", "office\nshop ssh\n")
	m.converge("a: {firewalld.present: [name: office, ports: [5005/udp], prune_ports: True, prune_rich_rules: True, masquerade: False]}",
		"a ok masquerade ports rich_rules")
	m.wantCall(`["5005/udp"]`, "firewalld.list_ports", "office", "permanent=False")
	m.apply("a: {firewalld.present: [name: office, services: [nonesuch], prune_services: True]}", "a failed")
	m.wantCall(`["shop","ssh"]`, "firewalld.list_services", "office")
}

func testGem(m machine) {
	m.sh(`mkdir /srv/gems; cd /srv/gems; for v in 1.0 2.0; do
		echo "Gem::Specification.new('greet', '$v') { |s| s.summary = 'x'; s.authors = ['x']; s.files = ['a.rb'] }" >greet.gemspec
		touch a.rb; gem build -q greet.gemspec >/dev/null 2>&1
	done; echo ':sources: ["file:///srv/gems/"]' >/etc/gemrc; mkdir gems; cp *.gem gems; gem generate_index -q -d . >/dev/null`)
	old := "a: {gem.installed: [name: greet, version: '~> 1.0']}"
	m.apply(old, "a pending", "test=True")
	m.converge(old, "a ok greet")
	m.converge("a: {gem.installed: [name: /srv/gems/greet-2.0.gem]}", "a ok /srv/gems/greet-2.0.gem")
	m.wantCall(`{"greet":["2.0","1.0"]}`, "gem.list", "greet")
	m.converge("a: {gem.removed: [name: greet]}\nb: {gem.sources_add: [name: 'file:///srv/gems']}", "a ok greet; b ok")
	m.apply("a: {gem.installed: [name: nonesuch]}\nb: {gem.removed: [name: json]}", "a failed; b failed")
}

func testNpm(m machine) {
	m.sh(`mkdir -p /srv/npm/package /srv/project; cd /srv/npm
		echo '{"name": "greet", "version": "1.2.0"}' >package/package.json; tar czf greet.tgz package
		echo '{"dependencies": {"greet": "file:/srv/npm/greet.tgz"}}' >/srv/project/package.json
		echo offline=true >/root/.npmrc`)
	sls := "a: {npm.installed: [name: /srv/npm/greet.tgz]}\nb: {npm.bootstrap: [name: /srv/project]}"
	m.apply(sls, "a pending new old; b pending new old", "test=True")
	m.sh("test ! -e /srv/project/node_modules")
	m.converge(sls, "a ok new old; b ok /srv/project")
	m.apply(`
a: {npm.installed: [pkgs: [greet, greet@1.2.0, greet@^1.1]]}
b: {npm.installed: [name: greet@^2, dir: /srv/project]}`, "a ok; b pending new old", "test=True")
	m.converge("a: {npm.removed: [name: greet]}", "a ok greet")
}

// testSELinux changes a real policy store. No test host's kernel enforces it, so stand-ins play the parts that need one.
func testSELinux(m machine) {
	m.write("salt/shop.cil", "(type shop_t)\n(roletype object_r shop_t)\n")
	m.converge(`
a: {selinux.module: [name: shop, install: True, source: 'salt://shop.cil']}
b: {selinux.fcontext_policy_present: [name: '/srv/shop(/.*)?', sel_type: var_t]}
c: {selinux.port_policy_present: [name: tcp/8123, sel_type: http_port_t]}`, "a ok shop; b ok new old; c ok new old")
	m.wantSh("semanage port -lCn | tr -s ' '", "http_port_t tcp 8123\n")
	m.converge(`
a: {selinux.module: [name: shop, module_state: Disabled]}
b: {selinux.fcontext_policy_absent: [name: '/srv/shop(/.*)?']}
c: {selinux.port_policy_absent: [name: tcp/8123]}`, "a ok shop; b ok new old; c ok new old")

	m.sh(`cd /usr/local/sbin; echo Permissive >/srv/mode; touch /srv/mislabelled
		printf '#!/bin/sh\ncat /srv/mode\n' >getenforce
		printf '#!/bin/sh\necho $1 >/srv/mode\n' >setenforce
		printf '#!/bin/sh\necho "$@" >/srv/booleans\n' >setsebool
		printf '#!/bin/sh\n[ -e /srv/mislabelled ] || exit 0\n[ $2 = -n ] || rm /srv/mislabelled\necho Relabeled /srv from u:r:a_t:s0 to u:r:b_t:s0\n' >restorecon
		chmod +x *`)
	m.converge("a: {selinux.mode: [name: enforcing]}\nb: {selinux.fcontext_policy_applied: [name: /srv]}", "a ok new old; b ok /srv")
	m.wantSh("grep ^SELINUX= /etc/selinux/config; cat /srv/mode", "SELINUX=enforcing\nEnforcing\n")
	m.apply(`
a: {selinux.boolean: [name: secure_mode, value: True, persist: True]}
b: {selinux.boolean: [name: secure_mode_insmod, value: False]}`, "a ok Default State; b ok")
	m.wantSh("cat /srv/booleans", "-P secure_mode=on\n")
}
