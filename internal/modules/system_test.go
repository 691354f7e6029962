package modules_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/testbed"
)

// systemPrelude gives each script a folder of its own, and `single`, which runs one state and prints
// its result and the keys of its changes. Test hosts share the machine's kernel, so the programs that would
// change it are stand-ins, which record their arguments in ./calls.
const systemPrelude = `
cd "$(mktemp -d -p /srv)"; chmod 755 .; mkdir bin; export PATH=$PWD/bin:$PATH; : >calls; : >loaded
single() {
	/opt/pinch call --out=json state.single "$@" 2>/srv/errors | tee /srv/last | python3 -c '
import json, sys
for state in json.load(sys.stdin)["local"].values(): print(state["result"], *sorted(state["changes"]))'
}
standin() { printf '#!/bin/sh\necho %s "$@" >>%s/calls; cd %s; %s\n' "$1" "$PWD" "$PWD" "$2" >"bin/$1"; chmod +x "bin/$1"; }
standin modprobe '[ $2 != missing ] && echo $2 1 0 | tr - _ >>loaded'
standin rmmod 'sed -i "/^$1 /d" loaded'
standin swapon 'echo $2 file 1024 0 -2 >>swaps'
printf '#!/bin/sh\ncat %s/loaded\n' "$PWD" >bin/lsmod; chmod +x bin/lsmod
`

const gitOrigin = `
git config --global user.name A; git config --global user.email a@example.test; git config --global protocol.file.allow always
git init -q -b main o; commit() { echo $1 >o/f; git -C o add f; git -C o commit -qm $1; }; commit one
latest() { single git.latest name=file://$PWD/o target=$PWD/c "$@"; }
`

