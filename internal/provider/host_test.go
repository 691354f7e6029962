package provider

import (
	"testing"
)

// The state in testdata was written by dmacvicar/salt 0.0.2, under OpenTofu 1.11.
func TestStateOfTheOlderProvider(t *testing.T) {
	t.Parallel()
	f := newFolder(t, nil, "testdata/dmacvicar")
	f.run(0, "tofu", "state", "replace-provider", "-auto-approve", "dmacvicar/salt", "pinch/salt")
	contains(t, f.planIsEmpty(), "salt_host.full: Refreshing", "salt_host.trimmed: Refreshing")
	f.apply()
	f.planIsEmpty()
	lacks(t, f.read("terraform.tfstate"), `"cmd_umask":0`)

	f.edit("main.tf", "timeout     = 22", `timeout = "5m"`)
	contains(t, f.apply(), "0 added, 1 changed, 0 destroyed")
	// Once the state is ours, a zero is a value like any other.
	f.edit("main.tf", "tty         = false", "")
	contains(t, f.planChanges(), "tty = false -> null")
}

func TestDefaultsReachTheRoster(t *testing.T) {
	t.Parallel()
	f := newFolder(t, nil, "")
	f.write("main.tf", `
provider "salt" {
  username     = "ops"
  passwd       = "of-the-provider"
  port         = 2222
  sudo         = true
  timeout      = "5m"
  bastion_host = "gate.example"
}
resource "salt_host" "plain" { host = "plain.example" }
resource "salt_host" "own" {
  host         = "192.0.2.1"
  salt_id      = "own"
  user         = "ann"
  password     = "of-the-host"
  sudo         = false
  timeout      = 7
  bastion_host = ""
  grains       = { role = "web", ports = [80, 443] }
  pillar       = { token = "of-the-pillar" }
}`)
	lacks(t, f.apply(), "of-the-")
	f.planIsEmpty()
	lacks(t, f.read("terraform.tfstate"), "of-the-provider")
	contains(t, f.pinch("hosts", "plain.example", "--out=yaml"), "user: ops", "port: 2222", "sudo: true", "timeout: 5m", "gate.example")
	own := f.pinch("hosts", "own", "--out=yaml")
	contains(t, own, "host: 192.0.2.1", "user: ann", "port: 2222", "sudo: false", "role: web ", "ports: - 80 - 443", "passwd:", "pillar:")
	lacks(t, own, "gate.example", "unknown field")

	f.edit("main.tf", "port         = 2222", "store_secrets = true")
	output := f.apply()
	contains(t, output, "port = 2222 -> null")
	lacks(t, output, "of-the-")
	contains(t, f.read("terraform.tfstate"), "of-the-provider")

	// A host that is replaced is planned twice, and is no duplicate of itself.
	contains(t, f.apply("-replace=salt_host.own"), "1 added, 0 changed, 1 destroyed")
}

func TestWinRMFieldsReachTheRoster(t *testing.T) {
	t.Parallel()
	f := newFolder(t, nil, "")
	f.write("main.tf", `
resource "salt_host" "win" {
  host     = "win.example"
  type     = "winrm"
  password = "of-the-host"
  https    = true
  insecure = true
  use_ntlm = false
}`)
	lacks(t, f.apply(), "of-the-")
	contains(t, f.pinch("hosts", "--out=yaml"), "user: Administrator", "port: 5986", "https: true", "insecure: true", "use_ntlm: false")
	f.edit("main.tf", "https    = true", "https = false")
	contains(t, f.run(1, "tofu", "plan"), "basic authentication over HTTP")
}

func TestBadConfigurations(t *testing.T) {
	t.Parallel()
	host := func(name, arguments string) string {
		return "resource \"salt_host\" \"" + name + "\" {\nhost = \"one.example\"\n" + arguments + "\n}\n"
	}
	apply := func(arguments string) string {
		return host("a", "") + "resource \"salt_apply\" \"a\" {\n" + arguments + "\n}\n"
	}
	for want, configuration := range map[string]string{
		`also has the ID "one.example"`: host("a", "") + host("b", "port = 2222"),
		`also has the ID "twin"`:        host("a", "count = 2\nsalt_id = \"twin\""),
		`also has the ID "late"`: `resource "terraform_data" "id" { input = "late" }` + "\n" +
			host("a", "count = 2\nsalt_id = terraform_data.id.output"),
		"'soon' is neither a number of seconds": host("a", `timeout = "soon"`),
		"from 1 to 65535":                       host("a", "port = 70000"),
		"needs a command":                       host("a", `type = "command"`),
		"Invalid grains":                        host("a", `grains = ["web"]`),
		"Invalid salt_id":                       host("a", `salt_id = ""`),
		"password is another name for passwd":   host("a", "passwd = \"a\"\npassword = \"b\""),
		"Give the whole salt_host":              apply("host = salt_host.a.id"),
		"For the highstate, leave it out":       apply("host = salt_host.a\nsls = []"),
		"in peers: a host is a whole salt_host": apply("host = salt_host.a\npeers = [salt_host.a.id]"),
	} {
		t.Run(want, func(t *testing.T) {
			f := newFolder(t, nil, "")
			f.write("main.tf", configuration)
			contains(t, f.applyFails(), want)
		})
	}
}
