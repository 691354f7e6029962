//go:build unix

package grains

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

func expectGrains(t *testing.T, c collector, grains map[string]string) {
	t.Helper()
	for name, want := range grains {
		if got := value.Str(c.Get(name)); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

// withPrograms puts shell scripts first on a collector's PATH.
func withPrograms(t *testing.T, c collector, scripts map[string]string) collector {
	dir := t.TempDir()
	for name, script := range scripts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	c.runner.Env = host.NewEnviron()
	c.runner.Env.Set("PATH", dir)
	return c
}

func kernelOf(variables map[string]string) sysctl {
	return func(name string) []byte { return []byte(variables[name]) }
}

func TestFreeBSD(t *testing.T) {
	c := withPrograms(t, collectorOf(map[string]string{
		"bin/freebsd-version": "#!/bin/sh\nset -e\n\nUSERLAND_VERSION=\"13.4-RELEASE-p2\"\n",
		"var/run/dmesg.boot": "VT(vga): text 80x25\nCPU: Xeon (2100.00-MHz K8-class CPU)\n  Origin=\"GenuineIntel\"\n" +
			"  Features=0x3<FPU,VME>\n  AMD Features2=0x1<LAHF>\nHypervisor: Origin = \"KVMKVMKVM\"\n  Features=0x1<NO>\n",
	}), map[string]string{
		"kenv":  `echo 'smbios.system.maker="QEMU"'; echo 'smbios.bios.version="1.16"'`,
		"route": `[ $3 = -inet ] || exit 1; printf '   route to: 0.0.0.0\n    gateway: 10.0.0.1\n  interface: vtnet0\n      flags: <UP,GATEWAY>\n'`,
		"geom":  `printf 'Geom name: ada0\nProviders:\n1. Name: ada0\n   Sectorsize: 512\n   ident: S3\n   rotationrate: 0\n\nGeom name: cd0\n'`,
	})
	c.freeBSD(t.Context(), kernelOf(map[string]string{
		"kern.ostype": "FreeBSD\x00", "kern.osrelease": "14.1-RELEASE\x00", "hw.machine": "amd64\x00", "hw.ncpu": "\x04\x00\x00\x00",
		"hw.physmem": "\x00\x00\x00\x00\x02\x00\x00\x00", "kern.vm_guest": "kvm\x00", "security.jail.jailed": "\x01\x00\x00\x00",
	}))
	c.releaseParts()
	expectGrains(t, c, map[string]string{
		"kernel": "FreeBSD", "os_family": "FreeBSD", "osrelease": "13.4", "osfinger": "FreeBSD-13", "osarch": "amd64", "num_cpus": "4",
		"mem_total": "8192", "swap_total": "0", "cpu_flags": "['FPU', 'VME', 'LAHF']", "virtual": "kvm", "virtual_subtype": "jail",
		"manufacturer": "QEMU", "biosversion": "1.16", "ip4_gw": "10.0.0.1", "ip6_gw": "False", "ip_gw": "True", "ssds": "['ada0']",
		"disks": "{'ada0': {'ident': 'S3', 'Sectorsize': 512, 'rotationrate': 0, 'serial_number': 'S3', 'media_RPM': 0}}",
	})
}

func TestMacOS(t *testing.T) {
	c := withPrograms(t, collectorOf(nil), map[string]string{
		"route":           `[ $3 = -inet ] || echo '    gateway: fe80::1%en0'; echo '  interface: en0'`,
		"system_profiler": `printf 'Hardware:\n\n    Hardware Overview:\n\n      Model Name: Mac mini\n      Serial Number (system): C07\n'`,
	})
	c.macOS(t.Context(), kernelOf(map[string]string{
		"kern.ostype": "Darwin\x00", "kern.osproductversion": "14.6.1\x00", "hw.machine": "arm64\x00", "hw.model": "Mac14,3\x00",
		"vm.swapusage": "\x00\x00\x00\x40\x00\x00\x00\x00\xff\xff\xff\xff",
	}))
	c.releaseParts()
	expectGrains(t, c, map[string]string{
		"kernel": "Darwin", "os": "MacOS", "osrelease_info": "(14, 6, 1)", "osfinger": "macOS 14.6.1-14", "cpuarch": "arm64", "swap_total": "1024",
		"cpu_flags": "[]", "virtual": "physical", "model_name": "Mac mini", "system_serialnumber": "C07", "ip4_gw": "True", "ip6_gw": "fe80::1",
	})
}
