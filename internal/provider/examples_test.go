package provider

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/testbed"
)

// TestOnHosts has a bastion, h1, and four hosts that let nobody in from anywhere else.
func TestOnHosts(t *testing.T) {
	t.Parallel()
	bed := testbed.Up(t, testbed.Options{Hosts: 5})
	for _, host := range bed.Hosts[1:] {
		bed.Sh(t, host, fmt.Sprintf(`sed -i 's/^/from="%s" /' /root/.ssh/authorized_keys /home/*/.ssh/authorized_keys`, bed.Address("h1")))
	}
	for name, test := range map[string]func(*testing.T, *testbed.Bed){
		"the environment example": environmentExample,
		"the roster example":      rosterExample,
		"host keys":               hostKeys,
		"a host that boots":       bootingHost,
		"peers":                   peers,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, bed)
		})
	}
}

// countRuns is Jinja that leaves a mark on a host for each real run, even one that changes nothing.
const countRuns = "{% if not opts.get('test') %}{% do salt['cmd.shell']('echo ran >>/root/runs') %}{% endif %}\n"

func environmentExample(t *testing.T, bed *testbed.Bed) {
	f := newFolder(t, bed, "../../examples/terraform/environment")
	variables := map[string]any{
		"bastion": bed.Address("h1"), "server": bed.Address("h2"), "proxy": bed.Address("h3"), "ssh_key": bed.Key,
		"clients": map[string]string{"client1": bed.Address("h4"), "client2": bed.Address("h5")}, "admin_password": "first-password",
	}
	f.variables(variables)
	f.write("srv/salt/common.sls", countRuns+f.read("srv/salt/common.sls"))
	ranOn := func(want string) {
		t.Helper()
		var got []string
		for i, name := range []string{"server", "proxy", "client1", "client2"} {
			for range strings.Count(bed.Sh(t, bed.Hosts[i+1], "touch /root/runs; cat /root/runs; rm /root/runs"), "ran") {
				got = append(got, name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Fatalf("the states ran on %v, want [%s]", got, want)
		}
	}

	t.Log("apply, and an empty second plan")
	f.run(0, "tofu", "get")
	lacks(t, f.apply(), "first-password")
	ranOn("server proxy client1 client2")
	contains(t, bed.Sh(t, "h2", "cat /etc/lab/server.conf"), `port = 8443 admin_password = "first-password"`)
	contains(t, bed.Sh(t, "h3", "cat /etc/lab/proxy.conf"), "upstream = "+bed.Address("h2")+":8443")
	for _, host := range bed.Hosts[3:] {
		contains(t, bed.Sh(t, host, "cat /etc/lab/client.conf"), "server = h2 at "+bed.Address("h2")+":8443 proxy = h3")
	}
	for _, host := range bed.Hosts[1:] {
		contains(t, bed.Sh(t, host, "cat /etc/lab/network.conf"), "additional_network_mask = 255.255.255.0")
	}
	lacks(t, f.planIsEmpty(), "drift")
	contains(t, f.pinch("client2", "grains.get", "server:port"), "8443")

	t.Log("a pillar file")
	f.edit("srv/pillar/proxy.sls", "10G", "only-in-a-file")
	f.apply()
	ranOn("proxy")
	contains(t, bed.Sh(t, "h3", "cat /etc/lab/proxy.conf"), "cache_size = only-in-a-file")
	lacks(t, wholeState(f), "only-in-a-file")

	t.Log("pillar in HCL, on a host that the others depend on")
	variables["admin_password"] = "second-password"
	f.variables(variables)
	lacks(t, f.apply(), "first-password", "second-password")
	ranOn("server")
	contains(t, bed.Sh(t, "h2", "cat /etc/lab/server.conf"), "second-password")

	t.Log("drift")
	bed.Sh(t, "h4", "echo edited >/etc/lab/client.conf")
	contains(t, f.run(2, "tofu", "plan", "-detailed-exitcode", "-out=saved"), `- "client-settings (in client)"`, "0 to add, 1 to change")
	contains(t, bed.Sh(t, "h4", "cat /etc/lab/client.conf"), "edited")
	f.apply("saved")
	ranOn("client1")
	contains(t, bed.Sh(t, "h4", "cat /etc/lab/client.conf"), "server = h2")

	t.Log("a failing state, which holds back the hosts that depend on it")
	f.edit("srv/pillar/server.sls", "8443", "9443")
	f.write("srv/salt/server.sls", f.read("srv/salt/server.sls")+`
licence:
  cmd.run:
    - name: "echo no licence for {{ pillar['server']['admin_password'] }} >&2; exit 3"
    - unless: test -e /root/licence
`)
	output := f.applyFails()
	contains(t, output, "Salt failed on server", `licence (in server): "echo no licence for **********`, "status 3 no licence for **********")
	lacks(t, output, "second-password")
	ranOn("server")

	t.Log("the retry, with nothing changed in the folder")
	bed.Sh(t, "h2", "touch /root/licence")
	f.apply()
	ranOn("server proxy client1 client2")
	contains(t, bed.Sh(t, "h5", "cat /etc/lab/client.conf"), ":9443")
	f.planIsEmpty()
}

// wholeState returns the state, with its private parts decoded.
func wholeState(f *folder) string {
	encoded := regexp.MustCompile(`"(?:private|grains)":"(ey[^"]+)"`) // ey starts a JSON object in base64
	var expand func(string) string
	expand = func(text string) string {
		return encoded.ReplaceAllStringFunc(text, func(found string) string {
			decoded, err := base64.StdEncoding.DecodeString(encoded.FindStringSubmatch(found)[1])
			must(f.t, err)
			return expand(string(decoded))
		})
	}
	state := expand(f.read("terraform.tfstate"))
	contains(f.t, state, "kernelrelease")
	return state
}

func rosterExample(t *testing.T, bed *testbed.Bed) {
	f := newFolder(t, bed, "../../examples/terraform/roster")
	web := []string{bed.Address("h3"), bed.Address("h4")}
	f.variables(map[string]any{"bastion": bed.Address("h1"), "database": bed.Address("h2"), "web": web, "ssh_key": bed.Key})
	f.apply()
	f.planIsEmpty()
	f.pinch("-i", "*", "state.apply", "queue=True")
	contains(t, bed.Sh(t, "h2", "cat /etc/shop/database.conf"), "port = 5432 allow = "+strings.Join(web, " "))
	for _, host := range []string{"h3", "h4"} {
		contains(t, bed.Sh(t, host, "cat /etc/shop/web.conf"), "database = "+bed.Address("h2")+":5432")
	}

	// The hosts really are behind the bastion.
	f.edit("main.tf", `salt_id = "db"`, "salt_id = \"db\"\nbastion_host = \"\"\ntimeout = 60")
	f.apply()
	contains(t, f.run(20, testbed.Pinch(t), "db", "test.ping"), "permission denied")
}
