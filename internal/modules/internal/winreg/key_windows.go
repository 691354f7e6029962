package winreg

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

func (k Key) view() uint32 {
	if k.View32 {
		return registry.WOW64_32KEY
	}
	return registry.WOW64_64KEY
}

func (k Key) with(access uint32, use func(registry.Key) error) error {
	handle, err := registry.OpenKey(k.Hive.handle(), k.Path, access|k.view())
	if err != nil {
		return err
	}
	defer handle.Close()
	return use(handle)
}

func (h Hive) handle() registry.Key { return registry.Key(h) }

// Probe fails unless the key exists and can be read.
func (k Key) Probe() error {
	return k.with(registry.QUERY_VALUE, func(registry.Key) error { return nil })
}

// Get reads a value. The default value's name is "".
func (k Key) Get(name string) (data Data, err error) {
	err = k.with(registry.QUERY_VALUE, func(handle registry.Key) error {
		for buffer := make([]byte, 256); ; {
			size, kind, err := handle.GetValue(name, buffer)
			if errors.Is(err, registry.ErrShortBuffer) {
				buffer = make([]byte, size)
				continue
			}
			data = Data{Type(kind), buffer[:size]}
			return err
		}
	})
	return data, err
}

// Names returns the names of the key's values.
func (k Key) Names() (names []string, err error) {
	err = k.with(registry.QUERY_VALUE, func(handle registry.Key) error {
		names, err = handle.ReadValueNames(0)
		return err
	})
	return names, err
}

// Subkeys returns the names of the key's children.
func (k Key) Subkeys() (names []string, err error) {
	err = k.with(registry.ENUMERATE_SUB_KEYS, func(handle registry.Key) error {
		names, err = handle.ReadSubKeyNames(0)
		return err
	})
	return names, err
}

// advapi32 finds one of the calls that package registry does not offer in full.
func advapi32(name string) *windows.LazyProc {
	return windows.NewLazySystemDLL("advapi32.dll").NewProc(name)
}

func failure(status, _ uintptr, _ error) error {
	if code := uint32(status); code != 0 {
		return windows.Errno(code)
	}
	return nil
}

// Create makes the key and its parents, unless it exists. Volatile keys last until the next boot.
func (k Key) Create(volatile bool) error {
	path, err := windows.UTF16PtrFromString(k.Path)
	if err != nil || k.Probe() == nil {
		return err
	}
	var options uintptr
	if volatile {
		options = 1 // REG_OPTION_VOLATILE
	}
	var handle registry.Key
	err = failure(advapi32("RegCreateKeyExW").Call(uintptr(k.Hive.handle()), uintptr(unsafe.Pointer(path)), 0, 0, options,
		uintptr(registry.QUERY_VALUE|k.view()), 0, uintptr(unsafe.Pointer(&handle)), 0))
	if err != nil {
		return err
	}
	return handle.Close()
}

// Set writes a value of a key that exists.
func (k Key) Set(name string, data Data) error {
	wide, err := windows.UTF16PtrFromString(name)
	if err != nil {
		return err
	}
	return k.with(registry.SET_VALUE, func(handle registry.Key) error {
		return failure(advapi32("RegSetValueExW").Call(uintptr(handle), uintptr(unsafe.Pointer(wide)), 0, uintptr(data.Type),
			uintptr(unsafe.Pointer(unsafe.SliceData(data.Bytes))), uintptr(len(data.Bytes))))
	})
}

// Unset removes a value.
func (k Key) Unset(name string) error {
	return k.with(registry.SET_VALUE, func(handle registry.Key) error { return handle.DeleteValue(name) })
}

// withItself opens a key that is a link, rather than its target.
func (k Key) withItself(access uint32, use func(registry.Key) error) error {
	const openLink = 8 // REG_OPTION_OPEN_LINK
	path, err := windows.UTF16PtrFromString(k.Path)
	if err != nil {
		return err
	}
	var handle windows.Handle
	if err := windows.RegOpenKeyEx(windows.Handle(k.Hive.handle()), path, openLink, access|k.view(), &handle); err != nil {
		return err
	}
	defer registry.Key(handle).Close()
	return use(registry.Key(handle))
}

// IsLink reports whether the key is a symbolic link to another.
func (k Key) IsLink() (link bool) {
	_ = k.withItself(registry.QUERY_VALUE, func(handle registry.Key) error {
		_, kind, err := handle.GetValue("SymbolicLinkValue", nil)
		link = err == nil && kind == registry.LINK
		return nil
	})
	return link
}

// Delete removes a key that has no subkeys. Of a link, it removes the link.
func (k Key) Delete() error {
	if k.IsLink() {
		return k.withItself(windows.DELETE, func(handle registry.Key) error {
			if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtDeleteKey").Call(uintptr(handle)); uint32(status) != 0 {
				return windows.NTStatus(status).Errno()
			}
			return nil
		})
	}
	path, err := windows.UTF16PtrFromString(k.Path)
	if err != nil {
		return err
	}
	return failure(advapi32("RegDeleteKeyExW").Call(uintptr(k.Hive.handle()), uintptr(unsafe.Pointer(path)), uintptr(k.view()), 0))
}

// Broadcast tells the windows of this session that an area of the settings, such as "Environment", has changed.
func Broadcast(area string) bool {
	const everyWindow, settingChange, abortIfHung, milliseconds = 0xffff, 0x1a, 2, 5000
	var wide *uint16
	if area != "" {
		wide, _ = windows.UTF16PtrFromString(area)
	}
	send := windows.NewLazySystemDLL("user32.dll").NewProc("SendMessageTimeoutW")
	if send.Find() != nil { // Nano Server has no windows
		return false
	}
	sent, _, _ := send.Call(everyWindow, settingChange, 0, uintptr(unsafe.Pointer(wide)), abortIfHung, milliseconds, 0)
	return sent != 0
}
