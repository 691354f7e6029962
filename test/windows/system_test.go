package windows

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/testbed/wine"
)

const (
	chocolateyRoot = `C:\ProgramData\chocolatey`
	standIn        = chocolateyRoot + `\bin\choco.exe`
	machineVars    = `"HKLM\SYSTEM\CurrentControlSet\Control\Session Manager\Environment"`
)

func TestSystemModules(t *testing.T) {
	t.Parallel()
	machine := wine.Up(t)
	netapi, err := os.ReadFile("testdata/netapi32.c")
	must(t, err)
	machine.ReplaceLibrary(t, "pinch-agent.exe", "netapi32", string(netapi))
	h := startSystemHost(t, machine)
	h.refuses("chocolatey.installed", "name: git", "chocolatey.bootstrapped")
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s", "-o", h.machine.Path(standIn), "./testdata/standin")
	build.Env = append(build.Environ(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0")
	if messages, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, messages)
	}
	// In this order, since the last removes the stand-in.
	for _, test := range []struct {
		name string
		run  func(systemHost)
	}{
		{"values", registryValues}, {"keys", registryKeys}, {"permissions", registryPermissions},
		{"environ", permanentVariables}, {"path", machinePath},
		{"services", windowsServices}, {"accounts", windowsAccounts}, {"machine", machineFacts}, {"foreign", foreignModules},
		{"packages", chocolateyPackages}, {"sources", chocolateySources}, {"unbootstrap", chocolateyRemoval},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(systemHost{t, h.machine, h.tunnel}) })
	}
}

func (h systemHost) read(path string) string {
	text, _ := os.ReadFile(h.machine.Path(path))
	return string(text)
}

func (h systemHost) write(path, text string) {
	h.t.Helper()
	_ = os.MkdirAll(filepath.Dir(h.machine.Path(path)), 0o755)
	if err := os.WriteFile(h.machine.Path(path), []byte(text), 0o644); err != nil {
		h.t.Fatal(err)
	}
}

func registryValues(h systemHost) {
	const key = `HKLM\SOFTWARE\Example\Values`
	for _, c := range []struct{ kind, given, read, shown string }{
		{"REG_SZ", "12", "'12'", "12"},
		{"REG_DWORD", "'12'", "12", "0xc"},
		{"REG_DWORD", "4294967295", "4294967295", "0xffffffff"},
		{"REG_QWORD", "18446744073709551615", "18446744073709551615", ""},
		{"REG_EXPAND_SZ", `'%SystemRoot%\x'`, `'%SystemRoot%\x'`, `%SystemRoot%\x`},
		{"REG_SZ", `'%SystemRoot%\x'`, `'%SystemRoot%\x'`, `%SystemRoot%\x`},
		{"REG_SZ", "Zoë 🙂" + strings.Repeat("x", 600), "Zoë 🙂" + strings.Repeat("x", 600), "Zo"},
		{"REG_MULTI_SZ", "[a, b c]", "[a, b c]", `a\0b c`},
		{"REG_MULTI_SZ", "[]", "[]", ""},
		{"REG_BINARY", "!!binary AP8B", "!!binary AP8B", "00FF01"},
		{"REG_NONE", "null", "!!binary ''", ""},
	} {
		h.converges("reg.present", "name: "+key+", vname: v, vtype: "+c.kind+", vdata: "+c.given, "reg: {Added: {Key: "+key+", Entry: v, Value: "+c.read+"}}")
		h.gives("reg.read_value", `hive: HKEY_LOCAL_MACHINE, key: software\example\values, vname: V`, "{success: true, vtype: "+c.kind+", vdata: "+c.read+"}")
		if c.shown != "" {
			h.registryShows(key, "v "+c.kind+" "+c.shown)
		}
	}
	const place = `hive: HKLM, key: SOFTWARE\Example\Values`
	h.gives("reg.read_value", place, "{success: true, vname: (Default), vdata: (value not set)}")
	h.converges("reg.present", "name: "+key+", vdata: plain", "reg: {Added: {Entry: (Default), Value: plain}}")
	h.converges("reg.absent", "name: "+key, "reg: {Removed: {Entry: (Default)}}")
	h.converges("reg.absent", "name: "+key+", vname: v", "reg: {Removed: {Entry: v}}")
	h.gives("reg.read_value", place+", vname: v", "{success: false, vdata: null}")
	h.gives("reg.delete_value", place+", vname: v", "null")
	h.gives("reg.list_values", place, "[]")
	h.refuses("reg.present", "name: "+key+", vtype: REG_DWORD, vdata: 4294967296", "does not fit")
	h.refuses("reg.present", "name: "+key+", vdata: 1.10", "put it in quotes")
	h.refuses("reg.present", "name: HKLM/SOFTWARE/Example", "is not a hive")
}

