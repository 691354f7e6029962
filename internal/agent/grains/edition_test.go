package grains

import (
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
)

func TestWindowsEditions(t *testing.T) {
	for edition, want := range map[windowsEdition]string{
		{"Windows Server 2022 Datacenter", 10, 0, 20348, true}:      "('Microsoft Windows Server 2022 Datacenter', 'Windows-2022Server', (2022, ''), '10.0.20348')",
		{"Windows Server 2012 R2 Standard", 6, 3, 9600, true}:       "('Microsoft Windows Server 2012 R2 Standard', 'Windows-2012ServerR2', (2012, 2), '6.3.9600')",
		{"Windows Server Standard", 10, 0, 19041, true}:             "('Microsoft Windows Server Standard', 'Windows-2019Server', (2019, ''), '10.0.19041')",
		{"Windows 10 Enterprise LTSC 2021", 10, 0, 19044, false}:    "('Microsoft Windows 10 Enterprise LTSC 2021', 'Windows-10', (10,), '10.0.19044')",
		{"Windows 10 Enterprise multi-session", 10, 0, 22631, true}: "('Microsoft Windows 11 Enterprise multi-session', 'Windows-11', (11,), '10.0.22631')",
		{"Windows 10 Pro", 10, 0, 22631, false}:                     "('Microsoft Windows 11 Pro', 'Windows-11', (11,), '10.0.22631')",
	} {
		g := edition.grains()
		if got := value.Repr(value.Tuple{g.Get("osfullname"), g.Get("osfinger"), g.Get("osrelease_info"), g.Get("kernelrelease")}); got != want {
			t.Errorf("%v gave %s", edition, got)
		}
	}
}

func TestFirmwareTable(t *testing.T) {
	const table = "\x01\x18\x00\x00\x01\x02\x00\x03" + "\x33\x22\x11\x00\x55\x44\x77\x66\x88\x99\xaa\xbb\xcc\xdd\xee\xff" + "VMware, Inc.\x00VMware7,1\x00Not Specified\x00\x00" +
		"\x20\x04\x00\x00\x00\x00" + "\x02\x08\x00\x00\x00\x01\x00\x09440BX\x00\x00"
	grains := firmwareGrains([]byte(table))
	const want = "{'motherboard': {'productname': '440BX', 'serialnumber': None}, 'manufacturer': 'VMware, Inc.', 'productname': 'VMware7,1', " +
		"'serialnumber': None, 'uuid': '00112233-4455-6677-8899-aabbccddeeff'}"
	if got := value.Repr(grains); got != want {
		t.Errorf("got %s", got)
	}
	if kind, _ := windowsVirtual(grains.Text("manufacturer"), grains.Text("productname"), ""); kind != "VMware" {
		t.Errorf("virtual is %s", kind)
	}
	for end := range len(table) {
		if firmwareGrains([]byte(table[:end])).Dict("motherboard").Get("productname") != nil {
			t.Errorf("the first %d bytes gave a board", end)
		}
	}
}
