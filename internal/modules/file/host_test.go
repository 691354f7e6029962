package file_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/testbed"
)

// prelude gives each script a folder of its own, and `single`, which runs one state and prints its result.
const prelude = `
mkdir -p /srv/work && cd "$(mktemp -d -p /srv/work)" && chmod 755 .
single() {
	if "$PINCH" call --out=json state.single "$@" >/srv/last 2>&1; then echo ok; else echo failed; fi
}
`

// The scripts use Python for extended attributes, as the hosts have neither getfattr nor setfacl.
const attributes = `
attrs() { python3 -c 'import os, sys; print({n: os.getxattr(sys.argv[1], n).hex() for n in sorted(os.listxattr(sys.argv[1]))})' "$1"; }
let_ops_read() { python3 -c '
import os, pwd, struct, sys
entries = [(1, 6, -1), (2, 4, pwd.getpwnam("ops").pw_uid), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
os.setxattr(sys.argv[1], "system.posix_acl_" + sys.argv[2], struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *e) for e in entries))' "$@"; }
ops_reads() { runuser -u ops -- cat "$1" 2>/dev/null || echo denied; }
`

// leave makes the hidden folder that a killed run would leave beside a name, and left counts such folders.
const leftovers = `
leave() { mkdir -p ".pinch-$(printf %s "$1" | sha256sum | cut -c-16)$2~/within"; }
left() { ls -A | grep -c '^.pinch-' || :; }
`

