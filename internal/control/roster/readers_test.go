package roster

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/control/seen"
)

func TestDir(t *testing.T) {
	f := newFolder(t, `
-- roster.d/web1 --
user: {{ 'ann' }}
-- roster.d/web1~ --
-- roster.d/web2 --
-- roster.d/db1 --
host: 192.0.2.3
grains: {role: db}
-- roster.d/odd --
port: none
-- roster --
web2: 192.0.2.2
`)
	f.want("roster: dir, roster_domain: example.com", "*b?", "web1: {host: web1.example.com, user: ann}, web2: {host: web2.example.com}, db1: {host: 192.0.2.3, grains: {role: db}}")
	f.wantLogged("leaving out the host 'odd'")
	f.want("roster: 'dir,flat'", "web*", "web1: {host: web1, user: ann}, web2: {host: 192.0.2.2}")
	f.wantError("roster: dir", "grain", "role:db", "roster.d/odd")

	from := f.source("roster: dir", Target{Expr: "web1"})
	inventory, err := Load(t.Context(), from)
	if f.check(err); !inventory.OwnGrains(from.Config).Has("role") {
		t.Error("a file that is not targeted did not reserve its grain")
	}
}

func TestScan(t *testing.T) {
	listen := func(address string) int {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { listener.Close() })
		return listener.Addr().(*net.TCPAddr).Port
	}
	first, second := listen("127.77.5.1:0"), listen("127.77.5.2:0")
	listen(fmt.Sprint("127.77.5.4:", first)) // just outside the network
	f, ports := newFolder(t, ""), fmt.Sprintf("ssh_scan_timeout: 30, ssh_scan_ports: '%d,%d', ", first, second)
	both := fmt.Sprintf("127.77.5.1: {host: 127.77.5.1, port: %d}, 127.77.5.2: {host: 127.77.5.2, port: %d}", first, second)
	f.want(ports+"roster: scan", "127.77.5.0/30", both)
	f.want(ports+"roster: clustershell", "127.77.5.[1-3]", both)
	f.wantIDs(ports+"roster: scan", "list", "127.77.5.4,127.77.5.3,127.77.5.4/32", "127.77.5.4")
	f.want("roster: clustershell, ssh_scan_ports: 2222", "n1", "n1: {host: n1, port: 2222}")
	for expr, want := range map[string]string{
		"127.77.5.3": "nothing answered", "127.0.0.0/8": "more than 65536", "127.77.0.0/16": "more than 65536",
		"127.77.5.1/24": "write 127.77.5.1 or 127.77.5.0/24", "*": "addresses or networks", "localhost": "neither an address",
	} {
		f.wantError(ports+"roster: scan", "", expr, want)
	}
	f.wantError("roster: scan, ssh_scan_ports: 22-30", "", "127.77.5.3", "not '22-30'")
	f.wantError("roster: scan, ssh_scan_timeout: 0", "", "127.77.5.3", "--scan-timeout")
}

// Salt 3007.1 wrote the caches in testdata/salt, and its rosters give the same hosts for them.
func saltCaches(t *testing.T, archive string) *folder {
	f := newFolder(t, archive)
	f.check(os.CopyFS(f.dir, os.DirFS("testdata/salt")))
	return f
}

func TestCache(t *testing.T) {
	f := saltCaches(t, "")
	f.want("roster: cache", "*", "dual: {host: 'fd00::5'}, four: {host: 10.0.0.9}, open: {host: 8.8.8.8}")
	f.wantLogged("host=loop")
	f.want("roster: cache, roster_order: {host: [192.168.0.0/16, ipv4-public, id], user: {pillar: [nope, 'ssh:user']}, port: [mine: ssh_port]}", "*",
		"dual: {host: 8.8.4.4, user: ops}, four: {host: 192.168.1.20, port: 2204}, loop: {host: loop}, open: {host: 8.8.8.8}")
	f.wantIDs("roster: cache", "compound", "G@os:Debian and not I@tier:gold", "open")
	f.wantError("roster: cache, roster_order: {host: ipv4-privat}", "", "*", "'ipv4-privat'")

	store := seen.Open(f.source("", Target{}).Config.CacheDir)
	for _, id := range []string{"earlier", "four"} {
		f.check(store.Save(seen.Host{ID: id, Fields: f.mapping("host: 192.0.2.8, passwd: hunter2, bastion_host: gate")}))
	}
	f.write("var/cache/salt/master/minions/open/data.p", "\x82\xa6grai")
	f.want("roster: cache", "*r", "earlier: {host: 192.0.2.8, bastion_host: gate}, four: {host: 10.0.0.9}")
	f.wantError("roster: cache", "", "*", "open/data.p is damaged")
	newFolder(t, "").wantError("roster: cache", "", "*", "no minion cache")
}

