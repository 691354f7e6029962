package cli

import "testing"

const forWindows = `
-- etc/salt/roster --
web1: {host: 127.0.0.1, port: 1}
-- srv/salt/top.sls --
base: {'*': [site]}
-- srv/salt/site.sls --
HKLM\SOFTWARE\Example: {reg.present: [vdata: x]}
{% if 'reg.read_value' in salt %}
git: {chocolatey.installed: [versoin: '2']}
{% endif %}
vim: {pkg.installed: []}
mounts: {module.run: [mount.active: []]}
`

func TestConditionsLeaveAStatesOwnPassword(t *testing.T) {
	f := newFolder(t, nil, "-- srv/salt/site.sls --\nit: {test.succeed_with_changes: [password: {a: b}, onlyif: 'true']}\n")
	f.run("call", "state.apply", "site").want(0, "changed=1")
}

func TestOtherPlatformsModules(t *testing.T) {
	f := newFolder(t, nil, forWindows)
	f.run("lint", "--grains", "{kernel: Windows}").want(1, "did you mean 'version'?")
	f.run("lint", "--grains", "{os: Windows}").want(1, "site.sls:5:", "'pkg.installed' is not available on Windows", "'mount.active' is not available on Windows")
	f.run("lint", "--grains", "{kernel: Linux}").want(1, "site.sls:1:", "'reg.present' is not available on Linux: it works only on Windows", "1 error")
	f.run("doc", "system").want(0, "Restarts and stops the host.")
	f.run("doc", "service.create").want(0, "bin_path", "It works on Windows.")
	f.run("call", "reg.key_exists", "HKLM", "x").want(20, "is not available on Linux: it works only on Windows")
}
