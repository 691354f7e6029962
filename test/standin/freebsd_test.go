package standin

import "testing"

func testFreeBSD(t *testing.T, m machine) {
	m.become(t, "freebsd", "pw service sysrc pkg")
	m.write(t, "/usr/local/etc/salt/grains", "os_family: FreeBSD\n")
	m.sh(t, `awk -F: -v OFS=: '{print $1, "*", $3, $4, "", 0, 0, $5, $6, $7}' /etc/passwd >/etc/master.passwd
		mkdir -p /jails/web/etc; touch /etc/rc.conf /jails/web/etc/rc.conf`)
	t.Run("accounts", func(t *testing.T) { freeBSDAccounts(t, m) })
	t.Run("services", func(t *testing.T) { freeBSDServices(t, m) })
	t.Run("packages", func(t *testing.T) { freeBSDPackages(t, m) })
	t.Run("status", func(t *testing.T) {
		m.write(t, "/usr/local/sbin/sysctl", "#!/bin/sh\necho '{ 0.25 0.50 1.75 }'\n")
		m.write(t, "/usr/local/sbin/netstat", `#!/bin/sh
			printf 'Routing tables\n\nInternet:\nDestination  Gateway  Flags  Netif Expire\ndefault  10.0.0.1  UGS  em0\n10.0.0.0/24  link#1  U  em0\n'`)
		m.sh(t, "chmod +x /usr/local/sbin/sysctl /usr/local/sbin/netstat")
		m.returns(t, "status.loadavg", `{"1-min":0.25,"5-min":0.5,"15-min":1.75}`)
		m.returns(t, "network.default_route inet",
			`[{"addr_family":"inet","destination":"default","gateway":"10.0.0.1","netmask":"","flags":"UGS","interface":"em0"}]`)
	})
}

func freeBSDAccounts(t *testing.T, m machine) {
	m.converges(t, `
devs: {group.present: [gid: 3000]}
ann: {user.present: [uid: 3001, gid: devs, groups: [users], fullname: Ann, password: $6$salt$hash, loginclass: staff, expire: 2000000000]}
bob: {user.present: [password: secret, hash_password: True, password_lock: True]}
`, nil)
	m.prints(t, "grep ^ann /etc/master.passwd; id -Gn ann; grep -c '^bob:.LOCKED..6' /etc/master.passwd",
		"ann:$6$salt$hash:3001:3000:staff:0:2000000000:Ann:/home/ann:/bin/sh\ndevs users\n1")
	m.returns(t, "shadow.info ann", `{"name":"ann","passwd":"$6$salt$hash","change":0,"expire":2000000000}`)
	m.returns(t, "cmd.run whoami runas=ann", `"ann"`)
	m.converges(t, `
devs: {group.present: [gid: 3100, members: [bob]]}
ann: {user.present: [groups: [], shell: /bin/tcsh, empty_password: True, loginclass: default, expire: -1]}
bob: {user.present: [password_lock: False, groups: [users], remove_groups: False]}
`, map[string]string{"ann": "expire groups loginclass passwd shell", "bob": "groups passwd"})
	m.prints(t, "grep ^ann /etc/master.passwd; id -Gn bob; grep -c -e salt.hash -e secret /commands || true",
		"ann::3001:3100:default:0:0:Ann:/home/ann:/bin/tcsh\nbob users devs\n0")
	m.returns(t, "user.chhome ann /home/anne persist=True", "true")
	m.prints(t, "stat -c %U /home/anne; test ! -e /home/ann", "ann")
	m.refuses(t, `
no password ageing: {user.present: [name: ann, maxdays: 90]}
already has the uid: {user.present: [name: bob, uid: 3001, allow_uid_change: True]}
already has the gid: {group.present: [name: users, gid: 3100]}
`)
	m.converges(t, "bob: {user.absent: [purge: True]}\nusers: group.absent\n", map[string]string{"bob": "bob bob group"})
}

func freeBSDServices(t *testing.T, m machine) {
	m.converges(t, `
nginx: service.running
mysql-server: {service.running: [enable: True]}
jailed: {service.running: [name: nginx, jail: web, enable: True]}
`, nil)
	m.prints(t, "cat /etc/rc.conf /jails/web/etc/rc.conf", "mysql_enable=\"YES\"\nnginx_enable=\"YES\"")
	m.returns(t, "service.get_enabled", `["mysql-server"]`)
	m.returns(t, "service.get_all", `["hostname","mysql-server","nginx"]`)
	m.returns(t, "service.force_reload nginx", "true")
	m.prints(t, "cat /etc/nginx.pid", "onestart\nonerestart")
	m.returns(t, "service.status hostname sig=sshd", "true")
	m.returns(t, "service.status nginx sig=no.such.process", "false")
	m.converges(t, "mysql-server: {service.dead: [enable: False]}", nil)
	m.refuses(t, "not available: {service.running: [name: nosuch]}\nchroot: {service.enabled: [name: nginx, chroot: /mnt]}")
}

func freeBSDPackages(t *testing.T, m machine) {
	offer := func(nginx, vim string) {
		m.write(t, "/repository.json", `{"nginx": {"o": "www/nginx", "v": "`+nginx+`"}, "vim": {"o": "editors/vim", "v": "`+vim+`"},
			"curl": {"o": "ftp/curl", "v": "8.9"}}`)
	}
	offer("1.26.2_9,3", "9.1")
	m.converges(t, `
nginx: {pkg.installed: [version: '1.26.2_9,3']}
editors/vim: pkg.installed
ftp/curl: {pkg.installed: [hold: True]}
`, map[string]string{"nginx": "nginx", "editors/vim": "vim", "ftp/curl": "curl"})
	m.returns(t, "pkg.list_holds", `["curl"]`)
	offer("1.26.2_10,3", "9.2")
	m.returns(t, "pkg.list_upgrades", `{"nginx":"1.26.2_10,3","vim":"9.2"}`)
	m.converges(t, "www/nginx: pkg.latest\nall: pkg.uptodate", map[string]string{"www/nginx": "nginx", "all": "vim"})
	m.converges(t, "editors/vim: pkg.removed\ncurl: pkg.unheld", nil)
	m.returns(t, "pkg.list_pkgs", `{"curl":"8.9","nginx":"1.26.2_10,3"}`)
	m.refuses(t, "No packages available: {pkg.installed: [name: nosuch]}\njail: {pkg.installed: [name: vim, jail: web]}")
}
