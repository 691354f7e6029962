package provider

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pinch/pinch/internal/testbed"
)

func hostKeys(t *testing.T, bed *testbed.Bed) {
	f := newFolder(t, bed, "")
	f.write("salt/ok.sls", "ok: test.nop")
	configure := func(provider, host string) {
		f.write("main.tf", fmt.Sprintf(`
provider "salt" {
  user     = "ops"
  password = %q
  %s
}
resource "salt_host" "one" {
  host = %q
  %s
}
resource "salt_apply" "one" {
  host     = salt_host.one
  sls      = ["ok"]
  triggers = timestamp()
}`, testbed.Password, provider, bed.Address("h1"), host))
	}
	configure("", "")
	contains(t, f.applyFails(), "is unknown: ssh-", "set accept_new_host_keys")

	other, _, _ := strings.Cut(readFile(t, bed.Key+".pub"), "\n")
	configure("accept_new_host_keys = true", fmt.Sprintf("host_key = %q", other))
	contains(t, f.applyFails(), "neither is its host_key")

	configure("", fmt.Sprintf("host_key = %q", bed.Sh(t, "h1", "cat /etc/ssh/ssh_host_ed25519_key.pub")))
	lacks(t, f.apply(), "No host key")
	contains(t, f.read("terraform.tfstate"), `"passwd":null`)

	configure("config = { no_host_keys = true }", "")
	contains(t, f.apply(), "No host key is checked for "+bed.Address("h1"))
}

func bootingHost(t *testing.T, bed *testbed.Bed) {
	f := newFolder(t, bed, "")
	f.write("salt/top.sls", "base: {'*': [ok]}")
	f.write("salt/ok.sls", "ok: test.nop")
	// The address and the bastion are unknown until the apply.
	f.write("main.tf", fmt.Sprintf(`
resource "terraform_data" "machine" { input = { address = %q, bastion = %q } }
provider "salt" {
  bastion_host         = terraform_data.machine.output.bastion
  bastion_port         = 22
  private_key          = file(%q)
  accept_new_host_keys = true
}
resource "salt_host" "late" {
  host = terraform_data.machine.output.address
  port = 2022
}
resource "salt_apply" "late" {
  host          = salt_host.late
  detect_drift  = true
  export_grains = ["nodename"]
}
output "name" { value = salt_apply.late.grains.nodename }`, bed.Address("h5"), bed.Address("h1"), bed.Key))
	log := filepath.Join(f.dir, "provider.log")
	f.env = append(f.env, "TF_LOG_PROVIDER=INFO", "TF_LOG_PATH="+log)
	booted := make(chan error, 1)
	go func() {
		for t.Context().Err() == nil {
			if text, _ := os.ReadFile(log); strings.Contains(string(text), "waiting for the host") {
				booted <- bed.In("h5", "/usr/sbin/sshd", "-p", "2022", "-o", "PidFile=/run/late.pid").Run()
				return
			}
			time.Sleep(50 * time.Millisecond)
		}
	}()
	contains(t, f.apply(), `name = "h5"`)
	must(t, <-booted)
	lacks(t, wholeState(f)+readFile(t, log), "PRIVATE KEY")

	// Once it is gone, it blocks neither a plan nor its own removal.
	bed.Sh(t, "h5", `kill "$(cat /run/late.pid)"; while [ -e /run/late.pid ]; do sleep 0.05; done`)
	contains(t, f.planIsEmpty(), "Could not check for drift on "+bed.Address("h5"))
	contains(t, f.apply("-destroy"), "3 destroyed")
}

func peers(t *testing.T, bed *testbed.Bed) {
	f := newFolder(t, bed, "")
	f.write("salt/names.sls", `/root/names: {file.managed: [contents: "{{ salt['mine.get']('*', 'name') | dictsort | map('join', '=') | join(' ') }}"]}`)
	f.write("main.tf", fmt.Sprintf(`
provider "salt" {
  priv         = %q
  bastion_host = %q
  ssh_options  = ["UserKnownHostsFile=%s"]
}
resource "salt_host" "node" {
  for_each       = { a = %q, b = %q }
  salt_id        = each.key
  host           = each.value
  mine_functions = { name = [{ mine_function = "grains.get" }, "nodename"] }
}
resource "salt_apply" "a" {
  host  = salt_host.node["a"]
  peers = salt_host.node
  sls   = ["names"]
}`, bed.Key, bed.Address("h1"), bed.KnownHosts, bed.Address("h2"), bed.Address("h3")))
	f.apply()
	contains(t, bed.Sh(t, "h2", "cat /root/names"), "a=h2 b=h3")
	f.planIsEmpty()
}