func TestCloud(t *testing.T) {
	f := saltCaches(t, `
-- cloud --
ssh_username: admin
-- cloud.providers.d/lab.conf --
lab: {driver: saltify, private_key: /keys/lab.pem}
-- cloud.profiles --
base: {provider: lab, sudo: True}
small: {extends: base, ssh_username: debian}
`)
	f.want("roster: cloud", "*", "back: {host: 10.1.0.8, user: admin, priv: /keys/lab.pem}, front: {host: 203.0.113.7, user: debian, priv: /keys/lab.pem, sudo: true}")
	f.wantLogged("host=stopped")
	f.want("roster: cloud, roster_order: [private]", "front", "front: {host: 10.1.0.7, user: debian, priv: /keys/lab.pem, sudo: true}")
	newFolder(t, "").wantError("roster: cloud", "", "*", "update_cachedir")
}

func TestPrograms(t *testing.T) {
	f := newFolder(t, `
-- master --
file_roots: {base: [salt]}
roster_dirs: [more]
-- salt/_roster/cmdb.sh --
#!/bin/sh
echo '{"web1": {"grains": {"asked": "'"$1 $2"'"}}, "db1": "192.0.2.2"}'
-- more/closed --
#!/bin/sh
echo hunter2; exit 3
-- more/chatty --
#!/bin/sh
printf '{\n"a": hunter2}'
-- more/plain --
web1: 192.0.2.1
`)
	f.want("roster: cmdb", "web*", "web1: {host: web1, grains: {asked: web* glob}}")
	for kind, want := range map[string]string{
		"closed": "closed exited with status 3", "chatty": "chatty: line 2", "plain": "needs a #! line", "cmbd": "did you mean 'cmdb'",
	} {
		f.wantError("roster: "+kind, "", "*", want)
	}
}

func TestAnsibleConnections(t *testing.T) {
	f := newFolder(t, `
-- roster --
far ansible_host="{{ inventory_hostname }}.{{ domain }}" ansible_ssh_common_args='-C -o ProxyCommand="nc %h %p" -Jgate'
boss ansible_become=yes ansible_become_user=app ansible_become_pass=x ansible_password=y
meek ansible_become=false ansible_become_user=app ansible_become_method=su
here ansible_connection=local ansible_private_key_file="{{ inventory_dir }}/keys/a"
box ansible_connection=community.docker.docker ansible_user=app
old ansible_become=true ansible_become_method=su
locked Ansible_User=ann
-- host_vars/far --
domain: !unsafe example.com
-- host_vars/locked/main.yml --
ansible_password: !vault |
  $ANSIBLE_VAULT;1.1;AES256
  6162
-- host_vars/here.yml --
$ANSIBLE_VAULT;1.1;AES256
6162
`)
	for id, want := range map[string]string{
		"far":  "host: far.example.com, ssh_options: [ProxyCommand=nc %h %p, ProxyJump=gate], minion_opts: {domain: example.com}",
		"boss": "host: boss, sudo: true, sudo_user: app, sudo_passwd: x, passwd: 'y'",
		"meek": "host: meek, sudo: false",
		"here": "host: here, type: local, priv: DIR/keys/a",
		"box":  "host: box, type: command, command: [docker, exec, -i, --user=app, --, box]",
	} {
		f.want("roster: ansible", id, id+": {"+want+"}")
	}
	f.wantLogged("did you mean 'ansible_user'")
	f.wantLogged("here.yml: it is encrypted")
	f.wantError("roster: ansible", "", "old", "roster:6: the host 'old': its ansible_become_method is su")
	f.wantError("roster: ansible", "", "locked", "ansible_password is encrypted")
	f.wantError("roster: ansible", "", "ungrouped", "picked with -N")
}

