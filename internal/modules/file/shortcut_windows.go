package file

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// comObject is a COM interface: a pointer to its table of methods.
type comObject struct{ methods *[21]uintptr }

// The places of the methods of IUnknown, IPersistFile and IShellLinkW. Each setter follows its getter.
const (
	queryInterface, release = 0, 2
	loadFile, saveFile      = 5, 6

	getPath, getDescription, getWorkingDirectory, getArguments, getIconLocation, setPath = 3, 6, 8, 10, 16, 20
)

//go:uintptrescapes
func (o *comObject) call(method int, args ...uintptr) error {
	result, _, _ := syscall.SyscallN(o.methods[method], append([]uintptr{uintptr(unsafe.Pointer(o))}, args...)...)
	return comError(result)
}

func comError(result uintptr) error {
	if int32(result) < 0 {
		return windows.Errno(uint32(result))
	}
	return nil
}

func (o *comObject) set(method int, text string, more uintptr) error {
	wide, err := windows.UTF16PtrFromString(text)
	if err != nil {
		return err
	}
	return o.call(method, uintptr(unsafe.Pointer(wide)), more)
}

// withShellLink lends the shell's own object for shortcuts, as a link and as a file.
func withShellLink(use func(link, file *comObject) error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	const already = syscall.Errno(windows.S_FALSE)
	if err := windows.CoInitializeEx(0, windows.COINIT_APARTMENTTHREADED); err != nil && !errors.Is(err, already) {
		return err
	}
	defer windows.CoUninitialize()
	id := func(number uint32) *windows.GUID {
		return &windows.GUID{Data1: number, Data4: [8]byte{0: 0xc0, 7: 0x46}}
	}
	const class, linkInterface, fileInterface = 0x21401, 0x214f9, 0x10b
	var link, file *comObject
	result, _, _ := windows.NewLazySystemDLL("ole32.dll").NewProc("CoCreateInstance").Call(
		uintptr(unsafe.Pointer(id(class))), 0, windows.CLSCTX_INPROC_SERVER, uintptr(unsafe.Pointer(id(linkInterface))), uintptr(unsafe.Pointer(&link)))
	if err := comError(result); err != nil {
		return err
	}
	defer link.call(release) //nolint:errcheck // it returns a count
	if err := link.call(queryInterface, uintptr(unsafe.Pointer(id(fileInterface))), uintptr(unsafe.Pointer(&file))); err != nil {
		return err
	}
	defer file.call(release) //nolint:errcheck // likewise
	return use(link, file)
}

func loadLink(path string) (has shellLink, err error) {
	err = withShellLink(func(link, file *comObject) error {
		failure := file.set(loadFile, path, 0)
		buffer := make([]uint16, windows.MAX_LONG_PATH)
		var number int32
		get := func(method int, result *int32) string {
			buffer[0] = 0
			failure = cmp.Or(failure, link.call(method, uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)), uintptr(unsafe.Pointer(result)), 0))
			return windows.UTF16ToString(buffer)
		}
		has = shellLink{get(getPath, nil), get(getArguments, nil), get(getWorkingDirectory, nil), get(getDescription, nil), get(getIconLocation, &number)}
		if has.icon != "" {
			has.icon += fmt.Sprint(",", number)
		}
		return failure
	})
	return has, err
}

func saveLink(path string, want shellLink) error {
	return withShellLink(func(link, file *comObject) error {
		err := cmp.Or(
			link.set(setPath, want.target, 0), link.set(getArguments+1, want.arguments, 0),
			link.set(getWorkingDirectory+1, want.workingDir, 0), link.set(getDescription+1, want.description, 0),
		)
		if comma := strings.LastIndex(want.icon, ","); comma >= 0 {
			number, numberErr := strconv.Atoi(want.icon[comma+1:])
			err = cmp.Or(err, numberErr, link.set(getIconLocation+1, want.icon[:comma], uintptr(number)))
		}
		return cmp.Or(err, file.set(saveFile, path, 0))
	})
}