func registryKeys(h systemHost) {
	h.converges("reg.present", `name: HKLM\SOFTWARE\Narrow\a\b, vname: bits, vdata: 32, use_32bit_registry: true`, "reg: {Added: {Value: '32'}}")
	h.registryShows(`HKLM\SOFTWARE\Wow6432Node\Narrow\a\b`, "bits REG_SZ 32")
	h.gives("reg.key_exists", `hive: HKLM, key: SOFTWARE\Narrow`, "false")
	h.converges("reg.key_absent", `name: HKLM\SOFTWARE\Narrow, use_32bit_registry: true`, `reg: {Removed: {Key: HKLM\SOFTWARE\Narrow}}`)

	h.gives("reg.set_value", `hive: HKCU, key: Software\Brief\a, vname: v, vdata: x, volatile: true`, "true")
	h.refuses("reg.present", `name: HKCU\Software\Brief\a\lasting`, "creating") // nothing lasting can go below a volatile key
	h.gives("reg.list_keys", `hive: HKCU, key: Software\Brief`, "[a]")
	h.gives("reg.value_exists", `hive: HKCU, key: Software\Brief\a, vname: v`, "true")
	h.gives("reg.delete_key_recursive", `hive: HKCU, key: Software\Brief`, `{Deleted: [HKCU\Software\Brief\a, HKCU\Software\Brief], Failed: []}`)
	h.gives("reg.list_keys", `hive: HKCU, key: Software\Brief`, `[false, 'Cannot find key: HKCU\Software\Brief']`)
	for _, root := range []string{`HKCU`, `HKCU\`, `HKLM\SOFTWARE`, `HKLM\\SOFTWARE\`} {
		h.refuses("reg.key_absent", "name: "+root, "too near the root")
	}

	h.write(`C:\example.reg`, "REGEDIT4\r\n\r\n[HKEY_CURRENT_USER\\Software\\Imported]\r\n\"v\"=dword:00000007\r\n")
	h.gives("reg.import_file", `source: 'C:\example.reg'`, "true")
	h.gives("reg.read_value", `hive: HKCU, key: Software\Imported, vname: v`, "{vdata: 7}")
}

func registryPermissions(h systemHost) {
	const key = `name: HKLM\SOFTWARE\Guarded, vname: v, vdata: x, `
	h.converges("reg.present", key+"win_owner: S-1-5-18, win_perms: {Users: {perms: read}}", "reg: {Added: {Owner: S-1-5-18}}, owner: SYSTEM, grant_perms: {Users: {permissions: read}}")
	h.converges("reg.present", key+"win_deny_perms: {Guests: {perms: [set_value, delete], applies_to: subkeys_only}}", "deny_perms: {Guests: {applies_to: subkeys_only}}")
	h.reports("reg.present", key+"win_perms: {Administrators: {perms: full_control}}, win_perms_reset: true", `result: true, changes: {remove_perms: {
		Users: {grant: {applies to: This key and subkeys, permissions: Read}},
		Guests: {deny: {applies to: Subkeys only, permissions: [Delete, Set Value]}}}}`)
	h.refuses("reg.present", key+"win_perms: {Users: {perms: modify}}", "'modify' is none of")
	h.refuses("reg.present", key+"win_owner: nobody", "does not exist")
}

func permanentVariables(h systemHost) {
	h.converges("environ.setenv", "name: Colour, value: red, permanent: HKLM", "Colour: red")
	h.registryShows(machineVars, "Colour REG_SZ red")
	h.converges("environ.setenv", "name: Colour, value: red, permanent: true", "Colour: red")
	h.registryShows(`HKCU\Environment`, "Colour REG_SZ red")
	h.converges("environ.setenv", "name: COLOUR, value: false, false_unsets: true, permanent: HKLM", "COLOUR: null")
	h.converges("environ.setenv", `name: tmp, value: '%SystemRoot%\Temp\', permanent: HKLM`, `tmp: '%SystemRoot%\Temp\'`)
	h.registryShows(machineVars, `TMP REG_EXPAND_SZ %SystemRoot%\Temp\`)
	h.gives("environ.has_value", "key: sYsTeMrOoT", "true")
	h.refuses("environ.setenv", "name: a, value: b, permanent: HKLM, clear_all: true", "cannot go with permanent")
	h.refuses("environ.setenv", "name: a, value: b, permanent: machine", "True, HKCU or HKLM")
}

func machinePath(h systemHost) {
	const folder = `'C:\Program Files\Example'`
	h.converges("win_path.exists", "name: "+folder+", index: 0", "index: {old: null, new: 0}")
	h.registryShows(machineVars, `REG_EXPAND_SZ C:\Program Files\Example;%SystemRoot%`)
	h.gives("win_path.exists", "path: 'c:/program files/example/'", "true")
	h.converges("win_path.exists", "name: "+folder+", index: -1", "index: {new: -1}")
	h.converges("win_path.absent", "name: "+folder, "removed: "+folder)
	h.gives("slsutil.renderer", `string: "{{ salt.win_path.add('%SystemDrive%/new', 0) and salt.environ.get('Path')[:7] | json }}"`, `'C:\new;'`)
	h.refuses("win_path.exists", `name: 'C:\a;C:\b'`, "semicolon")
}

func windowsServices(h systemHost) {
	h.refuses("service.running", "name: Example", "no such service")
	h.reports("service.dead", "name: Example", "result: true, changes: {}")
	h.gives("service.status", "name: Example", "Not Found")
	h.gives("service.create", `name: Example, bin_path: '`+standIn+`', exe_args: 'service C:\service.log', display_name: An example, description: Zoë`,
		`{BinaryPath: '"`+standIn+`" service C:\service.log', StartType: Manual, Status: Stopped, Description: Zoë, ServiceType: [Win32 Own Process]}`)
	h.refuses("service.running", "name: An example", "display name of Example")
	h.converges("service.running", "name: Example", "Example: true")
	h.gives("service.status", "name: 'exam*'", "{Example: true}")
	h.converges("service.running", "name: Example, enable: true", "Example: true")
	h.registryShows(`HKLM\SYSTEM\CurrentControlSet\Services\Example`, "Start REG_DWORD 0x2")
	h.gives("state.high", "concurrent: true, data: {a: {test: [succeed_with_changes]}, Example: {service: [running, watch: [a]]}}",
		"{service_|-Example_|-Example_|-running: {result: true, changes: {Example: true}}}")
	h.converges("service.dead", "name: Example", "Example: false")
	if log := h.read(`C:\service.log`); log != "start\nstop\nstart\nstop\n" {
		h.t.Errorf("the service logged %q", log)
	}
	h.converges("service.disabled", "name: Example", "Example: true")
	h.refuses("service.running", "name: Example", "set enable to True")
	h.converges("service.enabled", "name: Example, start_type: manual", "Example: true")
	h.gives("service.modify", "name: Example, dependencies: [Spooler, Tcpip], error_control: ignore", "{ErrorControl: Ignore}")
	h.gives("service.delete", "name: Example", "true")
	h.gives("service.missing", "name: Example", "true")
}

// windowsAccounts is short, because Wine keeps no accounts: it answers only the lookup of names.
func windowsAccounts(h systemHost) {
	h.gives("user.get_user_sid", "username: Administrators", "S-1-5-32-544")
	h.gives("user.info", "name: nobody", "{}")
	h.reports("user.absent", "name: nobody", "result: true, changes: {}")
	h.reports("user.present", "name: nobody, password: secret, test: true", "result: null")
	h.refuses("user.present", "name: nobody, uid: 1000", "'uid' is not supported")

	h.converges("group.present", "name: Équipe, members: [S-1-5-21-9-9-9-9]", "name: Équipe, members: [S-1-5-21-9-9-9-9]")
	h.refuses("user.present", "name: Bob, password: short", "does not meet the policy")
	h.converges("user.present", `name: Bob, password: sécret, fullname: B, home: 'D:\b', groups: [Équipe], expire: 2030-12-31,
		win_homedrive: 'H:', win_profile: P, win_logonscript: L, win_description: D`,
		`name: Bob, uid: S-1-5-21-1-2-3-1001, fullname: B, groups: [Équipe], expiration_date: '2030-12-31 00:00:00', homedrive: 'H:', profile: P,
		logonscript: L, description: D, failed_logon_attempts: 3, successful_logon_attempts: 4, expired: false, account_disabled: false`)
	h.gives("user.update", "name: bob, password: another, expired: true, account_disabled: true", "true")
	h.gives("user.rename", "name: bob, new_name: Rob", "true")
	h.gives("user.info", "name: rob", `{name: Rob, home: 'D:\b', expired: true, account_disabled: true}`)
	h.gives("user.list_users", "", "[Rob]")
	h.converges("group.present", "name: Équipe, delusers: [S-1-5-21-9-9-9-9]", "Final: remove S-1-5-21-9-9-9-9")
	h.gives("group.info", "name: Équipe", `{members: ['PC\Bob']}`)
	h.gives("group.list_groups", "", "[Équipe]")
	h.converges("user.present", "name: rob, groups: []", "groups: []")
	h.converges("user.absent", "name: rob", "rob: removed")
	h.converges("group.absent", "name: Équipe", "Équipe: ''")
	h.gives("user.list_users", "", "[]")
}

func machineFacts(h systemHost) {
	h.gives("disk.usage", "", `{'C:\': {filesystem: 'C:\'}}`)
	if up, _ := h.run("status.uptime", "").Value.Any.(float64); up <= 0 {
		h.t.Errorf("the uptime is %v", up)
	}
	boot := h.run("system.boot_id", "")
	if len(value.Str(boot.Value.Any)) != len("133000000000000000") {
		h.t.Errorf("the boot ID is %v %s", boot.Value.Any, boot.Error)
	}
	h.gives("system.boot_id", "", value.Repr(boot.Value.Any))
	h.gives("system.get_pending_reboot", "", "false")
	h.gives("reg.set_value", `hive: HKLM, key: SOFTWARE\Microsoft\Windows\CurrentVersion\Component Based Servicing\RebootPending`, "true")
	h.gives("system.get_pending_reboot", "", "true")

	h.gives("reg.set_value", `hive: HKLM, key: SYSTEM\CurrentControlSet\Control\TimeZoneInformation, vname: TimeZoneKeyName, vdata: Romance Standard Time`, "true")
	h.gives("timezone.get_zone", "", "Europe/Paris")
	h.reports("timezone.system", "name: Europe/Paris", "result: true, changes: {}")
	h.reports("timezone.system", "name: Tokyo Standard Time, test: true", "result: null")
	h.refuses("timezone.system", "name: Europe/Atlantis", "there is no time zone")
}

func foreignModules(h systemHost) {
	h.gives("state.high", "concurrent: true, data: {git: {pkg: [installed]}}", `{pkg_|-git_|-git_|-installed: {result: false, comment:
		"<data>: 'pkg.installed' is not available on Windows: it works only on Linux, FreeBSD and macOS; use the chocolatey states and functions"}}`)
	if refusal := h.run("sysctl.get", "name: a").Error; !strings.HasSuffix(refusal, "it works only on Linux") {
		h.t.Errorf("sysctl.get gave %q", refusal)
	}
	h.gives("slsutil.renderer", `string: "{{ ['cron.ls' in salt, 'status.loadavg' in salt, 'reg.read_value' in salt] }}"`, "[false, false, true]")
}

func chocolateyPackages(h systemHost) {
	h.converges("chocolatey.installed", "name: Git, version: '1.9.0'", "git: {old: '', new: [1.9.0]}, chocolatey-core.extension: {new: [1.4.0]}")
	h.reports("chocolatey.installed", "name: git, version: '1.9'", "result: true, changes: {}")
	h.gives("chocolatey.version", "name: git, check_remote: true", "{git: {installed: [1.9.0], available: [2.1.0]}}")
	h.converges("chocolatey.upgraded", "name: git", "git: {old: [1.9.0], new: [2.1.0]}")
	h.reports("chocolatey.upgraded", "name: git, version: 2.1.0-beta1", "result: true, changes: {}")
	h.converges("chocolatey.installed", `name: git, version: 2.0.0, package_args: '/Dir:"C:\a b" & x'`, "git: {old: [2.1.0], new: [2.0.0]}")
	if calls := h.read(chocolateyRoot + `\calls`); !strings.Contains(calls, `--version=2.0.0 --force --package-parameters=/Dir:"C:\a b" & x`+"\n") {
		h.t.Errorf("choco was run as:\n%s", calls)
	}
	h.reports("chocolatey.uninstalled", "name: git, version: 1.9.0", "result: true, changes: {}")
	h.converges("chocolatey.uninstalled", "name: git", "git: {old: [2.0.0], new: ''}")
	h.reports("chocolatey.installed", "name: driver", "result: true, warnings: [The host must be restarted to finish with driver (exit code 3010)]")
	h.refuses("chocolatey.installed", "name: broken", "exit code 1603:\nThe install of broken")
	h.refuses("chocolatey.uninstalled", "name: all", "not the name of one package")
	h.gives("chocolatey.list", "narrow: nothing", "{}")
}

func chocolateySources(h systemHost) {
	h.converges("chocolatey.source_present", `name: own, source_location: 'C:/feed', username: 'a"<b', password: Zoë's secret`,
		`own: {old: '', new: {'URL: ': 'C:/feed', 'User: ': 'a"<b'}}`)
	calls, passwords := h.read(chocolateyRoot+`\calls`), h.read(chocolateyRoot+`\passwords`)
	if strings.Contains(calls, "secret") || !strings.HasPrefix(passwords, "Zoë's secret\n") {
		h.t.Errorf("choco decrypted %q, and was run as:\n%s", passwords, calls)
	}
}

func chocolateyRemoval(h systemHost) {
	h.reports("chocolatey.bootstrapped", "name: x, source: 'C:\\missing.ps1'", "result: true, changes: {}")
	h.refuses("chocolatey.unbootstrapped", "name: x", "does not look like")
	h.write(chocolateyRoot+`\helpers\chocolateyInstaller.psm1`, "")
	h.gives("win_path.add", `path: '`+chocolateyRoot+`\bin'`, "true")
	h.gives("environ.setval", `key: ChocolateyInstall, val: x, permanent: HKLM`, "x")
	h.converges("chocolatey.unbootstrapped", "name: x", "old: 2.4.1, new: null")
	h.gives("win_path.exists", `path: '`+chocolateyRoot+`\bin'`, "false")
	h.reports("environ.setenv", "name: ChocolateyInstall, value: false, false_unsets: true, permanent: HKLM", "result: true, changes: {}")
}
