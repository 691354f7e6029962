package standin

import "testing"

func testMacOS(t *testing.T, m machine) {
	m.become(t, "macos", "dscacheutil dscl dseditgroup launchctl plutil")
	m.write(t, "/etc/salt/grains", "os_family: MacOS\n")
	m.write(t, "/directory.json", `{
		"Users": {"root": {"UniqueID": "0", "PrimaryGroupID": "0"}, "nobody": {"UniqueID": "-2", "PrimaryGroupID": "-2"},
			"_www": {"UniqueID": "70", "PrimaryGroupID": "20", "NFSHomeDirectory": "/var/tmp", "UserShell": "/usr/bin/false"},
			"admin": {"UniqueID": "501", "PrimaryGroupID": "20", "NFSHomeDirectory": "/Users/admin"}},
		"Groups": {"wheel": {"PrimaryGroupID": "0"}, "staff": {"PrimaryGroupID": "20"}, "everyone": {"PrimaryGroupID": "12"},
			"admin": {"PrimaryGroupID": "80", "GroupMembership": ["admin", "departed"]}}}`)
	// Every user of macOS is in groups that list nobody.
	m.write(t, "/usr/local/sbin/id", "#!/bin/sh\n[ \"$1 $2\" = '-G --' ] || exec /usr/bin/id \"$@\"\necho 12\n")
	m.sh(t, "chmod +x /usr/local/sbin/id; install -d -o 501 /Users/admin")
	t.Run("accounts", func(t *testing.T) { macAccounts(t, m) })
	t.Run("services", func(t *testing.T) { macServices(t, m) })
	t.Run("packages", func(t *testing.T) { macPackages(t, m) })
}

func macAccounts(t *testing.T, m machine) {
	m.converges(t, `
devs: {group.present: [gid: 3000]}
ann: {user.present: [fullname: 'Doe, Ann', roomnumber: 7, groups: [admin, devs], password: "it's: a \\secret"]}
/srv/file: {file.managed: [user: nobody, group: wheel, contents: text]}
`, nil)
	m.prints(t, `stat -c '%u %g' /Users/ann /srv/file; grep -o '"secret": "[^"]*"' /directory.json; grep -c secret /commands || true`,
		"502 20\n4294967294 0\n"+`"secret": "it's: a \\secret"`+"\n0")
	m.returns(t, "user.list_groups ann", `["admin","devs","everyone","staff"]`)
	m.returns(t, "cmd.run id runas=_www", `"uid=70 gid=20(dialout) groups=20(dialout),12(man)"`)
	m.converges(t, `
ann: {user.present: [fullname: Ann, groups: [devs], shell: /bin/zsh, password: other]}
admin: {group.present: [members: [admin]]}
key: {ssh_auth.present: [user: ann, enc: ssh-ed25519, name: AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl]}
`, map[string]string{"ann": "fullname groups shell"})
	m.prints(t, "stat -c '%u %a' /Users/ann/.ssh/authorized_keys", "502 600")
	m.refuses(t, `
can only be set: {user.present: [name: ann, password_lock: True]}
not a hash: {user.present: [name: admin, createhome: False, password: $6$salt$hash]}
cannot be the name: {user.present: [name: a/b]}
already has the uid: {user.present: [name: twin, uid: 501]}
left as it is: {user.absent: [name: _www, purge: True]}
`)
	m.returns(t, "user.rename ann anne", "true")
	m.returns(t, "group.info devs", `{"name":"devs","passwd":"*","gid":3000,"members":["anne"]}`)
	m.converges(t, "anne: {user.absent: [purge: True]}", nil)
	m.returns(t, "group.info devs", `{"name":"devs","passwd":"*","gid":3000,"members":[]}`)
	m.prints(t, "ls /Users", "admin")
}

func macServices(t *testing.T, m machine) {
	job := func(path, label, more string) {
		m.write(t, path, `<plist version="1.0"><dict><key>Label</key><string>`+label+`</string>`+more+`</dict></plist>`)
	}
	job("/System/Library/LaunchDaemons/ssh.plist", "com.openssh.sshd", "<key>Disabled</key><true/>")
	job("/Library/LaunchDaemons/org.web.plist", "org.web", "<key>KeepAlive</key><true/>")
	job("/Users/admin/Library/LaunchAgents/org.own.plist", "org.own", "")
	m.refuses(t, "it cannot be started: {service.running: [name: com.openssh.sshd]}\nnot available: {service.running: [name: org.no]}")
	m.converges(t, "com.openssh.sshd: {service.running: [enable: True]}\nOrg.Web: service.running\norg.own: service.running", nil)
	m.sh(t, ": >/commands")
	m.returns(t, "service.restart org.web", "true")
	m.prints(t, "grep 'launchctl boot' /commands; grep -o gui/501 /launchd.json",
		"launchctl bootout system/org.web\nlaunchctl bootstrap system /Library/LaunchDaemons/org.web.plist\ngui/501")
	m.sh(t, ": >/commands")
	m.returns(t, "service.restart com.openssh.sshd", "true")
	m.sh(t, "/usr/local/sbin/launchctl kickstart system/com.openssh.sshd") // as if it had a process of its own
	m.returns(t, "service.restart com.openssh.sshd", "true")
	m.prints(t, "grep -e 'launchctl boot' -e 'kickstart -k' /commands", "launchctl kickstart -k system/com.openssh.sshd")
	m.converges(t, "org.web: {service.dead: [enable: False]}", nil)
	m.returns(t, "service.get_enabled", `["com.openssh.sshd","org.own"]`)
}

func macPackages(t *testing.T, m machine) {
	m.refuses(t, "Homebrew is not installed: {pkg.installed: [name: git]}")
	m.sh(t, "mkdir -p /opt/homebrew/bin /opt/homebrew/Taps /opt/homebrew/var/homebrew/pinned; cp /macos.py /opt/homebrew/bin/brew")
	m.refuses(t, "belongs to root: {pkg.installed: [name: git]}")
	m.sh(t, "chown -R 501 /opt/homebrew")
	offer := func(revision, app string) {
		m.write(t, "/repository.json", `[
			{"name": "python@3.13", "aliases": ["python"], "tap": "homebrew/core", "version": "3.13.1", "revision": `+revision+`},
			{"name": "tool", "tap": "acme/tap", "version": "1.0", "revision": `+revision+`},
			{"name": "docker-desktop", "cask": true, "tap": "homebrew/cask", "version": "`+app+`"}]`)
	}
	offer("0", "4.37,178")
	m.converges(t, `
python: pkg.installed
tool: {pkg.installed: [taps: acme/tap, hold: True]}
homebrew/cask/docker-desktop: {pkg.installed: [version: '4.37,178', options: [--cask]]}
`, map[string]string{"python": "python python@3.13", "tool": "acme/tap/tool tool"})
	offer("1", "4.38,181")
	m.returns(t, "pkg.latest_version python nosuch docker-desktop", `{"python":"3.13.1_1","nosuch":"","docker-desktop":"4.38,181"}`)
	m.converges(t, "python: pkg.latest\nall: pkg.uptodate", map[string]string{"all": "docker-desktop homebrew/cask/docker-desktop"})
	m.converges(t, "docker-desktop: pkg.removed", nil)
	m.returns(t, "pkg.version python tool docker-desktop", `{"python":"3.13.1_1","tool":"1.0","docker-desktop":""}`)
}