// localFolder applies the SLS file main to this machine, under the ID here[1]. Its states keep to the folder.
func localFolder(t *testing.T, arguments string) *folder {
	t.Helper()
	f := newFolder(t, nil, "")
	f.write("main.tf", `
resource "salt_host" "here" {
  host     = "here[1]"
  type     = "local"
  passwd   = "first"
  thin_dir = abspath("agent")
  grains   = { dir = path.cwd, nested = { list = [1, 2.5, "three", null, { on = true }], big = 12345678901234567890 } }
}
resource "salt_apply" "here" {
  host = salt_host.here
  sls  = ["main"]
  `+arguments+`
}
output "grains" { value = jsonencode(salt_apply.here.grains) }`)
	f.write("salt/main.sls", `mark: {cmd.run: [name: "echo ran >>runs", cwd: {{ grains.dir | json }}]}`)
	return f
}

func (f *folder) hasRun(want int) {
	f.t.Helper()
	if got := strings.Count(f.read("runs"), "ran"); got != want {
		f.t.Fatalf("the states have run %d times, want %d", got, want)
	}
}

func TestWhatRunsAgain(t *testing.T) {
	t.Parallel()
	f := localFolder(t, `triggers = { release = 1 }`+"\n"+`export_grains = ["nested", "nested:big"]`)
	f.write("pillar/top.sls", "base: {'kernel:?*': [{match: grain}, mine], other: [theirs]}")
	f.write("pillar/mine.sls", "size: 1")
	f.write("pillar/theirs.sls", "size: 1")
	contains(t, strings.ReplaceAll(f.apply(), `\"`, `"`),
		`{"nested":{"big":12345678901234567890,"list":[1,2.5,"three",null,{"on":true}]},"nested:big":12345678901234567890}`)
	contains(t, f.read("terraform.tfstate"), `"changed":["mark (in main)"]`)

	f.write("pillar/theirs.sls", "size: 2")
	f.write("pillar/mine.sls", "size: 1 # the same data")
	f.write("salt/.git/index", "not served")
	f.planIsEmpty()
	f.edit("main.tf", `"first"`, `"rotated"`)
	f.apply()
	f.hasRun(1)

	for i, change := range []func(){
		func() { f.write("pillar/mine.sls", "size: 2") }, // matched by a grain that only the host knows
		func() { f.write("salt/files/new", "") },
		func() { f.edit("main.tf", "release = 1", "release = 2") },
		func() { f.edit("main.tf", "2.5", "3.5") },
		func() { f.edit("main.tf", "triggers", "pillar = { a = 1 }\ntriggers") },
	} {
		change()
		f.apply()
		f.hasRun(i + 2)
	}
	f.planIsEmpty()
}

func TestFailures(t *testing.T) {
	t.Parallel()
	f := localFolder(t, `pillar = { token = "hunter2-token" }`+"\n"+`export_grains = ["absent"]`)
	good := f.read("salt/main.sls")
	contains(t, f.applyFails(), "no grain 'absent'")
	f.edit("main.tf", "absent", "id")
	f.apply()
	f.hasRun(2)

	f.write("salt/main.sls", "{{ raise('no good: \\x1b[2J' ~ pillar.token) }}")
	output := f.applyFails()
	contains(t, output, "Salt failed on here[1]", `no good: \x1b[2J**********`)
	lacks(t, output, "hunter2", "\x1b")

	// The failed run may have changed the host, so the old tree is applied again.
	f.write("salt/main.sls", good)
	f.apply()
	f.hasRun(3)

	f.write("pillar/top.sls", "base: {'*': [broken]}")
	f.write("pillar/broken.sls", "{{ nothing.here }}")
	contains(t, f.planChanges(), "broken.sls")
	contains(t, f.applyFails(), "Salt failed on here[1]", "broken")
	f.hasRun(3)
}

func TestTestMode(t *testing.T) {
	t.Parallel()
	f := localFolder(t, "")
	f.write("provider.tf", `provider "salt" { config = { test = true } }`)
	contains(t, f.apply(), "Test mode held back changes to here[1]", "mark (in main)")
	f.write("provider.tf", `provider "salt" { minion_opts = { test = false } }`)
	f.apply()
	f.hasRun(1)
	f.pinch("*", "state.apply", "main", "queue=True")
	f.hasRun(2)
}
