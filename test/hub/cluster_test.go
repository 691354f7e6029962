package hub

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/testbed"
)

const nodeVariable = "PINCH_TEST_NATS_CONFIG"

// TestMain also lets this program be a node of a NATS cluster, which a test can kill.
func TestMain(m *testing.M) {
	path := os.Getenv(nodeVariable)
	if path == "" {
		os.Exit(m.Run())
	}
	options, err := server.ProcessConfigFile(path)
	if err != nil {
		panic(err)
	}
	node, err := server.NewServer(options)
	if err != nil {
		panic(err)
	}
	node.ConfigureLogger()
	node.Start()
	node.WaitForShutdown()
}

const natsURLs = "nats://127.0.0.1:4220,nats://127.0.0.1:4221,nats://127.0.0.1:4222"

func startNATS(t *testing.T, bed *testbed.Bed) (nodes []*process) {
	self, err := os.Executable()
	must(t, err)
	for n := range 3 {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, "conf"), fmt.Appendf(nil, `
server_name: n%[1]d
listen: "127.0.0.1:422%[1]d"
http: "127.0.0.1:822%[1]d"
jetstream { store_dir: %[2]q }
cluster { name: test, listen: "127.0.0.1:622%[1]d", routes: ["nats://127.0.0.1:6220", "nats://127.0.0.1:6221", "nats://127.0.0.1:6222"] }
`, n, dir), 0o600))
		cmd := bed.Command(self)
		cmd.Env = append(os.Environ(), nodeVariable+"="+filepath.Join(dir, "conf"))
		nodes = append(nodes, background(t, cmd))
	}
	return nodes
}

// journalLeader returns the number of the node that leads the stream of results, whose loss costs the most.
func journalLeader(t *testing.T, bed *testbed.Bed) (n int) {
	client := &http.Client{Transport: &http.Transport{DialContext: bed.DialContext, DisableKeepAlives: true}}
	response, err := client.Get("http://127.0.0.1:8220/jsz?streams=true")
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	var info server.JSInfo
	must(t, json.Unmarshal(body, &info))
	for _, stream := range info.AccountDetails[0].Streams {
		if _, err := fmt.Sscanf(stream.Cluster.Leader, "n%d", &n); err == nil && stream.Name == "pinch_journal" {
			return n
		}
	}
	t.Fatalf("the journal has no leader: %s", body)
	return 0
}

// gated is a command that notes each run of it, and then waits for the file /srv/NAME.go.
func gated(name string) string {
	return fmt.Sprintf("echo ran >>/srv/%[1]s; until [ -e /srv/%[1]s.go ]; do sleep 0.1; done; echo finished", name)
}

