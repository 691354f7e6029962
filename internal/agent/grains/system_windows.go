package grains

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

// system asks the API and the registry. WMI, which Salt asks, takes seconds to start.
func (c collector) system(context.Context) {
	const workstation = 1
	version := windows.RtlGetVersion()
	c.Update(windowsEdition{
		product: machineText(`SOFTWARE\Microsoft\Windows NT\CurrentVersion`, "ProductName"),
		major:   version.MajorVersion, minor: version.MinorVersion, build: version.BuildNumber, server: version.ProductType != workstation,
	}.grains())
	if c.Set("osservicepack", nil); version.ServicePackMajor > 0 {
		c.Set("osservicepack", fmt.Sprint("SP", version.ServicePackMajor))
	}
	node, _ := os.Hostname()
	c.Set("nodename", node)
	c.Set("ps", "tasklist.exe")
	c.session()
	c.hardware()
	c.setLazily(membership, "windowsdomain", "windowsdomaintype")
	c.SetLazy("timezone", func() any {
		zone := machineText(`SYSTEM\CurrentControlSet\Control\TimeZoneInformation`, "TimeZoneKeyName")
		return machineText(`SOFTWARE\Microsoft\Windows NT\CurrentVersion\Time Zones\`+zone, "Display")
	})
}

// session replaces the grains of the process that go by POSIX's accounts and locales.
func (c collector) session() {
	c.Set("shell", cmp.Or(c.runner.Env.Get("COMSPEC"), host.SystemRoot()+`\system32\cmd.exe`))
	c.Delete("uid")
	c.Delete("gid")
	c.Set("groupname", "")
	c.SetLazy("username", func() any { return host.AccountName(host.OwnSID()) })
	c.SetLazy("locale_info", func() any {
		name := make([]uint16, 85) // LOCALE_NAME_MAX_LENGTH
		_, _, _ = kernel32("GetUserDefaultLocaleName").Call(uintptr(unsafe.Pointer(&name[0])), uintptr(len(name)))
		zone, _ := time.Now().Zone()
		encoding := fmt.Sprint("cp", windows.GetACP())
		return value.NewDict(
			"defaultlanguage", strings.ReplaceAll(windows.UTF16ToString(name), "-", "_"),
			"defaultencoding", encoding, "detectedencoding", encoding, "timezone", zone,
		)
	})
}

func (c collector) hardware() {
	// The process's own variable would name the processor that it is emulated as.
	c.Set("cpuarch", machineText(`SYSTEM\CurrentControlSet\Control\Session Manager\Environment`, "PROCESSOR_ARCHITECTURE"))
	c.Set("num_cpus", int64(windows.GetActiveProcessorCount(windows.ALL_PROCESSOR_GROUPS)))
	c.Set("cpu_model", machineText(`HARDWARE\DESCRIPTION\System\CentralProcessor\0`, "ProcessorNameString"))
	memory := struct { // MEMORYSTATUSEX
		length, _ uint32
		physical  uint64
		_         [6]uint64
	}{length: 64}
	_, _, _ = kernel32("GlobalMemoryStatusEx").Call(uintptr(unsafe.Pointer(&memory))) // it fails only on a wrong length
	c.Set("mem_total", int64(memory.physical>>20))

	firmware := firmwareGrains(firmwareTable())
	for _, name := range []string{"manufacturer", "productname", "serialnumber", "uuid", "biosversion", "motherboard"} {
		c.Set(name, firmware.Get(name))
	}
	c.Set("biosstring", unlessFiller(machineText(`HARDWARE\DESCRIPTION\System`, "SystemBiosVersion")))
	kind, subtype := windowsVirtual(c.Text("manufacturer"), c.Text("productname"), c.Text("biosstring"))
	if c.Set("virtual", kind); subtype != "" {
		c.Set("virtual_subtype", subtype)
	}
}

func kernel32(function string) *windows.LazyProc {
	return windows.NewLazySystemDLL("kernel32.dll").NewProc(function)
}

// firmwareTable returns the SMBIOS table, or nil.
func firmwareTable() []byte {
	const provider, header = 'R'<<24 | 'S'<<16 | 'M'<<8 | 'B', 8
	get := kernel32("GetSystemFirmwareTable")
	size, _, _ := get.Call(provider, 0, 0, 0)
	if uint32(size) <= header {
		return nil
	}
	table := make([]byte, uint32(size))
	_, _, _ = get.Call(provider, 0, uintptr(unsafe.Pointer(&table[0])), uintptr(len(table))) // zeros read as no structure
	return table[header:]
}

func membership() *value.Dict {
	var name *uint16
	var status uint32
	if windows.NetGetJoinInformation(nil, &name, &status) != nil {
		return value.NewDict("windowsdomaintype", "Unknown")
	}
	defer windows.NetApiBufferFree((*byte)(unsafe.Pointer(name))) //nolint:errcheck // it was allocated there
	kinds := map[uint32]string{windows.NetSetupUnjoined: "Unjoined", windows.NetSetupWorkgroupName: "Workgroup", windows.NetSetupDomainName: "Domain"}
	return value.NewDict("windowsdomain", windows.UTF16PtrToString(name), "windowsdomaintype", cmp.Or(kinds[status], "Unknown"))
}

// machineText returns a text from HKEY_LOCAL_MACHINE, or the first of a list, or "".
func machineText(path, name string) string {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, path, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer key.Close()
	if texts, _, _ := key.GetStringsValue(name); len(texts) > 0 {
		return texts[0]
	}
	text, _, _ := key.GetStringValue(name)
	return text
}
