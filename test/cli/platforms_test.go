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
`

func TestOtherPlatformsModules(t *testing.T) {
	f := newFolder(t, nil, forWindows)
	f.run("lint", "--grains", "{kernel: Windows}").want(1, "did you mean 'version'?")
	f.run("lint", "--grains", "{kernel: Linux}").want(0, "Checked 1 state")
	f.run("doc", "service.create").want(0, "bin_path", "It works on Windows.")
	f.run("call", "reg.key_exists", "HKLM", "x").want(20, "is not available on Linux: it works only on Windows")
}
