package state

import (
	"errors"
	"io"

	"golang.org/x/sys/windows"
)

// eventLock is a named event, which exists for as long as a handle to it does.
type eventLock windows.Handle

func (l eventLock) Close() error { return windows.CloseHandle(windows.Handle(l)) }

func tryLock(name, _ string) (io.Closer, error) {
	global, err := windows.UTF16PtrFromString(`Global\` + name)
	if err != nil {
		return nil, err
	}
	event, err := windows.CreateEvent(nil, 0, 0, global)
	if err == nil {
		return eventLock(event), nil
	}
	if event != 0 {
		_ = windows.CloseHandle(event)
	}
	if errors.Is(err, windows.ERROR_ALREADY_EXISTS) || errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		return nil, errLocked
	}
	return nil, err
}
