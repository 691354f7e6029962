package winaccount

import (
	"errors"
	"io/fs"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

// call calls a function that returns a BOOL.
//
//go:uintptrescapes
func call(library, function string, args ...uintptr) error {
	if ok, _, err := windows.NewLazySystemDLL(library).NewProc(function).Call(args...); uint32(ok) == 0 {
		return err
	}
	return nil
}

func sessionText(session uint32, class uintptr) string {
	var buffer *uint16
	var size uint32
	if call("wtsapi32.dll", "WTSQuerySessionInformationW", 0, uintptr(session), class, uintptr(unsafe.Pointer(&buffer)), uintptr(unsafe.Pointer(&size))) != nil {
		return ""
	}
	defer windows.WTSFreeMemory(uintptr(unsafe.Pointer(buffer)))
	return text(buffer)
}

// sessions leaves out those of a domain's user who has the same name.
func (netapi) sessions(name string) (ids []uint32, err error) {
	const userName, domainName = 5, 7 // of WTS_INFO_CLASS
	computer, err := windows.ComputerName()
	if err != nil {
		return nil, err
	}
	var first *windows.WTS_SESSION_INFO
	var count uint32
	if err := windows.WTSEnumerateSessions(0, 0, 1, &first, &count); err != nil {
		return nil, err
	}
	defer windows.WTSFreeMemory(uintptr(unsafe.Pointer(first)))
	for _, session := range unsafe.Slice(first, count) {
		if id := session.SessionID; strings.EqualFold(sessionText(id, userName), name) && strings.EqualFold(sessionText(id, domainName), computer) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

func (netapi) logOff(session uint32) error {
	const wait = 1
	return call("wtsapi32.dll", "WTSLogoffSession", 0, uintptr(session), wait)
}

func (netapi) deleteProfile(sid string) error {
	if err := call("userenv.dll", "DeleteProfileW", uintptr(unsafe.Pointer(wide(sid))), 0, 0); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
