package hub

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/hub/pki"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/testbed"
	"github.com/pinch/pinch/internal/wire/dial"
)

const tree = `
-- etc/salt/master.d/mine.conf --
mine_functions: {grains.get: [id]}
-- srv/pillar/top.sls --
base:
  h1: [one]
  'role:web': [{match: grain}, web]
-- srv/pillar/one.sls --
password: only-for-h1
-- srv/pillar/web.sls --
site: only-for-web
-- srv/salt/first.sls --
note:
  cmd.run:
    - name: echo {{ grains.role }} {{ pillar.site }} >>/srv/first
-- srv/salt/orch.sls --
announce:
  salt.function: [{name: event.send}, {tgt: '*'}, {arg: [app/ready]}]
await:
  salt.wait_for_event: [{name: app/ready}, {id_list: [h1, h2]}, {require: [announce]}]
`

// sealOff drops what comes in for any port that a server could have, and stops sshd.
func sealOff(t *testing.T, bed *testbed.Bed, host string) {
	bed.Sh(t, host, `ip rule add pref 100 lookup local; ip rule del pref 0
tcp=6 udp=17
for protocol in $tcp $udp; do ip rule add pref 10 iif eth0 ipproto $protocol dport 1-32767 blackhole; done
systemctl stop ssh`)
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err := bed.DialContext(ctx, "tcp", bed.Address(host)+":22")
	if failure, ok := errors.AsType[net.Error](err); !ok || !failure.Timeout() {
		t.Fatalf("a connection to the host was not dropped: %v", err)
	}
}

// connectProxy serves CONNECT at 10.77.0.1:3128, always to the hub, and counts the connections.
func connectProxy(t *testing.T, s *site) *atomic.Int64 {
	listener, err := s.bed.Listen(t.Context(), "tcp", "10.77.0.1:3128")
	must(t, err)
	var count atomic.Int64
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hub, err := s.bed.DialContext(r.Context(), "tcp", strings.TrimPrefix(s.url, "https://"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer hub.Close()
		host, _, _ := http.NewResponseController(w).Hijack()
		count.Add(1)
		_, _ = io.WriteString(host, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(host, hub); host.Close() }()
		_, _ = io.Copy(hub, host)
	})}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return &count
}

// TestEnrolment has h1 enrol with a token, h2 in the roster, and h3 try all that is refused. The steps build on each other.
func TestEnrolment(t *testing.T) {
	t.Parallel()
	bed := testbed.Up(t, testbed.Options{Hosts: 3, Systemd: true, NoPython: true})
	s := newSite(t, bed, "10.77.0.1:4506", tree+"-- etc/salt/roster --\n"+sshEntry(bed, "h2", "persist: true"))
	step := func(name string, run func(*testing.T)) {
		if !t.Run(name, run) {
			t.FailNow()
		}
	}
	step("a sealed host enrols and gets its first states", func(t *testing.T) {
		sealOff(t, bed, "h1")
		said := s.enrol(t, "h1", "umask 077;", "--apply", "first", "--grain", "role=web")
		eventually(t, "the first states", func() bool { return onHost(bed, "h1", "srv/first") == "web only-for-web\n" })
		contains(t, said, s.key(t, "h1").Fingerprint)
		equal(t, s.call(t, 0, "h1", "test.ping"), "{'h1': True}")
		contains(t, bed.Sh(t, "h1", "systemctl is-enabled pinch-agent; stat -c %a /etc/pinch-agent /etc/pinch-agent/agent.key"), "enabled\n700\n600")
		if strings.Contains(onHost(bed, "h1", "etc/pinch-agent/agent.json"), "token") {
			t.Error("the used token is still on the host")
		}
	})
	step("one target spans both kinds of host", func(t *testing.T) { spansBothKinds(t, s) })
	step("hosts return after their service restarts", func(t *testing.T) {
		for host, restart := range map[string]string{"h1": "systemctl restart pinch-agent", "h2": "kill $(pgrep -f 'start-agen[t]')"} {
			eventually(t, host+" to be held", func() bool { return s.presence(t, host).Hub != "" })
			before := s.presence(t, host).Since
			bed.Sh(t, host, restart)
			eventually(t, host+" to return", func() bool { return s.presence(t, host).Since.After(before) })
		}
	})
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if status := s.hub.end(signal); signal == syscall.SIGTERM && status != 0 {
			t.Errorf("the hub stopped with status %d", status)
		}
		s.run(t, 64, "--roster", "hub", "*", "test.ping")
		s.start(t)
		s.awaitPing(t, "h1,h2")
	}
	equal(t, onHost(bed, "h1", "srv/first"), `'web only-for-web\n'`)
	step("a host without a token waits, through a proxy", func(t *testing.T) { waitsAsPending(t, s) })
	step("refusals", func(t *testing.T) { isRefused(t, s) })
	step("upgrade and removal", func(t *testing.T) { upgradeAndRemove(t, s, "h1", "systemctl restart pinch-agent") })
}