// TestCluster has h1 and h2 on the hub a, h3 on b, and h4 as an SSH host in b's zone.
func TestCluster(t *testing.T) {
	t.Parallel()
	bed := testbed.Up(t, testbed.Options{Hosts: 4, NoPython: true})
	nodes := startNATS(t, bed)
	files := tree + "-- etc/salt/roster --\n" + sshEntry(bed, "h4", "zone: dmz")
	eventually(t, "NATS", func() bool { return strings.Contains(nodes[0].said(t), "Server is ready") })
	a := newSite(t, bed, "10.77.0.1:4506", files, "--nats-url", natsURLs)
	contains(t, value.Repr(a.call(t, 20, "h4", "test.ping")), "no hub is running with --zone dmz")
	a.enrol(t, "h1", "", "--hub", "10.77.0.1:4507")
	a.enrol(t, "h2", "", "--hub", "10.77.0.1:4507")
	a.awaitPing(t, "h1,h2")
	b := newSite(t, bed, "10.77.0.1:4507", files, "--nats-url", natsURLs, "--zone", "dmz")
	b.enrol(t, "h3", "")
	must(t, os.Remove(filepath.Join(a.dir, ".ssh/known_hosts"))) // so that only b can log in
	a.awaitPing(t, "h1,h2,h3,h4")

	equal(t, b.call(t, 0, "h1", "pillar.get", "password"), "{'h1': 'only-for-h1'}")
	equal(t, a.call(t, 0, "h1", "mine.get", "os:Debian", "grains.get", "tgt_type=grain"), "{'h1': {'h4': 'h4', 'h1': 'h1', 'h2': 'h2', 'h3': 'h3'}}")
	equal(t, b.call(t, 0, "-C", "h1 and G@os:Debian", "test.ping"), "{'h1': True}")
	const overPayload = 3 << 20
	equal(t, len(b.call(t, 0, "h1", "cmd.run", fmt.Sprintf("head -c %d /dev/zero | tr '\\0' x", overPayload)).Text("h1")), fmt.Sprint(overPayload))
	if strings.Contains(a.hub.said(t), "differ") {
		t.Error("the same trees were said to differ")
	}
	b.write(t, "srv/salt/extra.sls", "{}")

	release := func(name string, hosts ...string) {
		for _, host := range hosts {
			bed.Sh(t, host, "touch /srv/"+name+".go")
		}
	}
	begin := func(on *site, name string) (*process, string) {
		client := background(t, on.command(t, "--roster", "hub", "--out=txt", "h[123]", "cmd.run", gated(name)))
		eventually(t, "the job to run", func() bool {
			return onHost(bed, "h1", "srv/"+name) != "" && onHost(bed, "h2", "srv/"+name) != "" && onHost(bed, "h3", "srv/"+name) != ""
		})
		jobs, err := on.api.Jobs(t.Context())
		must(t, err)
		return client, jobs[len(jobs)-1].ID
	}
	stored := func(id, host string) string {
		job, err := b.api.Job(t.Context(), id)
		must(t, err)
		return value.Str(job.Returns[host].Value.Any)
	}

	t.Log("two interrupts kill a job on both hubs")
	client, _ := begin(a, "interrupted")
	must(t, client.cmd.Process.Signal(os.Interrupt))
	eventually(t, "the first interrupt", func() bool { return strings.Contains(client.said(t), "interrupt again") })
	equal(t, client.end(os.Interrupt), "130")
	for _, host := range []string{"h1", "h3"} {
		eventually(t, "the command to end", func() bool { return bed.Sh(t, host, "pgrep -f 'interrupte[d]' || true") == "" })
	}

	t.Log("a NATS node is killed mid-job")
	client, first := begin(a, "node")
	release("node", "h1")
	eventually(t, "a result", func() bool { return strings.Contains(client.said(t), "h1: finished") })
	nodes[journalLeader(t, bed)].end(syscall.SIGKILL)
	release("node", "h2", "h3")
	equal(t, client.wait(), "0")
	eventually(t, "the warning", func() bool { return strings.Contains(a.hub.said(t), "differ") })
	b.awaitPing(t, "h1,h2,h3")

	t.Log("a hub is killed mid-job: one that it took, and one that it runs for the other")
	own, taken := begin(a, "taken")
	other, relayed := begin(b, "relayed")
	release("taken", "h1")
	release("relayed", "h1")
	eventually(t, "two results", func() bool { return strings.Count(own.said(t)+other.said(t), "h1: finished") == 2 })
	a.hub.end(syscall.SIGKILL)
	release("taken", "h3")
	release("relayed", "h3")
	equal(t, []int{own.wait(), other.wait()}, "[20, 20]")
	contains(t, own.said(t), "cut off", taken)
	contains(t, other.said(t), "cut off", "h3: finished")
	b.awaitPing(t, "h1,h2,h3") // h2 has moved while its commands still run
	release("taken", "h2")
	release("relayed", "h2")

	for id, name := range map[string]string{first: "node", taken: "taken", relayed: "relayed"} {
		for _, host := range []string{"h1", "h2", "h3"} {
			want := "finished"
			if host == "h2" && id != first {
				want = "cut off"
			}
			eventually(t, fmt.Sprintf("the job %s to have %s %s", name, host, want), func() bool { return strings.Contains(stored(id, host), want) })
			equal(t, onHost(bed, host, "srv/"+name), `'ran\n'`)
			equal(t, b.key(t, host).State == hubclient.Accepted, "True")
		}
	}
}
