package hub

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/pinch/pinch/internal/testbed"
)

// unpack copies a disc's files to /root/disc on a host. Test hosts cannot mount one, so libarchive reads it.
func unpack(t *testing.T, bed *testbed.Bed, image, host string) {
	t.Helper()
	dir := filepath.Join(bed.Root(host), "root/disc")
	must(t, os.MkdirAll(dir, 0o700))
	if said, err := exec.Command("bsdtar", "-xf", image, "-C", dir).CombinedOutput(); err != nil {
		t.Fatalf("bsdtar: %v: %s", err, said)
	}
}

func TestEnrolmentFromISO(t *testing.T) {
	t.Parallel()
	bed := testbed.Up(t, testbed.Options{Systemd: true, NoPython: true})
	s := newSite(t, bed, "10.77.0.1:4506", tree)
	sealOff(t, bed, "h1")
	s.run(t, 0, "enroll", "iso", "--hub", s.url, "--id", "h1", "--apply", "first", "--grain", "role=web", "--output", "h1.iso")
	image := filepath.Join(s.dir, "h1.iso")
	probed, err := exec.Command("blkid", "-p", "-o", "export", image).Output()
	must(t, err)
	contains(t, string(probed), "\nLABEL=CIDATA\n", "\nTYPE=iso9660\n")
	unpack(t, bed, image, "h1")

	bed.Sh(t, "h1", "rm /usr/bin/curl; sh /root/disc/install.sh") // so that it can download nothing
	eventually(t, "the first states", func() bool { return onHost(bed, "h1", "srv/first") == "web only-for-web\n" })
	equal(t, s.call(t, 0, "h1", "test.ping"), "{'h1': True}")
	before := s.presence(t, "h1").Since
	bed.Sh(t, "h1", "systemctl restart pinch-agent")
	eventually(t, "h1 to return", func() bool { return s.presence(t, "h1").Since.After(before) })
}

// runCloudInit has Debian's cloud-init act on the seed in /root/disc, and look for no other source.
// In place of a drive, mount and umount copy that folder.
func runCloudInit(t *testing.T, bed *testbed.Bed, host string) {
	t.Helper()
	bed.Sh(t, host, `set -e
cat >/etc/cloud/cloud.cfg.d/99-test.cfg <<'END'
datasource_list: [NoCloud]
network: {config: disabled}
cloud_init_modules: [write-files]
cloud_config_modules: [runcmd]
cloud_final_modules: [scripts-user]
END
mkdir -p /var/lib/cloud/seed/nocloud /root/bin
cp /root/disc/user-data /root/disc/meta-data /var/lib/cloud/seed/nocloud
cat >/root/bin/mount <<'END'
#!/bin/sh
[ "$1 $2 $3 $4 $5" = "-t iso9660 -o ro LABEL=CIDATA" ] && cp /root/disc/* "$6"
END
printf '#!/bin/sh\nrm "${1:?}"/*\n' >/root/bin/umount
chmod +x /root/bin/*
{ cloud-init init && cloud-init modules --mode config && PATH=/root/bin:$PATH cloud-init modules --mode final; } >/root/said 2>&1 </dev/null || { cat /root/said; exit 1; }
test ! -e /run/pinch-enroll.sh`)
}
