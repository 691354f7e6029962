package grains

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// windowsEdition is what the registry and the kernel say of a Windows.
type windowsEdition struct {
	product             string // such as Windows Server 2022 Standard
	major, minor, build uint32
	server              bool
}

func (e windowsEdition) grains() *value.Dict {
	const firstOfEleven = 22000
	e.server = e.server && !strings.HasPrefix(e.product, "Windows 10") // the kernel takes the multi-session edition for one
	if !e.server && e.build >= firstOfEleven {
		e.product = strings.Replace(e.product, "Windows 10", "Windows 11", 1) // the registry kept the old name
	}
	words := strings.Fields(strings.TrimPrefix(e.product, "Microsoft "))
	release := strconv.Itoa(int(e.major))
	if i := slices.IndexFunc(words, func(word string) bool { return word[0] >= '0' && word[0] <= '9' }); i >= 0 {
		release = words[i]
	} else if e.server {
		release = "2019" // as Salt calls the editions that have no year
	}
	var parts value.Tuple
	for part := range strings.SplitSeq(release, ".") {
		number, _ := strconv.ParseInt(part, 10, 64)
		parts = append(parts, number)
	}
	if e.server && slices.Contains(words, "R2") {
		release, parts = release+"ServerR2", append(parts, int64(2))
	} else if e.server {
		release, parts = release+"Server", append(parts, "")
	}
	version := fmt.Sprintf("%d.%d.%d", e.major, e.minor, e.build)
	return value.NewDict(
		"os", "Windows", "os_family", "Windows", "kernel", "Windows", "init", "Windows", "osmanufacturer", "Microsoft Corporation",
		"osfullname", "Microsoft "+strings.Join(words, " "), "osrelease", release, "osrelease_info", parts, "osfinger", "Windows-"+release,
		"osversion", version, "kernelrelease", version, "kernelversion", version,
	)
}

// windowsVirtual names the hypervisor by the traces in the firmware's texts, in Salt's order and words.
func windowsVirtual(maker, product, bios string) (kind, subtype string) {
	for _, sign := range [][4]string{
		{maker, "QEMU", "kvm"}, {bios, "VRTUAL", "HyperV"}, {bios, "A M I", "VirtualPC"},
		{product, "HVM domU", "Xen", "HVM domU"}, {bios, "Xen", "Xen"}, {bios, "AMAZON", "EC2"}, {maker, "Bochs", "kvm"},
		{product, "oVirt", "kvm", "oVirt"}, {product, "RHEV Hypervisor", "kvm", "rhev"}, {product, "VirtualBox", "VirtualBox"},
		{product, "VMware", "VMware"}, {product, "Virtual Machine", "VirtualPC"}, {product, "OpenStack", "OpenStack"},
		{maker, "Parallels", "Parallels"}, {product, "CloudStack KVM Hypervisor", "kvm", "cloudstack"},
	} {
		if strings.Contains(sign[0], sign[1]) {
			return sign[2], sign[3]
		}
	}
	return "physical", ""
}