func TestMalformedFilesNameTheLine(t *testing.T) {
	for _, c := range [][3]string{
		{"ansible", "[web]\nweb1 ansible_password=a hunter2", "file:2: word 3"},
		{"ansible", "\nweb1 ansible_password='hunter2", "file:2: a quotation"},
		{"ansible", "[web]\n[wbe:vars]\na=1", "file:2: the group 'wbe' has no section"},
		{"ansible", "[a:children]\nb\n[b:children]\na", "among its own children"},
		{"ansible", "a\r[all:vars]\ransible_user=ann # me", "file:3: here Ansible takes a comment"},
		{"sshconfig", "\nHost a\rUser b", "file:2: a line ends in CR"},
		{"ansible", "[web servers]", "file:1: a section's heading"},
		{"ansible", "[web]\nansible_password=hunter2", "file:2: "},
		{"ansible", "w[1:999][1:999]", "more than 100000"},
		{"ansible", "w[3:1]", "backwards"},
		{"ansible", "web:\n  host: [a]", "file:2: the group 'web' may have hosts"},
		{"ansible", "all:\n  hosts: [a, b]", "file:2: the hosts of 'all' must be a mapping"},
		{"ansible", "plugin: aws_ec2", "ansible-inventory"},
		{"ansible", "# nothing yet", "the roster is empty"},
		{"ansible", "\xff\xfew\x001\x00", "not UTF-8"},
		{"flat", "web1:\n  passwd: hunter2: x", "file:2:18: mapping values"},
		{"flat", "web1:\n  passwd: hunter2\n  host: {{ nope }}", "file:3:"},
		{"flat", "web1:\npasswd: hunter2", "file:2:1: 'passwd' is a field"},
		{"sshknownhosts", "# hosts\nweb1 192.0.2.1", "file:2: expected"},
		{"sshconfig", "Host a\nHost \"b", "file:2: a quotation"},
		{"sshconfig", "Include DIR/file", "does a file include itself"},
		{"terraform", `{"version": 5}`, "format 3 or 4"},
		{"terraform", `{"version": 4, "resources": []}`, "no salt_host"},
		{"terraform", "{\n\"version\": 4,,", "file: line 2"},
	} {
		f := newFolder(t, "")
		f.write("file", strings.ReplaceAll(c[1], "DIR", f.dir))
		f.wantError("roster_file: file, ssh_config_file: file, ssh_known_hosts_file: file, roster: "+c[0], "", "*", c[2])
	}
}

func TestSavedOnWindowsReadsTheSame(t *testing.T) {
	for _, c := range [][2]string{
		{"flat", "web1:\n  port: 22\n"},
		{"ansible", "[web]\nweb1\n[web:VARS]\nansible_port=22\n"},
		{"ansible", "web:\n  hosts:\n    web1:\n"},
		{"sshconfig", "HOST web1\n  Port 22\n"},
		{"sshknownhosts", "web1 ssh-ed25519 AAAA\n"},
		{"terraform", `{"version": 4, "resources": [{"type": "salt_host", "instances": [{"attributes": {"host": "web1"}}]}]}`},
	} {
		f := newFolder(t, "")
		f.write("file", "\ufeff"+strings.ReplaceAll(c[1], "\n", " \r\n\r\n"))
		f.wantIDs("roster_file: file, ssh_config_file: file, ssh_known_hosts_file: file, roster: "+c[0], "", "*", "web1")
	}
}

func TestIncludeWithinABlockListsOnlyWhatSSHWouldApply(t *testing.T) {
	f := newFolder(t, "-- more --\nHost lab1 office\n")
	f.write("config", "Host lab*\nInclude "+f.dir+"/more\n")
	f.wantIDs("roster: sshconfig, ssh_config_file: config", "", "*", "lab1")
}
