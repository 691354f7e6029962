package roster

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
)

const state = `{"version": 4, "terraform_version": "1.6.0", "serial": 1, "lineage": "a", "resources": [
 {"module": "module.site[\"a\"]", "mode": "managed", "type": "salt_host", "name": "web", "provider": "provider[\"registry.opentofu.org/pinch/salt\"]",
  "instances": [
   {"index_key": "x", "attributes": {"id": "x", "salt_id": "web1", "host": "192.0.2.1", "port": null, "passwd": "", "sudo": false,
    "timeout": "5m", "bastion_host": "gate", "minion_opts": {"type": "a", "value": "b"},
    "grains": {"value": {"role": "web"}, "type": ["object", {"role": "string"}]},
    "pillar": {"value": {"ports": [80]}, "type": ["object", {"ports": ["tuple", ["number"]]}]}}},
   {"index_key": "y", "attributes": {"host": "192.0.2.2", "timeout": {"value": 20, "type": "number"}, "grains": null, "minion_opts": {}}}]},
 {"mode": "managed", "type": "salt_host", "name": "old", "provider": "provider[\"registry.opentofu.org/pinch/salt\"]",
  "instances": [{"attributes_flat": {"salt_id": "old", "host": "192.0.2.3", "sudo": "false", "timeout": "9"}}]}]}`

const stateHosts = `
web1: {host: 192.0.2.1, sudo: false, timeout: 5m, bastion_host: gate, minion_opts: {type: a, value: b}, grains: {role: web}, pillar: {ports: [80]}},
192.0.2.2: {host: 192.0.2.2, timeout: 20}, old: {host: 192.0.2.3, sudo: false, timeout: 9}`

func TestTerraformFormat4(t *testing.T) {
	f := newFolder(t, "-- terraform.tfstate --\n"+state)
	f.want("roster: terraform", "*", stateHosts)
	f.write("terraform.tfstate", strings.Replace(state, `"salt_id": "old"`, `"salt_id": "web1"`, 1))
	f.wantError("roster: terraform", "", "*", `module.site["a"].salt_host.web['x'] and salt_host.old both have the ID 'web1'`)
}

func TestTerraformRemoteBackend(t *testing.T) {
	if _, err := exec.LookPath("tofu"); err != nil && os.Getenv("CI") == "" {
		t.Skip("OpenTofu is not installed")
	}
	var status atomic.Int64
	status.Store(http.StatusNotFound) // or init would want the provider
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(int(status.Load()))
		fmt.Fprint(w, state)
	}))
	defer server.Close()
	f := newFolder(t, fmt.Sprintf("-- infra/main.tf --\nterraform {\nbackend \"http\" { address = %q }\n}\n", server.URL))
	if said, err := exec.Command("tofu", "-chdir="+f.dir+"/infra", "init", "-input=false").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	const options = "roster: terraform, roster_file: infra"
	f.wantError(options, "", "*", "no salt_host")
	f.write("infra/terraform.tfstate", strings.ReplaceAll(state, "192.0.2.", "198.51.100.")) // from before the move
	status.Store(http.StatusOK)
	f.want(options, "*", stateHosts)
	status.Store(http.StatusUnauthorized)
	f.wantError(options, "", "*", "requires auth")
}