func spansBothKinds(t *testing.T, s *site) {
	equal(t, s.call(t, 0, "*", "mine.get", "*", "grains.get"), "{'h1': {'h2': 'h2', 'h1': 'h1'}, 'h2': {'h2': 'h2', 'h1': 'h1'}}")
	s.call(t, 0, "h1", "mine.send", "answer", "mine_function=test.echo", "text=sent")
	equal(t, s.call(t, 0, "h2", "mine.get", "*", "answer"), "{'h2': {'h1': 'sent'}}")
	equal(t, s.call(t, 0, "-C", "G@role:web and G@os:Debian", "test.ping"), "{'h1': True}")
	equal(t, s.call(t, 0, "--delimiter=/", "-G", "role/web", "test.ping"), "{'h1': True}")
	equal(t, s.call(t, 20, "-r", "h1", "echo out; exit 3"), `{'h1': {'stdout': 'out\n', 'stderr': '', 'retcode': 3}}`)
	s.run(t, 64, "--roster", "hub", "nobody", "test.ping")
	s.run(t, 0, "run", "--roster", "hub", "state.orchestrate", "orch")

	contains(t, value.Repr(s.call(t, 0, "h1", "pillar.items", "pillar={inline: given-inline}")), "only-for-h1", "given-inline")
	jobs, err := s.api.Jobs(t.Context())
	must(t, err)
	stored := s.run(t, 0, "run", "--roster", "hub", "jobs.list_job", jobs[len(jobs)-1].ID)
	if contains(t, stored, "pillar.items", "left out"); strings.Contains(stored, "only-for-h1") || strings.Contains(stored, "given-inline") {
		t.Errorf("pillar was stored:\n%s", stored)
	}
}

func waitsAsPending(t *testing.T, s *site) {
	proxied := connectProxy(t, s)
	s.enrol(t, "h3", "HTTPS_PROXY=http://10.77.0.1:3128", "--no-token")
	eventually(t, "the key", func() bool { return s.key(t, "h3").State == hubclient.Pending })
	fingerprint := s.bed.Sh(t, "h3", "/usr/local/sbin/pinch-agent --service fingerprint")
	contains(t, s.run(t, 0, "key", "list"), "Unaccepted Keys:\nh3:  "+fingerprint)
	s.run(t, 64, "--roster", "hub", "h3", "test.ping")
	s.run(t, 1, "key", "accept", "h3") // nobody says yes

	link := filepath.Join(t.TempDir(), "salt-key")
	must(t, os.Symlink(testbed.Pinch(t), link))
	saltKey := s.command(t)
	saltKey.Args = append(saltKey.Args[:len(saltKey.Args)-1], link, "-a", "h*", "-y")
	must(t, saltKey.Run())
	s.awaitPing(t, "h3")
	if proxied.Load() == 0 {
		t.Error("the proxy was not used")
	}
	contains(t, s.run(t, 0, "key", "-L", "--out=json", "--out-indent=-1"), `{"minions": ["h1", "h3"], "minions_denied": [], "minions_pre": []`)

	// It claims to be h1, and to have the grain that h1's token sets.
	s.bed.Sh(t, "h3", `mkdir -p /etc/salt; printf 'id: h1\nrole: web\n' >/etc/salt/grains`)
	equal(t, s.call(t, 0, "h3", "pillar.items"), "{'h3': {}}")

	s.run(t, 0, "key", "delete", "h3", "-y")
	eventually(t, "the connection to be cut", func() bool { return strings.Contains(journal(t, s, "h3"), "disconnected") })
}

func journal(t *testing.T, s *site, host string) string {
	return s.bed.Sh(t, host, "journalctl -o cat -u pinch-agent")
}

