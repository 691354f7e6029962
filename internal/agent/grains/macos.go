package grains

import (
	"cmp"
	"context"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

func (c collector) macOS(ctx context.Context, kernel sysctl) {
	c.bsd(ctx, kernel)
	release, model := kernel.text("kern.osproductversion"), kernel.text("hw.model")
	c.Set("os", "MacOS")
	c.Set("os_family", "MacOS")
	c.Set("osfullname", "macOS "+release)
	c.Set("osrelease", release)
	c.Set("osbuild", kernel.text("kern.osversion"))
	c.Set("init", "launchd")
	c.Set("cpu_model", kernel.text("machdep.cpu.brand_string"))
	c.Set("cpu_flags", strings.Fields(kernel.text("machdep.cpu.features")))
	c.Set("mem_total", kernel.number("hw.memsize")>>20)
	c.Set("swap_total", kernel.number("vm.swapusage")>>20)
	c.Set("manufacturer", "Apple Inc.")
	c.Set("productname", model)
	c.Set("virtual", macGuest(model, kernel.number("kern.hv_vmm_present") == 1))
	c.setLazily(func() *value.Dict {
		profile := colonFields(c.output(ctx, "system_profiler", "SPHardwareDataType"))
		return value.NewDict("model_name", profile["Model Name"], "system_serialnumber", profile["Serial Number (system)"],
			"boot_rom_version", cmp.Or(profile["Boot ROM Version"], profile["System Firmware Version"]), "smc_version", profile["SMC Version (system)"])
	}, "model_name", "system_serialnumber", "boot_rom_version", "smc_version")
}

func macGuest(model string, virtual bool) string {
	for _, maker := range []string{"VMware", "Parallels", "VirtualBox"} {
		if strings.HasPrefix(model, maker) {
			return maker
		}
	}
	if virtual {
		return "virtual"
	}
	return "physical"
}
