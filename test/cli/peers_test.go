package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/testbed"
)

func TestPeers(t *testing.T) {
	bed := testbed.Up(t, testbed.Options{Hosts: 2, NoPython: true})
	wantReturn := func(t *testing.T, o outcome, want string) {
		t.Helper()
		if got := value.Repr(o.want(0).json().Get("h1")); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}

	t.Run("fifty hosts read all fifty with at most a hundred logins", func(t *testing.T) {
		f := newFolder(t, bed, "-- etc/salt/master.d/mine.conf --\nmine_functions: {me: [mine_function: cmd.run, 'echo >>/run/asked; hostname']}\n")
		var roster strings.Builder
		for i := range 50 {
			fmt.Fprintf(&roster, "n%d: {host: %s, priv: %s}\n", i, bed.Address(bed.Hosts[i%2]), bed.Key)
		}
		f.write("etc/salt/roster", roster.String())
		logins := countLogins(t, bed)
		returns := f.run("*", "mine.get", "*", "me", "--max-procs=5", "--out=json", "--static").want(0).json()
		for i := range 50 {
			if got := returns.Dict(fmt.Sprint("n", i)); got.Len() != 50 || got.Get("n7") != "h2" {
				t.Fatalf("n%d got %s", i, value.Repr(got))
			}
		}
		t.Log(logins(), "logins")
		if asked := bed.Sh(t, "h1", "wc -l </run/asked"); logins() < 50 || logins() > 100 || asked != "25\n" {
			t.Errorf("%d logins, and h1's 25 entries were asked %s times", logins(), asked)
		}
	})

	t.Run("the mine holds only what is offered", func(t *testing.T) {
		f := newFolder(t, bed, `
-- etc/salt/roster --
h1: {host: 10.77.0.11, priv: BED_KEY}
h2: {host: 10.77.0.12, priv: BED_KEY, mine_functions: {name: [mine_function: grains.get, host]}}
down: {host: 10.77.0.12, port: 9}
-- srv/pillar/top.sls --
base: {'*': [peers], h2: [offers]}
-- srv/pillar/peers.sls --
names: {{ salt['mine.get']('h*', 'name') | json }}
-- srv/pillar/offers.sls --
password: hunter2
mine_functions:
  recursion: [mine_function: pillar.get, names]
  private: [mine_function: test.echo, for h2, allow_tgt: h2]
`)
		wantReturn(t, f.run("h1", "pillar.get", "names", "--max-procs=1", "--out=json"), "{'h2': 'h2'}")
		wantReturn(t, f.run("h1", "mine.get", "h2", "recursion", "--out=json"), "{'h2': {}}")
		wantReturn(t, f.run("h1", "mine.get", "h2", "pillar.items", "--out=json"), "{}")
		wantReturn(t, f.run("h1", "mine.get", "h2", "private", "--out=json"), "{}")
		wantReturn(t, f.run("h1", "mine.get", "password:hunt*", "name", "pillar", "--out=json"), "{}")
		f.run("h2", "mine.get", "h2", "private").want(0, "for h2")
		wantReturn(t, f.run("h1", "mine.get", "os:Debian", "name", "grain", "--out=json").want(0, "leaving out the peer down"), "{'h2': 'h2'}")
		f.run("run", "mine.get", "h2", "private").want(0, "for h2")
	})

	t.Run("publish runs only what peer allows", func(t *testing.T) {
		f := newFolder(t, bed, "-- etc/salt/master.d/peer.conf --\npeer: {h1: [test.echo, h2: [grains.get]]}\n")
		wantReturn(t, f.run("h1", "publish.publish", "*", "test.echo", "hi", "--max-procs=1", "--out=json"), "{'h1': 'hi', 'h2': 'hi'}")
		wantReturn(t, f.run("h1", "publish.publish", "h2", "grains.get", "host", "--out=json"), "{'h2': 'h2'}")
		f.run("h1", "publish.publish", "*", "grains.get", "host").want(20, "does not allow")
		f.run("h1", "publish.publish", "h2", "cmd.run", "touch /tmp/published").want(20, "does not allow")
		f.run("h2", "publish.publish", "h1", "test.echo", "hi").want(20, "does not allow")
		bed.Sh(t, "h2", "test ! -e /tmp/published")
	})
}

func TestCertificatesExample(t *testing.T) {
	bed := testbed.Up(t, testbed.Options{Hosts: 3})
	f := folder{t: t, dir: t.TempDir(), bed: bed}
	if err := os.CopyFS(f.dir, os.DirFS("../../examples/certificates")); err != nil {
		t.Fatal(err)
	}
	addresses := strings.NewReplacer("192.0.2.5", bed.Address("h3"), "192.0.2.11", bed.Address("h1"), "192.0.2.12", bed.Address("h2"))
	f.write("etc/salt/roster", addresses.Replace(read(t, f.dir+"/etc/salt/roster")))
	f.write(".ssh/known_hosts", read(t, bed.KnownHosts))
	login := "--priv=" + bed.Key

	f.run("run", "state.orchestrate", "certificates", login).want(0, "Succeeded: 3 (changed=3)")
	bed.Sh(t, "h2", `cd /etc/example-tls; openssl verify -CAfile ca.crt -verify_hostname web2.example.test host.crt
		test "$(openssl x509 -in host.crt -noout -pubkey)" = "$(openssl pkey -in host.key -pubout)"`)
	f.run("run", "state.orchestrate", "certificates", login).want(0, "Succeeded: 3\n")
	f.run("web1", "publish.publish", "ca", "ca.sign", "[bank.example.com, x]", login).want(0, "not in our domain")
}
