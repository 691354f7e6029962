package windows

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"io"
	"regexp"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

func grainsDescribeWindows(m minion) {
	for name, pattern := range map[string]string{
		"os": "Windows", "os_family": "Windows", "kernel": "Windows", "cpuarch": "AMD64", "kernelrelease": `\d+\.\d+\.\d+`,
		"osrelease": `\d+`, "osfinger": `Windows-\d+`, "osfullname": `Microsoft Windows \d+.*`, "num_cpus": `[1-9]\d*`, "mem_total": `[1-9]\d{2,}`,
		"windowsdomaintype": "Workgroup|Unjoined", "shell": `(?i)C:\\windows\\system32\\cmd.exe`, "path": `(?i).*system32.*`,
		"ipv4": `.*'127\.0\.0\.1'.*`, "username": `\w+`, "nodename": ".+", "fqdn": `[\w.-]+`, "cpu_model": ".+", "locale_info": `.*'cp\d+'.*`,
	} {
		if got := value.Str(m.call("grains.get", name)); !regexp.MustCompile("^(?:" + pattern + ")$").MatchString(got) {
			m.Errorf("the grain %s is %q", name, got)
		}
	}
}

func staticGrainsAreWhereSaltKeepsThem(m minion) {
	m.converges("role: {grains.present: [value: web]}")
	m.holds(`C:\ProgramData\Salt Project\Salt\conf\grains`, "role: web\n")
	m.machine.Cmd(m, `reg add "HKLM\SOFTWARE\Salt Project\salt" /v root_dir /d C:\elsewhere /f`)
	defer m.machine.Cmd(m, `reg delete "HKLM\SOFTWARE\Salt Project" /f`)
	m.put(`C:\elsewhere\conf\grains`, "\ufeffrole: db\r\n")
	m.gives("db", "grains.get", "role")
}

// packs puts a.zip and a.tar in the tree, with files that each hold their own name.
func (m minion) packs(names ...string) {
	var zipped, tarred bytes.Buffer
	zipper, tarrer := zip.NewWriter(&zipped), tar.NewWriter(&tarred)
	for _, name := range names {
		member, err := zipper.Create(name)
		must(m, err)
		must(m, tarrer.WriteHeader(&tar.Header{Name: name, Mode: 0o444, Size: int64(len(name))}))
		_, err = io.WriteString(io.MultiWriter(member, tarrer), name)
		must(m, err)
	}
	must(m, zipper.Close())
	must(m, tarrer.Close())
	m.files["a.zip"], m.files["a.tar"] = zipped.String(), tarred.String()
}

func archivesAreExtracted(m minion) {
	m.packs("app/a.txt", `app\bin\b.exe`)
	for _, format := range []string{"zip", "tar"} {
		dir := `C:\unpacked\` + format
		state := "'" + dir + "': {archive.extracted: [source: 'salt://a." + format + "', user: " + value.Str(m.call("grains.get", "username"))
		m.converges(state + "]}")
		m.holds(dir+`\app\bin\b.exe`, `app\bin\b.exe`)
		m.put(dir+`\app\stray`, "")
		m.call("file.set_attributes", dir+`\app\a.txt`, "readonly=True")
		m.succeeds(state + ", overwrite: True]}")
		m.lists(dir+`\app`, "a.txt", "bin", "stray")
		m.succeeds(state + ", overwrite: True, clean: True]}")
		m.lists(dir+`\app`, "a.txt", "bin")
	}
	for _, cwd := range []string{"cwd=None", `cwd=C:\windows`} {
		m.gives(value.NewList("unpacked/zip/app/a.txt"), "archive.zip", `C:\unpacked\again.zip`, `C:\unpacked\zip\app\a.txt`, cwd)
	}
}

func archiveNamesAreVetted(m minion) {
	for name, reason := range map[string]string{
		`..\x`: "leads out", `a\..\..\x`: "leads out", "C:x": "colon", `C:\x`: "colon", "a.txt:stream": "colon",
		"a/NUL": "device", "com1.txt": "device", "a/.. /x": "dot or a space",
	} {
		m.packs(name)
		for _, format := range []string{"zip", "tar"} {
			m.refuses("archive.extracted", `name: 'C:\refused\in', enforce_toplevel: False, source: 'salt://a.`+format+`'`, reason)
		}
	}
	if m.exists(`C:\refused`) {
		m.Error("a refused archive left something")
	}
}

func hostsFileHasCRLF(m minion) {
	const hosts = `C:\windows\system32\drivers\etc\hosts`
	m.put(hosts, "\ufeff# comment\r\n\r\n10.0.0.9 old\r\n")
	m.converges(`
db: {host.present: [ip: 10.0.0.1]}
old: {host.absent: [ip: 10.0.0.9]}
`)
	m.holds(hosts, "# comment\r\n\r\n10.0.0.1\t\tdb\r\n")
}

func keysGoWhereSSHDLooks(m minion) {
	const key = "AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g"
	const shared = `C:\ProgramData\ssh\administrators_authorized_keys`
	me := value.Str(m.call("grains.get", "username")) // an administrator, under Wine
	state := func(function string) string {
		return key + ": {ssh_auth." + function + ": [user: " + me + ", enc: ssh-ed25519]}"
	}
	m.converges(state("present"))
	m.holds(shared, "ssh-ed25519 "+key+" \n")
	m.put(shared, "# kept\r\nssh-ed25519 "+key+"\r\n")
	contains(m, value.Repr(m.succeeds(state("present"))[0].Get("warnings")), "sshd will ignore these keys") // Wine has the user own it
	m.converges(state("absent"))
	m.holds(shared, "# kept\r\n")

	manage := "mine: {ssh_auth.manage: [user: " + me + ", ssh_keys: []]}\n"
	m.put(shared, "ssh-ed25519 "+key+"\n")
	rivals := m.apply(manage + key + ": {ssh_auth.present: [user: SYSTEM, enc: ssh-ed25519, config: '" + shared + "']}")
	contains(m, rivals[0].Text("comment"), "list all of their keys in one")
	m.converges(manage)
	m.put(shared, "\xff\xfe#\x00\n\x00")
	m.refuses("ssh_auth.present", "name: "+key+", user: "+me+", enc: ssh-ed25519", "UTF-16")

	m.put(`C:\ProgramData\ssh\sshd_config`, "#Match Group administrators\r\n#  AuthorizedKeysFile __PROGRAMDATA__/ssh/administrators_authorized_keys\r\n")
	m.converges(state("present"))
	home := strings.TrimSpace(m.machine.Cmd(m, "echo %USERPROFILE%"))
	m.holds(home+`\.ssh\authorized_keys`, "ssh-ed25519 "+key+" \n")
}