var hostTests = map[string]struct{ script, want string }{
	"a full disk leaves the old file and no debris": {`
		mkdir disk; mount -t tmpfs -o size=64k tmpfs disk; echo old >disk/f; seq 100000 >big
		single file.managed name=$PWD/disk/f source=$PWD/big; grep -o 'no space left' /srv/last
		single file.managed name=$PWD/disk/new source=$PWD/big
		single file.append name=$PWD/disk/f source=$PWD/big
		single file.copy name=$PWD/disk/f source=$PWD/big force=True
		single file.rename name=$PWD/disk/f source=$PWD/big force=True
		ls -A disk; cat disk/f; wc -l <big`,
		"failed,no space left,failed,failed,failed,failed,f,old,100000"},

	"a mounted file is overwritten, or kept whole on a full disk": {`
		mkdir disk; mount -t tmpfs -o size=64k tmpfs disk; echo 'old and long' >disk/f; touch f; mount --bind disk/f f; seq 100000 >big
		single file.managed name=$PWD/f contents=new mode=640; cat disk/f; stat -c %a disk/f
		single file.managed name=$PWD/f source=$PWD/big; cat disk/f; ls -A`,
		"ok,new,640,failed,new,big,disk,f"},

	"extended attributes, the owner and the mode are kept": {attributes + `
		mount -t tmpfs tmpfs .; cd "$PWD"; echo old >f; chown deploy f; let_ops_read f access
		python3 -c 'import os; os.setxattr("f", "trusted.note", b"kept")'; before=$(attrs f)
		single file.managed name=$PWD/f contents=new
		single file.replace name=$PWD/f pattern=new repl=newer
		[ "$before" = "$(attrs f)" ] && echo same; stat -c '%U %a' f; ops_reads f; attrs f | grep -o trusted.note`,
		"ok,ok,same,deploy 640,newer,trusted.note"},

	"a folder's default ACL does not open a file that lacked it": {attributes + `
		mount -t tmpfs tmpfs .; cd "$PWD"; chmod 755 .; echo old >f; chmod 640 f; let_ops_read . default
		single file.managed name=$PWD/f contents=secret; ops_reads f; attrs f`,
		"ok,denied,{}"},

	"a secret is private at every step": {attributes + `
		mount -t tmpfs tmpfs .; cd "$PWD"; chmod 755 .; echo old >f; let_ops_read f access; chmod 644 f
		mkfifo /srv/gate /srv/begun
		python3 -c '
import http.server
class Slow(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200); self.end_headers(); self.wfile.write(b"secret")
        open("/srv/gate").read()
server = http.server.HTTPServer(("127.0.0.1", 8098), Slow); open("/srv/begun", "w").close(); server.handle_request()' >/dev/null 2>&1 &
		cat /srv/begun
		single file.managed name=$PWD/f source=http://127.0.0.1:8098/ source_hash=$(printf secret | sha256sum | cut -c-64) \
			mode=600 show_changes=False check_cmd="sh -c 'stat -c %a \$0 >/srv/checked'" &
		for i in $(seq 1200); do grep -qs secret .pinch-* && break; sleep 0.05; done
		stat -c %a .pinch-*; ops_reads .pinch-*; : >/srv/gate; wait
		cat /srv/checked; ops_reads f; cat f; echo; grep -c secret /srv/last || :`,
		"600,denied,ok,600,denied,secret,0"},

	"clean, tidied and absent never leave their folder": {`
		mkdir -p outside a/sub b; echo kept >outside/f; ln -s ../outside a/link; ln -s ../../outside a/sub/link; ln -s ../outside b/link; ln -s outside c
		single file.directory name=$PWD/a clean=True
		single file.tidied name=$PWD/b rmdirs=True
		single file.absent name=$PWD/c/
		find . -mindepth 1 | sort; cat outside/f`,
		"ok,ok,ok,./a,./b,./outside,./outside/f,kept"},

	"recurse follows no other user's link out of its folder, and cleans nothing outside": {`
		mkdir -p tree/t/sub outside/f a b; echo new >tree/t/sub/f; touch outside/f/kept; ln -s ../outside a/sub; ln -s ../outside b/sub; chown -h ops b/sub
		"$PINCH" call --file-root $PWD/tree state.single file.recurse name=$PWD/a source=salt://t clean=True | grep -o 'is a directory'; ls outside/f
		rm -r outside/f
		"$PINCH" call --file-root $PWD/tree state.single file.recurse name=$PWD/b source=salt://t | grep -om1 'another user'; ls outside
		"$PINCH" call --file-root $PWD/tree state.single file.recurse name=$PWD/a source=salt://t >/dev/null; cat outside/f`,
		"is a directory,kept,another user,new"},

	"max_depth limits files too": {`
		mkdir -p d/sub/deep; touch d/f d/sub/g d/sub/deep/h
		single file.directory name=$PWD/d user=ops recurse='[user]' max_depth=1; find d -user ops | sort`,
		"ok,d,d/f,d/sub,d/sub/g"},

	"attrs are set and cleared": {`
		mount -t tmpfs tmpfs .; cd "$PWD"
		single file.managed name=$PWD/f contents=x attrs=d; lsattr f | tr -d -
		single file.managed name=$PWD/f contents=y attrs=d; lsattr f | tr -d -
		single file.managed name=$PWD/f attrs=A; lsattr f | tr -d -`,
		"ok,d f,ok,d f,ok,A f"},

	"what is excluded keeps its folder": {`
		mkdir -p a/sub b/sub; touch a/sub/x.keep a/sub/y b/sub/x.keep b/sub/y
		single file.directory name=$PWD/a clean=True exclude_pat='*.keep'
		single file.tidied name=$PWD/b rmdirs=True exclude='.*keep'
		find . -type f | sort`,
		"ok,ok,./a/sub/x.keep,./b/sub/x.keep"},

	"the root folder is refused by any name": {`
		ln -s / top
		for name in / // /srv/..; do single file.absent name=$name test=True; done
		single file.directory name=$PWD/top clean=True test=True; grep -o 'root folder' /srv/last`,
		"failed,failed,failed,failed,root folder"},

	"a forced copy or move onto itself loses nothing": {`
		mkdir d; echo kept >d/f; ln -s d alias
		single file.copy name=$PWD/d source=$PWD/d/f force=True
		single file.copy name=$PWD/d/in source=$PWD/d
		single file.rename name=$PWD/d/f source=$PWD/alias/f force=True
		cat d/*`,
		"failed,failed,failed,kept"},

	"what a killed run moved aside is cleared once it has been replaced": {leftovers + `
		mkdir moved; leave moved -old
		single file.rename name=$PWD/moved source=$PWD/gone force=True test=True; left
		single file.rename name=$PWD/moved source=$PWD/gone; left
		single file.rename name=$PWD/moved source=$PWD/gone force=True; left
		mkdir bak; ln -s target link; leave bak -old
		single file.symlink name=$PWD/link target=target backupname=bak force=True; left
		mkdir dir; leave bak -old
		single file.directory name=$PWD/dir backupname=bak force=True; left
		leave dir -old; single file.copy name=$PWD/dir source=$PWD/moved force=True; left`,
		"ok,1,ok,1,ok,0,ok,0,ok,0,ok,0"},

	"what a killed run moved aside stays while nothing has replaced it": {leftovers + `
		leave d -old; mkdir new; touch new/f
		single file.rename name=$PWD/d source=$PWD/gone force=True; left
		single file.copy name=$PWD/d source=$PWD/gone force=True; left
		single file.copy name=$PWD/d source=$PWD/new; left; rm -r d
		single file.copy name=$PWD/d source=$PWD/new force=True; left; ls d`,
		"ok,1,failed,1,ok,1,ok,0,f"},

	"a move to another disk that stops while removing the original loses nothing": {leftovers + `
		mkdir -p disk d/busy; mount -t tmpfs tmpfs disk; mount -t tmpfs tmpfs d/busy; touch d/a d/z
		single file.rename name=$PWD/disk/d source=$PWD/d force=True; left; umount .pinch-*/busy
		single file.rename name=$PWD/disk/d source=$PWD/d force=True; left; ls disk/d`,
		"failed,1,ok,0,a,busy,z"},

	"what is left of an original that cannot be renamed is not moved over its copy": {leftovers + `
		mkdir disk d; mount -t tmpfs tmpfs disk; mount -t tmpfs tmpfs d; touch d/a d/z
		single file.rename name=$PWD/disk/d source=$PWD/d force=True
		single file.rename name=$PWD/disk/d source=$PWD/gone force=True; ln -s . link
		for again in source=$PWD/d source=$PWD/link//d "source=$PWD/d test=True"; do
			single file.rename name=$PWD/disk/d force=True $again; grep -c 'an earlier move' /srv/last
		done
		"$PINCH" call file.move $PWD/d $PWD/disk/d 2>&1 | grep -c 'an earlier move'; ls disk/d
		umount d; rmdir d
		single file.rename name=$PWD/disk/d source=$PWD/d force=True; cd disk; left`,
		"failed,ok,failed,1,failed,1,failed,1,1,a,z,ok,0"},

	"the note of a stopped move goes with the copy that it is about": {leftovers + `
		mkdir disk d; mount -t tmpfs tmpfs disk; mount -t tmpfs tmpfs d
		single file.rename name=$PWD/disk/d source=$PWD/d force=True; umount d; rmdir disk/d
		single file.rename name=$PWD/disk/d source=$PWD/d force=True; mkdir d; touch d/new
		single file.rename name=$PWD/disk/d source=$PWD/d force=True; cd disk; left; ls d`,
		"failed,ok,ok,0,new"},

	"a file that a file server has a lease on is compared and replaced": {`
		leased() { python3 -c '
import fcntl, os, signal, subprocess, sys
file = os.open("f", os.O_RDWR)
signal.signal(signal.SIGIO, lambda *_: fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK))
fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
print(subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL))' "$PINCH" call state.single file.managed name=$PWD/f "$@"; }
		mount -t tmpfs tmpfs .; cd "$PWD"; echo old >f
		leased contents=old; leased contents=new; cat f`,
		"0,0,new"},

	"a link is retargeted, and a pipe is never opened": {`
		mkfifo pipe; ln -s a link
		single file.symlink name=$PWD/link target=b; readlink link
		single file.managed name=$PWD/pipe contents=x
		single file.append name=$PWD/pipe text=x
		single file.absent name=$PWD/pipe; ls -A`,
		"ok,b,failed,failed,ok,link"},

	"a backup can be listed and restored": {`
		echo old >f; single file.managed name=$PWD/f contents=new backup=minion
		"$PINCH" call file.restore_backup $PWD/f 0 >/dev/null; cat f
		"$PINCH" call file.delete_backup $PWD/f 1 >/dev/null
		"$PINCH" call --out=json file.list_backups $PWD/f | grep -o '/var/[^"]*' | xargs cat`,
		"ok,old,new"},
}

func TestOnAHost(t *testing.T) {
	testbed.Require(t)
	program, err := os.ReadFile(testbed.Pinch(t))
	if err != nil {
		t.Fatal(err)
	}
	bed := testbed.Up(t, testbed.Options{})
	if err := os.WriteFile(filepath.Join(bed.Root("h1"), "opt/pinch"), program, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, test := range hostTests {
		t.Run(name, func(t *testing.T) {
			printed := bed.Sh(t, "h1", "PINCH=/opt/pinch"+prelude+test.script)
			if got := strings.ReplaceAll(strings.TrimSpace(printed), "\n", ","); got != test.want {
				t.Errorf("got  %s\nwant %s\nthe last state said %s", got, test.want, bed.Sh(t, "h1", "cat /srv/last"))
			}
		})
	}
}
