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
	for name, want := range map[string]string{
		"kernelparams": "[('root', 'UUID=12'), ('quiet', None), ('acpi', 'a b')]", "init": "tini",
		"mem_total": "2000", "num_cpus": "2", "cpu_flags": "['fp', 'aes']", "cpu_model": "Unknown",
		"ip4_gw": "10.0.0.1", "ip6_gw": "False", "ip_gw": "True", "uuid": "ab-12", "ssds": "['sda']", "disks": "[]",
		"selinux": "{'enabled': True, 'enforced': 'Permissive'}", "virtual": "container", "virtual_subtype": "Docker",
	} {
		if got := value.Str(c.Get(name)); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}
