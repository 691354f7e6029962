package provider

import "testing"

func TestAStateFromBeforeWinRMPlansNothing(t *testing.T) {
	t.Parallel()
	f := newFolder(t, nil, "")
	f.write("salt/site.sls", "nothing: test.nop")
	f.write("main.tf", `
resource "salt_host" "all" {
  for_each = toset(["a", "b"])
  host     = each.key
  type     = "local"
}
locals {
  hosts = values(salt_host.all)
  peers = { object = salt_host.all, map = tomap(salt_host.all), tuple = local.hosts, list = tolist(local.hosts) }
}
resource "salt_apply" "whole" {
  for_each = toset(["object", "map", "tuple", "list"])
  host     = salt_host.all["a"]
  peers    = local.peers[each.key]
  sls      = ["site"]
}
resource "salt_apply" "by_hand" {
  host = { host = "c", type = "local" }
  sls  = ["site"]
}`)
	f.apply()
	f.forget("https", "use_ntlm", "cacert", "cert_thumbprint", "insecure", "shell_type")
	f.planIsEmpty()
}
