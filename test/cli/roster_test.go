package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/testbed"
)

func TestRosters(t *testing.T) {
	bed := testbed.Up(t, testbed.Options{Hosts: 2, NoPython: true})

	t.Run("grain targets use the cache, and --refresh fills it", func(t *testing.T) {
		f := newFolder(t, bed, `
-- etc/salt/roster --
one: {host: 10.77.0.11, priv: BED_KEY, grains: {tier: gold}}
two: {host: 10.77.0.12, priv: BED_KEY}
`)
		bed.Sh(t, "h2", "mkdir -p /etc/salt; printf 'tier: gold\nrack: 7\n' >/etc/salt/grains")
		f.run("hosts", "-G", "os:Debian").want(64, "not cached for one, two", "--refresh")
		f.run("one", "test.ping").want(0)
		f.run("hosts", "-C", "not G@os:Fedora").want(0, "10.77.0.11", "not cached for two").without("10.77.0.12")
		f.run("-C", "not G@os:Fedora", "test.ping", "--log-level=quiet").want(0, "one:", "not run on hosts whose grains are not cached: two")
		f.run("hosts", "-G", "ipv4:10.77.0.11").want(64, "not cached for one, two")
		f.run("--refresh", "-P", "--delimiter=/", "rack/[5-9]", "test.ping").want(0, "two:").without("one:")
		f.run("-L", "one two", "test.ping").want(0, "one:", "two:").without("not run") // which reads no slow grain
		f.run("hosts", "-G", "ipv4:10.77.0.12").want(0, "two:").without("one:", "not cached")
		f.write("staging", "two: 192.0.2.2")
		f.run("hosts", "--roster-file=staging", "-G", "os:Debian").want(64, "not cached for two")
		f.run("--refresh", "-G", "tier:gold", "test.ping").want(0, "one:").without("two:")

		f.write("etc/salt/roster", "")
		f.run("--roster=cache", "-G", "tier:gold", "test.ping").want(0, "one:").without("two:")
	})

	t.Run("user@host needs no files, and takes the entry of an ID", func(t *testing.T) {
		bare := folder{t: t, dir: t.TempDir(), bed: bed}
		bare.run("-i", "--sudo", "--passwd", testbed.Password, "ops@10.77.0.11:22", "cmd.run", "id").want(0, "10.77.0.11:", "uid=0")
		newFolder(t, bed, "").run("deploy@h2", "-r", "echo $USER on $HOSTNAME").want(0, "deploy on h2")
	})

	t.Run("known_hosts_file replaces the user's", func(t *testing.T) {
		f := newFolder(t, bed, "-- etc/salt/master --\nknown_hosts_file: our hosts\n")
		f.run("h1", "-r", "true").want(20, "is unknown")
		f.write("our hosts", read(t, bed.KnownHosts))
		f.run("h1", "-r", "true").want(0)
	})

	t.Run("batches keep to their size, and stop after --max-failures", func(t *testing.T) {
		f := newFolder(t, bed, `
-- etc/salt/roster --
{% for id in 'abcd' %}
{{ id }}: {host: 10.77.0.11, priv: BED_KEY}
{% endfor %}
`)
		f.run("-b", "25%", "*", "-r", "mkdir /srv/turn && sleep 0.2 && rmdir /srv/turn").want(0, "a:", "d:")
		f.run("-b", "1", "--max-failures=2", "*", "-r", "echo ran >>/srv/tries; false").want(20, "the limit of 2 failed hosts")
		if got := bed.Sh(t, "h1", "cat /srv/tries"); got != "ran\nran\n" {
			t.Errorf("the hosts logged %q", got)
		}
	})

	t.Run("bootstrap waits for a real run, and --pre-flight repeats it", func(t *testing.T) {
		f := newFolder(t, bed, `
-- etc/salt/roster --
one: {host: 10.77.0.12, priv: BED_KEY, thin_dir: /srv/fresh, preflight_cmds: ['printf x >>/srv/boots']}
`)
		for _, step := range [][2]string{
			{"--pre-flight one state.apply test=True", ""}, {"one test.ping", "x"}, {"one test.ping", "x"},
			{"--pre-flight one test.ping", "xx"}, {"--pre-flight one -r true", "xxx"},
		} {
			f.run(strings.Fields(step[0])...).want(0)
			if got := bed.Sh(t, "h2", "touch /srv/boots; cat /srv/boots"); got != step[1] {
				t.Errorf("after %s, the log is %q", step[0], got)
			}
		}
	})

	t.Run("a scan finds the hosts, and -H lists a roster", func(t *testing.T) {
		f := newFolder(t, bed, "")
		f.run("--roster=scan", "--scan-ports=9,22", "--scan-timeout=20", "--priv", bed.Key, "-L", "10.77.0.11,10.77.0.12/32", "-r", "hostname").want(0, "h1", "h2")
		f.run("--roster=scan", "--scan-ports=9", "10.77.0.11", "test.ping").want(64, "nothing answered")
		if got := f.run("-H", "--out=json").want(0).json().Dict(filepath.Join(f.dir, "etc/salt/roster")); got.Get("h2") != "10.77.0.12" {
			t.Errorf("got %s", value.Repr(got))
		}
	})

	t.Run("--update-roster adds a host that --askpass reached", func(t *testing.T) {
		f := newFolder(t, bed, "")
		before := read(t, bed.Roster)
		add := func(password string) (string, error) {
			cmd := f.command("--askpass", "--key-deploy", "--update-roster", "--user=ops", "10.77.0.11", "test.ping")
			cmd.Stdin = strings.NewReader(password + "\n")
			_, err := cmd.Output()
			return read(t, filepath.Join(f.dir, "etc/salt/roster")), err
		}
		if after, err := add("wrong"); err == nil || after != before {
			t.Errorf("with a wrong password: %v, and the roster is %s", err, after)
		}
		if after, err := add(testbed.Password); err != nil || after != before+"10.77.0.11:\n  host: 10.77.0.11\n  user: ops\n" {
			t.Errorf("%v, and the roster is %s", err, after)
		}
		f.run("10.*", "-r", "id -un").want(0, "ops")
	})

	t.Run("Terraform hands a host its own grains and pillar", func(t *testing.T) {
		f := newFolder(t, bed, `
-- terraform.tfstate --
{"version": 4, "resources": [{"type": "salt_host", "instances": [
 {"attributes": {"salt_id": "one", "host": "10.77.0.11", "priv": "BED_KEY",
  "grains": {"value": {"role": "db"}, "type": ["map", "string"]}, "pillar": {"value": {"word": "hunter2"}, "type": ["map", "string"]}}},
 {"attributes": {"salt_id": "two", "host": "10.77.0.12", "priv": "BED_KEY"}}]}]}
`)
		if got := f.run("--roster=terraform", "*", "pillar.get", "word", "--out=json", "--static").want(0).json(); got.Get("one") != "hunter2" || got.Get("two") != "" {
			t.Errorf("got %s", value.Repr(got))
		}
		f.run("--roster=terraform", "-G", "role:db", "grains.get", "role").want(0, "db").without("two:")
	})

	t.Run("the example signs a certificate for each run", func(t *testing.T) {
		f := folder{t: t, dir: t.TempDir(), bed: bed}
		if err := os.CopyFS(f.dir, os.DirFS("../../examples/ssh-certificates")); err != nil {
			t.Fatal(err)
		}
		f.write(".ssh/known_hosts", read(t, bed.KnownHosts))
		f.write("etc/salt/hosts", "h1 10.77.0.11 root\r\nh2 10.77.0.12 deploy # trusts no CA\r\n")
		f.write("etc/salt/pki/.keep", "")
		f.run("*", "test.ping").want(64, "user_ca")
		ca := filepath.Join(f.dir, "etc/salt/pki/user_ca")
		if said, err := exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", ca).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, said)
		}
		bed.Sh(t, "h1", "echo '"+read(t, ca+".pub")+"' >/etc/ssh/user_ca.pub; /usr/sbin/sshd -p 2222 -o TrustedUserCAKeys=/etc/ssh/user_ca.pub -o ExposeAuthInfo=yes -o PidFile=none >/dev/null 2>&1")
		login := func() string {
			return f.run("-i", "--ssh-option=Port=2222", "h1", "-r", "cat $SSH_USER_AUTH").want(0, "ssh-ed25519-cert-v01").stdout
		}
		if first := login(); first == login() {
			t.Errorf("two runs used one certificate: %s", first)
		}
		f.run("-i", "--ssh-option=Port=2222", "h1", "test.ping").want(0, "True")
		f.run("h2", "test.ping").want(20)
		f.run("hosts").want(0, "10.77.0.12").without("PRIVATE KEY")
	})
}

