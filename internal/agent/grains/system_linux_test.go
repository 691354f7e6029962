package grains

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
)

func TestKernelFiles(t *testing.T) {
	gateway := binary.NativeEndian.Uint32([]byte{10, 0, 0, 1})
	c := collectorOf(map[string]string{
		"proc/cmdline":                   "root=UUID=12 quiet acpi=\"a b\"\n",
		"proc/1/cmdline":                 "/usr/bin/tini\x00--\x00app\x00",
		"proc/meminfo":                   "MemTotal:        2048000 kB\nSwapTotal:  0 kB\n",
		"proc/cpuinfo":                   "processor\t: 0\nFeatures\t: fp aes\n\nprocessor\t: 1\nFeatures\t: fp aes\n",
		"proc/net/route":                 fmt.Sprintf("Iface Destination Gateway\neth0\t00000000\t%08X\t0003\t0\t0\t0\t00000000\t0\n", gateway),
		"sys/class/dmi/id/product_uuid":  "AB-12\n",
		"sys/block/sda/queue/rotational": "0\n",
		"sys/fs/selinux/enforce":         "0",
		"usr/sbin/selinuxenabled":        "",
		".dockerenv":                     "",
	})
	c.services(t.Context())
	c.hardware()
	c.virtualisation(t.Context())
	c.Update(c.gateways())
	expectGrains(t, c, map[string]string{
		"kernelparams": "[('root', 'UUID=12'), ('quiet', None), ('acpi', 'a b')]", "init": "tini",
		"mem_total": "2000", "num_cpus": "2", "cpu_flags": "['fp', 'aes']", "cpu_model": "Unknown",
		"ip4_gw": "10.0.0.1", "ip6_gw": "False", "ip_gw": "True", "uuid": "ab-12", "ssds": "['sda']", "disks": "[]",
		"selinux": "{'enabled': True, 'enforced': 'Permissive'}", "virtual": "container", "virtual_subtype": "Docker",
	})
}

func TestProcessors(t *testing.T) {
	for cpuinfo, want := range map[string]string{
		"processor\t: 0\nvendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel name\t: Atom\nflags\t\t: fpu sse2\n":                    "1 Atom ['fpu', 'sse2']",
		"processor\t: 0\nmodel name\t: ARMv6-compatible processor rev 7 (v6l)\nFeatures\t: half vfp\n\nHardware\t: BCM2835\n":      "1 ARMv6-compatible processor rev 7 (v6l) ['half', 'vfp']",
		"Processor\t: ARMv6-compatible processor rev 7 (v6l)\nBogoMIPS\t: 697.95\nFeatures\t: swp\n":                               "1 ARMv6 ['swp']",
		"processor\t: 0\ncpu\t\t: POWER9, altivec supported\n\nprocessor\t: 1\ncpu\t\t: POWER9, altivec supported\n\nmodel\t: 9\n": "2 POWER9, altivec supported []",
		"vendor_id       : IBM/S390\n# processors    : 2\nfeatures\t: esan3 zarch\nprocessor 0: version = FF\n" +
			"processor 1: version = FF\n\ncpu number      : 0\ncpu MHz static  : 5200\n": "2 IBM/S390 []",
		"processor\t: 0\nhart\t\t: 1\nisa\t\t: rv64imafdc\nmmu\t\t: sv39\n": "1 Unknown []",
	} {
		found := collectorOf(map[string]string{"proc/cpuinfo": cpuinfo}).processors()
		if got := found.Text("num_cpus") + " " + found.Text("cpu_model") + " " + value.Str(found.Get("cpu_flags")); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDeviceTree(t *testing.T) {
	c := collectorOf(map[string]string{"proc/device-tree/model": "IBM,9009-22A\x00", "proc/device-tree/system-id": "IBM,0212345\x00"})
	c.hardware()
	expectGrains(t, c, map[string]string{"manufacturer": "IBM", "productname": "9009-22A", "serialnumber": "IBM,0212345"})
}
