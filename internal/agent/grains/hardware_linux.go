package grains

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

const dmiDir = "sys/class/dmi/id/"

func (c collector) hardware() {
	c.setLazily(c.processors, "num_cpus", "cpu_model", "cpu_flags")
	c.setLazily(c.disks, "disks", "ssds")
	memory := colonFields(c.read("proc/meminfo"))
	c.Set("mem_total", megabytes(memory["MemTotal"]))
	c.Set("swap_total", megabytes(memory["SwapTotal"]))
	c.Set("efi", c.exists("sys/firmware/efi/efivars"))
	c.SetLazy("efi-secure-boot", func() any {
		return strings.HasSuffix(c.read("sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"), "\x01")
	})
	if !c.exists(path.Clean(dmiDir)) {
		c.deviceTree()
		return
	}
	for _, grain := range [][2]string{
		{"biosversion", "bios_version"}, {"biosvendor", "bios_vendor"}, {"biosreleasedate", "bios_date"},
		{"boardname", "board_name"}, {"productname", "product_name"}, {"manufacturer", "sys_vendor"},
		{"serialnumber", "product_serial"},
	} {
		c.SetLazy(grain[0], func() any { return c.read(dmiDir + grain[1]) })
	}
	c.SetLazy("uuid", func() any { return strings.ToLower(c.read(dmiDir + "product_uuid")) })
}

// deviceTree describes a board whose firmware has no DMI tables, as most with ARM, POWER or RISC-V.
func (c collector) deviceTree() {
	property := func(name string) string { return strings.TrimRight(c.read("proc/device-tree/"+name), "\x00") }
	model := property("model")
	if model == "" {
		return
	}
	if maker, product, ok := strings.Cut(model, ","); ok {
		c.Set("manufacturer", maker)
		model = product
	}
	c.Set("productname", model)
	if serial := cmp.Or(property("serial-number"), property("system-id")); serial != "" {
		c.Set("serialnumber", serial)
	}
}

func megabytes(text string) int64 {
	kilobytes, _ := strconv.ParseInt(strings.TrimSuffix(text, " kB"), 10, 64)
	return kilobytes / 1024
}

func (c collector) processors() *value.Dict {
	text := c.read("proc/cpuinfo")
	fields := colonFields(text)
	count := strings.Count("\n"+text, "\nprocessor")
	// Old ARM kernels name the model under this key, and number the processors only if there are several.
	oldARM, _, _ := strings.Cut(fields["Processor"], "-")
	if oldARM != "" {
		count = max(count, 1)
	}
	return value.NewDict(
		"num_cpus", count,
		"cpu_model", cmp.Or(fields["model name"], fields["cpu"], fields["vendor_id"], oldARM, "Unknown"),
		"cpu_flags", strings.Fields(cmp.Or(fields["flags"], fields["Features"])),
	)
}

func (c collector) disks() *value.Dict {
	byRotation := map[string][]string{}
	devices, _ := fs.ReadDir(c.root, "sys/block")
	for _, device := range devices {
		dir := "sys/block/" + device.Name()
		if target, _ := fs.ReadLink(c.root, dir); !strings.HasPrefix(target, "../devices/virtual/") {
			rotation := c.read(dir + "/queue/rotational")
			byRotation[rotation] = append(byRotation[rotation], device.Name())
		}
	}
	return value.NewDict("disks", byRotation["1"], "ssds", byRotation["0"])
}

func (c collector) virtualisation(ctx context.Context) {
	if kind := c.containerKind(); kind != "" {
		c.Set("virtual", "container")
		c.Set("virtual_subtype", kind)
		return
	}
	c.SetLazy("virtual", func() any { return c.hypervisor(ctx) })
}

func (c collector) containerKind() string {
	cgroups := c.read("proc/1/cgroup")
	switch manager := c.read("run/systemd/container"); {
	case strings.HasPrefix(manager, "lxc") || strings.Contains(cgroups, ":/lxc/"):
		return "LXC"
	case c.exists(".dockerenv") || strings.Contains(cgroups, ":/docker/"):
		return "Docker"
	case c.exists("run/.containerenv"):
		return "Podman"
	}
	return ""
}

// hypervisor asks systemd, which reads CPUID, and without it goes by the firmware's maker.
func (c collector) hypervisor(ctx context.Context) string {
	if found := c.output(ctx, "systemd-detect-virt"); found != "" {
		names := map[string]string{"none": "physical", "vmware": "VMware", "microsoft": "VirtualPC", "amazon": "Nitro", "google": "gce"}
		return cmp.Or(names[found], found)
	}
	firmware := c.read(dmiDir+"sys_vendor") + " " + c.read(dmiDir+"product_name")
	for _, maker := range [][2]string{
		{"QEMU", "kvm"}, {"KVM", "kvm"}, {"VMware", "VMware"}, {"VirtualBox", "VirtualBox"}, {"Xen", "xen"},
		{"Amazon EC2", "Nitro"}, {"Google", "gce"}, {"Virtual Machine", "VirtualPC"}, {"Parallels", "Parallels"},
	} {
		if strings.Contains(firmware, maker[0]) {
			return maker[1]
		}
	}
	return "physical"
}