func isRefused(t *testing.T, s *site) {
	issue := func(id string, lifetime time.Duration) hubclient.Ticket {
		ticket, err := s.api.NewToken(t.Context(), hubclient.Grant{Host: id, Lifetime: lifetime})
		must(t, err)
		return ticket
	}
	used, other := issue("used", 0), issue("other", 0)
	s.reinstall(t, "h3", dial.Enrolment{ID: "used", CA: used.CA, Token: used.Secret})
	s.awaitPing(t, "used")
	stranger, err := pki.NewAuthority()
	must(t, err)
	for reason, enrolment := range map[string]dial.Enrolment{
		"the token has been used":          {ID: "used", CA: used.CA, Token: used.Secret},
		"the token has expired":            {ID: "late", CA: used.CA, Token: issue("late", time.Millisecond).Secret},
		"the token is unknown":             {ID: "forged", CA: used.CA, Token: strings.Repeat("A", len(used.Secret))},
		"the token is for another ID":      {ID: "h1", CA: used.CA, Token: other.Secret},
		"another key holds this ID":        {ID: "h1", CA: used.CA, Token: issue("h1", 0).Secret},
		"does not pass with the pinned CA": {ID: "other", CA: stranger.Certificate, Token: other.Secret},
	} {
		before := s.key(t, enrolment.ID)
		s.reinstall(t, "h3", enrolment)
		eventually(t, reason, func() bool { return strings.Contains(journal(t, s, "h3"), reason) })
		if after := s.key(t, enrolment.ID); after.State != before.State || after.Fingerprint != before.Fingerprint {
			t.Errorf("%s, but the key went from %+v to %+v", reason, before, after)
		}
	}
	contains(t, s.run(t, 0, "key", "list", "denied"), "h1:")
	equal(t, s.call(t, 0, "h1", "cmd.run", "hostname"), "{'h1': 'h1'}")
	contains(t, value.Repr(s.call(t, 20, "used", "test.ping")), "not connected")
}

func upgradeAndRemove(t *testing.T, s *site, host, restart string) {
	const program = "/usr/local/sbin/pinch-agent"
	current := s.presence(t, host).Agent
	equal(t, s.call(t, 0, host, "agent.upgrade").Dict(host).Get("upgraded"), "False")
	// Bytes after its end make it another version, which still runs.
	s.bed.Sh(t, host, "cp "+program+" /old; echo >>/old; mv /old "+program+"; "+restart+" >/dev/null 2>&1")
	eventually(t, "the other version", func() bool { agent := s.presence(t, host).Agent; return agent != "" && agent != current })
	equal(t, s.call(t, 0, host, "agent.upgrade", "test=True").Dict(host).Get("upgraded"), "False")
	equal(t, s.call(t, 0, host, "agent.upgrade").Dict(host).Get("upgraded"), "True")
	eventually(t, "the hub's version", func() bool { return s.presence(t, host).Agent == current })

	equal(t, s.call(t, 0, host, "agent.remove").Dict(host), "{'removed': True}")
	eventually(t, "the agent to end", func() bool { return s.bed.Sh(t, host, "pgrep -f 'pinch-agen[t]' || true") == "" })
	equal(t, s.bed.Sh(t, host, "find /etc /usr/local -name '*pinch-agent*'"), "''")
}

func TestOtherInitSystems(t *testing.T) {
	t.Parallel()
	// These are the packages of another test, whose layer has OpenRC.
	bed := testbed.Up(t, testbed.Options{Packages: []string{"zypper", "rpm", "createrepo-c", "openrc"}})
	s := newSite(t, bed, "10.77.0.1:4506", "")
	for name, system := range map[string]struct{ setup, restart, link string }{
		"SysV": {"rm -rf /run/openrc", "/etc/init.d/pinch-agent restart", "/etc/rc2.d/S*pinch-agent"},
		"OpenRC": {
			"mkdir -p /run/openrc; cd /run/openrc; mkdir -p exclusive starting started stopping; echo default >softlevel; echo rc_cgroup_mode=none >>/etc/rc.conf",
			"rc-service pinch-agent restart", "/etc/runlevels/default/pinch-agent",
		},
	} {
		t.Run(name, func(t *testing.T) {
			bed.Sh(t, "h1", system.setup)
			s.enrol(t, "h1", "")
			s.awaitPing(t, "h1")
			bed.Sh(t, "h1", "test -L "+system.link)
			upgradeAndRemove(t, s, "h1", system.restart)
			s.run(t, 0, "key", "-D", "-y")
		})
	}
}
