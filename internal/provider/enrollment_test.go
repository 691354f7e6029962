package provider

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pinch/pinch/internal/testbed"
)

const enrolledHost = `
provider "salt" {
  config = { api_url = "https://127.0.0.1:4507", api_ca = "ca.pem", api_token_file = "token" }
}
resource "salt_enrollment" "web" {
  salt_id = "web"
  hubs    = ["https://10.77.0.1:4506"]
  grains  = { role = "web" }
  apply   = ["first"]
  timeout = "1s"
}
resource "salt_apply" "web" {
  host          = salt_enrollment.web
  sls           = ["site"]
  export_grains = ["role"]
  detect_drift  = true
}
output "user_data" {
  value     = salt_enrollment.web.cloud_init
  sensitive = true
}
output "role" { value = salt_apply.web.grains.role }

resource "salt_enrollment" "win" {
  salt_id = "win"
  hubs    = ["https://10.77.0.1:4506"]
  os      = "Windows"
}
output "for_windows" {
  value     = salt_enrollment.win.cloud_init
  sensitive = true
}
`

// background starts a command, and returns the function that waits for it.
func (f *folder) background(log string, args ...string) (wait func() error) {
	file, err := os.Create(filepath.Join(f.dir, log))
	must(f.t, err)
	defer file.Close()
	command := f.command(args...)
	command.Dir, command.Env, command.Stdout, command.Stderr = f.dir, f.env, file, file
	must(f.t, command.Start())
	f.t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() }) // it may have ended
	return command.Wait
}

func (f *folder) await(log, text string) {
	f.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !strings.Contains(f.read(log), text); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatalf("gave up waiting for %q in:\n%s", text, f.read(log))
		}
	}
}

func TestEnrollment(t *testing.T) {
	t.Parallel()
	bed := testbed.Up(t, testbed.Options{Systemd: true, NoPython: true})
	f := newFolder(t, bed, "")
	f.edit("etc/master", "roster: terraform, ", "")
	f.write("salt/first.sls", "'echo first >/root/first': cmd.run")
	f.write("salt/site.sls", "/root/site: {file.managed: [contents: {{ grains.role }} after {{ salt['file.read']('/root/first') | trim }}]}")
	f.background("hub.log", testbed.Pinch(t), "hub", "--listen", "10.77.0.1:4506")
	f.await("hub.log", "listening for hosts")
	f.write("ca.pem", f.pinch("api", "ca"))
	f.write("token", regexp.MustCompile(`[0-9a-f]{40}`).FindString(f.pinch("api", "add", "tofu", "--keys", "*", "--allow", "web:state.apply,grains.*")))
	f.write("main.tf", enrolledHost)

	t.Log("a host that does not come in time")
	contains(t, f.applyFails(), "waiting for web to enrol: its timeout of 1s has passed")
	userData := f.run(0, "tofu", "output", "-raw", "user_data")

	t.Log("the same token, with a longer wait")
	f.edit("main.tf", `"1s"`, `"5m"`)
	wait := f.background("apply.log", "tofu", "apply", "-auto-approve")
	f.await("apply.log", "salt_apply.web: Creating")
	script, err := base64.StdEncoding.DecodeString(regexp.MustCompile(`content: (\S+)`).FindStringSubmatch(userData)[1])
	must(t, err)
	must(t, os.WriteFile(filepath.Join(bed.Root("h1"), "root/install.sh"), script, 0o600))
	bed.Sh(t, "h1", "sh /root/install.sh")
	if err := wait(); err != nil {
		t.Fatal(f.read("apply.log"))
	}
	contains(t, f.read("apply.log"), `role = "web"`)
	contains(t, bed.Sh(t, "h1", "cat /root/site"), "web after first")
	lacks(t, f.planIsEmpty(), "drift")

	contains(t, f.run(0, "tofu", "output", "-raw", "for_windows"), "#ps1_sysnative\n", `"id":"win"`)

	t.Log("a state from before there was os")
	f.forget("os")
	f.planIsEmpty()

	t.Log("drift, and a change to the tree")
	bed.Sh(t, "h1", "rm /root/site")
	contains(t, f.planChanges(), "/root/site (in site)")
	f.edit("salt/site.sls", "after", "later than")
	f.apply()
	contains(t, bed.Sh(t, "h1", "cat /root/site"), "web later than first")

	t.Log("new grains need a new token, and destroying revokes the key")
	f.edit("main.tf", `role = "web"`, `role = "db"`)
	contains(t, f.planChanges(), "salt_enrollment.web must be replaced")
	contains(t, f.pinch("key", "list", "accepted"), "web")
	f.run(0, "tofu", "destroy", "-auto-approve")
	lacks(t, f.pinch("key", "list", "accepted"), "web")
}