func TestHostsMasksSecrets(t *testing.T) {
	f := newFolder(t, nil, `
-- hosts --
web1 ansible_password=hunter2 ansible_become_pass=hunter2 db_password=hunter2 apps="[{'api_key': 'hunter2', 'name': 'shop'}]"
-- etc/salt/roster --
web1: {pasword: hunter2, bastion_host: gate, bastion_password: hunter2, pillar: {a: hunter2}, minion_opts: {mysql.pass: hunter2}}
`)
	f.run("hosts", "--priv-passwd=hunter2").want(0, "gate", "*****").without("hunter2")
	f.run("hosts", "--roster=ansible", "--roster-file=hosts").want(0, "shop", "*****").without("hunter2")
}

func TestABadFieldNamesItsEntry(t *testing.T) {
	newFolder(t, nil, "-- etc/salt/roster --\nweb1: a\nweb2: {timeout: soon}\n").run("hosts").want(64, "roster:2:", "'soon'")
}

func TestSSHConfigAsTheRosterBeatsTheDefaults(t *testing.T) {
	f := newFolder(t, nil, `
-- .ssh/config --
Host named
  User ann
  Port 22
Host bare
-- etc/salt/master --
roster_defaults: {user: ops, port: 2222}
`)
	got := f.run("hosts", "--roster=sshconfig", "--out=json").want(0).json()
	if !value.Equal(got, value.NewDict(
		"named", value.NewDict("host", "named", "user", "ann", "port", 22),
		"bare", value.NewDict("host", "bare", "user", "ops", "port", 2222))) {
		t.Errorf("got %s", value.Repr(got))
	}
	f.run("hosts", "--roster=sshconfig", "bo@bare").want(0, "bo", "2222").without("ops")
}
