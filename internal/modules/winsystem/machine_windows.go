package winsystem

import (
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// bootTime leaves out the shifts of the clock since, so it stays the same until the next boot.
func bootTime() (int64, error) {
	var info struct{ boot, _, _, _, bootBias, _ int64 } // SYSTEM_TIMEOFDAY_INFORMATION
	err := windows.NtQuerySystemInformation(windows.SystemTimeOfDayInformation, unsafe.Pointer(&info), uint32(unsafe.Sizeof(info)), nil)
	return info.boot - info.bootBias, err
}

func sinceBoot() time.Duration { return windows.DurationSinceBoot() }

func drives() (all []drive, err error) {
	letters, err := windows.GetLogicalDrives()
	for i := range 26 {
		if letters&(1<<i) == 0 {
			continue
		}
		d := drive{root: string(rune('A'+i)) + `:\`}
		_ = windows.GetDiskFreeSpaceEx(windows.StringToUTF16Ptr(d.root), nil, &d.total, &d.free)
		all = append(all, d)
	}
	return all, err
}