var systemTests = map[string]struct{ script, want string }{
	"kernel modules": {`
		single kmod.present name=x mods=[no-such-a,no_such_b] persist=True test=True
		single kmod.present name=x mods=[no-such-a,no_such_b] persist=True
		single kmod.present name=no-such-a persist=True
		single kmod.present name=missing persist=True
		single kmod.absent name=no_such_a persist=True
		single kmod.absent name=no_such_a persist=True
		cat /etc/modules /etc/modules-load.d/salt_managed.conf 2>/dev/null | grep -e such -e missing; cat calls`,
		"None,True no_such_a no_such_b,True,False,True no_such_a,True,#no-such-a,no_such_b," +
			"modprobe -- no-such-a,modprobe -- no_such_b,modprobe -- missing,rmmod no_such_a"},

	"swap": {`
		: >swaps; : >fstab; mount --bind swaps /proc/swaps; trap 'umount /proc/swaps' EXIT
		single mount.swap name=/no/swap config=$PWD/fstab test=True
		single mount.swap name=/no/swap config=$PWD/fstab
		sed -i s/defaults/pri=5/ fstab
		single mount.swap name=/no/swap config=$PWD/fstab; cat calls; xargs <fstab`,
		"None,True persist priority size type used,True,swapon -- /no/swap,/no/swap none swap pri=5 0 0"},

	"a mount follows its options, and stays for a device that is missing": {`
		: >fstab; mounted() { single mount.mounted "name=$PWD/a b" fstype=tmpfs mkmnt=True config=$PWD/fstab "$@"; }
		mounted device=tmpfs opts=size=1m,noexec,mode=0750,x-note
		mounted device=tmpfs opts=size=1m,noexec,mode=0750,x-note
		mounted device=tmpfs opts=size=2m,mode=0750; findmnt -no OPTIONS "$PWD/a b" | grep -o -e noexec -e 'size=[0-9]*k'
		mounted device=/dev/no-such-disk; mountpoint -q 'a b' && grep -c 'a\\040b' fstab`,
		"True mount persist,True,True persist umount,size=2048k,False,1"},

	"a refused kernel setting is not saved": {`
		single sysctl.present name=net.ipv4.tcp_fin_timeout value=soon config=$PWD/conf; ls conf 2>/dev/null || echo unsaved`,
		"False,unsaved"},

	"the time zone and the clock's record, without systemd": {`
		printf '0.0 0 0.0\n0\nLOCAL\n' >/etc/adjtime
		single timezone.system name=Asia/Tokyo; single timezone.system name=Asia/Tokyo; single timezone.system name=Asia/Nowhere
		readlink /etc/localtime; cat /etc/timezone; tail -1 /etc/adjtime`,
		"True timezone utc,True,False,/usr/share/zoneinfo/Asia/Tokyo,Asia/Tokyo,UTC"},

	"a download is not repeated": {`
		mkdir app; echo x >app/f; tar czf a.tgz app; python3 -m http.server 8097 --bind 127.0.0.1 >/dev/null 2>&1 & server=$!
		single http.wait_for_successful_query name=http://127.0.0.1:8097/ status=200
		get() { single archive.extracted name=$PWD/out source=http://127.0.0.1:8097/a.tgz source_hash=$(sha256sum a.tgz | cut -c-64) "$@"; }
		get; kill $server; get; get test=True; rm out/app/f; get; ls /var/tmp | grep -c pinch-tmp || true`,
		"True,True directories_created extracted_files,True,True,False,0"},

	"the host's tar is not led through a symlink": {`
		mkdir -p app/sub out/app beside; echo x >app/sub/f; tar cf a.tar app/sub/f; ln -s $PWD/beside out/app/sub
		single archive.extracted name=$PWD/out source=$PWD/a.tar options=--touch
		single archive.extracted name=$PWD/out source=$PWD/a.tar; ls beside`,
		"False,False"},

	"rewritten history needs both forces": {gitOrigin + `
		latest rev=main; git -C o commit -q --amend -m other
		latest rev=main; latest rev=main force_fetch=True; latest rev=main force_reset=True
		latest rev=main force_fetch=True force_reset=True; latest rev=main`,
		"True new revision,False,False,False,True forced update revision,True"},

	"a shallow clone stays shallow": {gitOrigin + `
		git -C o tag old; commit two; latest rev=main depth=1; latest rev=main depth=1 test=True
		commit three; latest rev=main depth=1; git -C c rev-list --all --count`,
		"True new revision,True,True revision,2"},

	"a mirror": {gitOrigin + `
		latest mirror=True; latest mirror=True test=True; commit two; latest mirror=True test=True; latest mirror=True`,
		"True new revision,True,None,True revision"},

	"submodules": {gitOrigin + `
		git clone -q o s; git -C o submodule -q add $PWD/s; commit two
		latest; latest submodules=True; cat c/s/f; latest submodules=True test=True`,
		"True new revision,True,one,True"},

	"an HTTPS password is used and not saved": {gitOrigin + `
		git -C o update-server-info
		openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert 2>/dev/null
		python3 -c '
import base64, http.server as h, ssl
class Locked(h.SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Authorization"] == "Basic " + base64.b64encode(b"me:se/same").decode(): return super().do_GET()
        self.send_response(401); self.send_header("WWW-Authenticate", "Basic"); self.send_header("Content-Length", "0"); self.end_headers()
server, tls = h.ThreadingHTTPServer(("127.0.0.1", 8096), Locked), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("cert", "key"); server.socket = tls.wrap_socket(server.socket, server_side=True); server.serve_forever()' >/dev/null 2>&1 &
		trap "kill $!" EXIT; export GIT_SSL_CAINFO=$PWD/cert
		single http.wait_for_successful_query name=https://127.0.0.1:8096/ status=200 ca_bundle=$PWD/cert username=me password=se/same wait_for=60
		single git.latest name=https://127.0.0.1:8096/o/.git target=$PWD/c https_user=me https_pass=wrong
		single git.latest name=https://127.0.0.1:8096/o/.git target=$PWD/c https_user=me https_pass=se/same
		grep -r se/same c || echo unsaved`,
		"True,False,True new revision,unsaved"},

	"a user clones with a key": {gitOrigin + `
		ssh-keygen -qN '' -t ed25519 -f key; cat key.pub >>/root/.ssh/authorized_keys; mkdir c; chown deploy key c
		single git.latest name=root@127.0.0.1:$PWD/o target=$PWD/c user=deploy identity=$PWD/key; stat -c %U c/f`,
		"True new revision,deploy"},
}

func TestSystemStatesOnAHost(t *testing.T) {
	testbed.Require(t)
	program, err := os.ReadFile(testbed.Pinch(t))
	if err != nil {
		t.Fatal(err)
	}
	bed := testbed.Up(t, testbed.Options{})
	if err := os.WriteFile(filepath.Join(bed.Root("h1"), "opt/pinch"), program, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, test := range systemTests {
		t.Run(name, func(t *testing.T) {
			printed := bed.Sh(t, "h1", systemPrelude+test.script)
			if got := strings.ReplaceAll(strings.TrimSpace(printed), "\n", ","); got != test.want {
				t.Errorf("got  %s\nwant %s\nthe last state said %s", got, test.want, bed.Sh(t, "h1", "cat /srv/last /srv/errors"))
			}
		})
	}
}
