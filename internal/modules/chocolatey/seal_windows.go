package chocolatey

import (
	"bytes"
	"unsafe"

	"golang.org/x/sys/windows"
)

// seal encrypts as Chocolatey does: for this machine, with its own name as entropy.
func seal(secret []byte) ([]byte, error) {
	blob := func(data []byte) *windows.DataBlob {
		return &windows.DataBlob{Size: uint32(len(data)), Data: unsafe.SliceData(data)}
	}
	var sealed windows.DataBlob
	const flags = windows.CRYPTPROTECT_LOCAL_MACHINE | windows.CRYPTPROTECT_UI_FORBIDDEN
	if err := windows.CryptProtectData(blob(secret), nil, blob([]byte("Chocolatey")), 0, nil, flags, &sealed); err != nil {
		return nil, err
	}
	defer windows.LocalFree(windows.Handle(unsafe.Pointer(sealed.Data))) //nolint:errcheck // it was just allocated
	return bytes.Clone(unsafe.Slice(sealed.Data, sealed.Size)), nil
}
