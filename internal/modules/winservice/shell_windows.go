package winservice

import (
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

func (scm) overWinRM() bool {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return false
	}
	defer windows.CloseHandle(snapshot) //nolint:errcheck // it was only read
	processes := map[uint32]windows.ProcessEntry32{}
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err = windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		processes[entry.ProcessID] = entry
	}
	for entry, ok := processes[windows.GetCurrentProcessId()]; ok; entry, ok = processes[entry.ParentProcessID] {
		if strings.EqualFold(windows.UTF16ToString(entry.ExeFile[:]), "winrshost.exe") {
			return true
		}
		delete(processes, entry.ProcessID) // reused numbers can make a loop
	}
	return false
}
