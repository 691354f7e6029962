package grains

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// packageArch adds osarch, the package manager's name for the architecture.
// The package manager is asked only where its files leave doubt, as under a 64-bit kernel with 32-bit programs.
func (c collector) packageArch(ctx context.Context) {
	machine := c.Text("cpuarch")
	ask := func(argv ...string) {
		c.SetLazy("osarch", func() any { return cmp.Or(c.output(ctx, argv...), machine) })
	}
	switch family := c.Text("os_family"); {
	case family == "Debian":
		usual := map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[machine]
		if c.exists("var/lib/dpkg/info/libc6:"+usual+".list") && !c.exists("var/lib/dpkg/arch") {
			c.Set("osarch", usual)
		} else {
			ask("dpkg", "--print-architecture")
		}
	case (family == "RedHat" || family == "Suse") && machine != "x86_64" && machine != "aarch64":
		ask("rpm", "--eval", "%{_host_cpu}")
	default:
		c.Set("osarch", machine)
	}
}

// services adds the grains about the init system and the boot.
func (c collector) services(ctx context.Context) {
	c.Set("init", c.initSystem())
	if id := cmp.Or(c.read("etc/machine-id"), c.read("var/lib/dbus/machine-id")); id != "" {
		c.Set("machine_id", id)
	}
	if c.installed("systemctl") && c.installed("localectl") {
		c.SetLazy("systemd", func() any { return systemdInfo(c.output(ctx, "systemctl", "--version")) })
	}
	if c.installed("selinuxenabled") {
		mode := map[string]string{"1": "Enforcing", "0": "Permissive"}[c.read("sys/fs/selinux/enforce")]
		c.Set("selinux", value.NewDict("enabled", mode != "", "enforced", cmp.Or(mode, "Disabled")))
	}
	c.Set("transactional", c.installed("transactional-update"))
	c.SetLazy("kernelparams", func() any { return kernelParams(c.read("proc/cmdline")) })
}

func (c collector) installed(program string) bool {
	return slices.ContainsFunc([]string{"usr/bin", "usr/sbin", "bin", "sbin"}, func(dir string) bool {
		return c.exists(path.Join(dir, program))
	})
}

func (c collector) initSystem() string {
	if c.exists("run/systemd/system") {
		return "systemd"
	}
	for i, word := range strings.Split(c.read("proc/1/cmdline"), "\x00") {
		switch program := path.Base(word); program {
		case "supervisord", "dumb-init", "tini", "runit":
			return program
		case "my_init":
			return "runit"
		case "init":
			if i == 0 {
				return c.initProgram()
			}
		}
	}
	return "unknown"
}

// initProgram tells the programs that are called init apart by their content.
func (c collector) initProgram() string {
	program := strings.ToLower(c.read("sbin/init"))
	for _, name := range []string{"upstart", "sysvinit", "systemd"} {
		if strings.Contains(program, name) {
			return name
		}
	}
	return "unknown"
}

func systemdInfo(output string) *value.Dict {
	first, rest, _ := strings.Cut(output, "\n")
	version, _, _ := strings.Cut(strings.TrimPrefix(first, "systemd "), " ")
	features, _, _ := strings.Cut(rest, "\n")
	return value.NewDict("version", version, "features", features)
}

func kernelParams(cmdline string) *value.List {
	quoted := false
	params := value.NewList()
	for word := range strings.FieldsFuncSeq(cmdline, func(r rune) bool {
		quoted = quoted != (r == '"')
		return r == ' ' && !quoted
	}) {
		if name, text, ok := strings.Cut(strings.ReplaceAll(word, `"`, ""), "="); ok {
			params.Append(value.Tuple{name, text})
		} else {
			params.Append(value.Tuple{name, nil})
		}
	}
	return params
}
