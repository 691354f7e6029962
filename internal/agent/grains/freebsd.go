package grains

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"sync"

	"github.com/pinch/pinch/internal/lang/value"
)

func (c collector) freeBSD(ctx context.Context, kernel sysctl) {
	c.bsd(ctx, kernel)
	for _, name := range []string{"os", "os_family", "osfullname"} {
		c.Set(name, "FreeBSD")
	}
	// A jail's programs may be older than its kernel. The script that tells their version holds it as a constant.
	release, _, _ := strings.Cut(cmp.Or(assignments(c.read("bin/freebsd-version"))["USERLAND_VERSION"], c.Text("kernelrelease")), "-")
	c.Set("osrelease", release)
	c.Set("cpu_model", kernel.text("hw.model"))
	c.SetLazy("cpu_flags", func() any { return bootFlags(c.read("var/run/dmesg.boot")) })
	c.Set("mem_total", kernel.number("hw.physmem")>>20)
	c.Set("swap_total", kernel.number("vm.swap_total")>>20)
	c.setLazily(func() *value.Dict { return geomDisks(c.output(ctx, "geom", "disk", "list")) }, "disks", "ssds")

	firmware := sync.OnceValue(func() map[string]string { return assignments(c.output(ctx, "kenv")) })
	for _, grain := range [][2]string{
		{"biosversion", "bios.version"}, {"biosvendor", "bios.vendor"}, {"biosreleasedate", "bios.reldate"},
		{"manufacturer", "system.maker"}, {"productname", "system.product"}, {"serialnumber", "system.serial"}, {"uuid", "system.uuid"},
	} {
		c.SetLazy(grain[0], func() any { return firmware()["smbios."+grain[1]] })
	}
	c.SetLazy("virtual", func() any { return freeBSDGuest(kernel.text("kern.vm_guest"), firmware()["smbios.system.maker"]) })
	if kernel.number("security.jail.jailed") == 1 {
		c.Set("virtual_subtype", "jail")
	}
}

// freeBSDGuest gives Salt's name for the hypervisor that the kernel found.
func freeBSDGuest(guest, maker string) string {
	switch {
	case strings.HasPrefix(maker, "Amazon EC2"):
		return "Nitro"
	case strings.HasPrefix(maker, "OpenStack"):
		return "OpenStack"
	}
	names := map[string]string{
		"": "physical", "none": "physical", "generic": "virtual", "hv": "VirtualPC", "vmware": "VMware", "vbox": "VirtualBox", "parallels": "Parallels",
	}
	return cmp.Or(names[guest], guest)
}

// bootFlags reads the features that are listed, as Features=0x1<FPU,VME>, under the first processor in the boot messages.
func bootFlags(messages string) []string {
	_, processor, _ := strings.Cut("\n"+messages, "\nCPU: ")
	_, details, _ := strings.Cut(processor, "\n")
	var flags []string
	for line := range strings.Lines(details) {
		if line[0] != ' ' {
			break
		}
		if name, list, ok := strings.Cut(line, "<"); ok && strings.Contains(name, "Features") {
			list, _, _ = strings.Cut(list, ">")
			flags = append(flags, strings.Split(list, ",")...)
		}
	}
	return flags
}

func geomDisks(listing string) *value.Dict {
	disks, ssds := value.NewDict(), value.NewList()
	for paragraph := range strings.SplitSeq(listing, "\n\n") {
		fields := colonFields(paragraph)
		name := fields["Geom name"]
		if name == "" || strings.HasPrefix(name, "cd") {
			continue
		}
		if disks.Set(name, geomDisk(fields)); fields["rotationrate"] == "0" {
			ssds.Append(name)
		}
	}
	return value.NewDict("disks", disks, "ssds", ssds)
}

// geomDisk describes a disk under geom's names, and under those of old Salt.
func geomDisk(fields map[string]string) *value.Dict {
	disk := value.NewDict()
	for _, key := range []string{"Mediasize", "descr", "ident", "lunid", "lunname"} {
		if text, ok := fields[key]; ok {
			disk.Set(key, text)
		}
	}
	for _, key := range []string{"Sectorsize", "Stripesize", "Stripeoffset", "rotationrate"} {
		if number, err := strconv.ParseInt(fields[key], 10, 64); err == nil {
			disk.Set(key, number)
		} else if fields[key] != "" {
			disk.Set(key, nil)
		}
	}
	for _, alias := range [][2]string{{"descr", "device_model"}, {"ident", "serial_number"}, {"rotationrate", "media_RPM"}, {"lunid", "WWN"}} {
		if disk.Has(alias[0]) {
			disk.Set(alias[1], disk.Get(alias[0]))
		}
	}
	return disk
}
