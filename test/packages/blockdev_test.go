package packages

// testBlockdev formats an image file, since test hosts have no block devices. For that reason blockdev is a stand-in.
func testBlockdev(m machine) {
	m.sh(`truncate -s 8M /srv/disk; echo 256 >/srv/ra
		printf '#!/bin/sh\ncase $1 in --getra) cat /srv/ra;; --getro) echo 0;; --setra) echo $2 >/srv/ra;; *) exit 1;; esac\n' >/usr/local/sbin/blockdev
		chmod +x /usr/local/sbin/blockdev`)
	const kind = "blkid -p -o value -s TYPE /srv/disk || true"
	sls := "a: {blockdev.formatted: [name: /srv/disk]}\nb: {blockdev.tuned: [name: /srv/disk, read-ahead: 1024, read-write: True]}"
	m.apply(sls, "a pending; b pending", "test=True")
	m.wantSh(kind, "")
	m.converge(sls, "a ok new old; b ok read-ahead")
	m.wantIn(m.apply("a: {blockdev.formatted: [name: /srv/disk, fs_type: ext2]}", "a failed"), "force")
	m.wantSh(kind, "ext4\n")
	m.converge("a: {blockdev.formatted: [name: /srv/disk, fs_type: ext2, force: True]}", "a ok new old")
	m.wantSh(kind, "ext2\n")
}
