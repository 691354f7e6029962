package service

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// privateAccess gives a folder to Administrators, and opens it and its contents to them and SYSTEM alone.
const privateAccess = "O:BAD:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)"

// retired ends the name of a program that was running when it was replaced or removed.
const retired = ".old"

func (m serviceManager) secure() error {
	dir := m.layout().dir
	if err := os.MkdirAll(m.home, 0o755); err != nil {
		return err
	}
	access, err := windows.SecurityDescriptorFromString(privateAccess)
	if err != nil {
		return err
	}
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return err
	}
	// It is closed from its first moment, since a handle keeps the access that it was opened with.
	err = windows.CreateDirectory(name, &windows.SecurityAttributes{Length: uint32(unsafe.Sizeof(windows.SecurityAttributes{})), SecurityDescriptor: access})
	if errors.Is(err, fs.ErrExist) {
		owner, _, _ := access.Owner()
		list, _, _ := access.DACL()
		const parts = windows.OWNER_SECURITY_INFORMATION | windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
		err = windows.SetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, parts, owner, nil, list, nil)
	}
	if err != nil {
		return fmt.Errorf("making %s private: %w", dir, err)
	}
	return nil
}

// replacing moves the program aside first: a running one can be renamed, but neither replaced nor deleted.
func (m serviceManager) replacing(write func() error) error {
	program := m.layout().program
	aside := program + "." + rand.Text()[:8] + retired
	if err := os.Rename(program, aside); errors.Is(err, fs.ErrNotExist) {
		return write()
	} else if err != nil {
		return err
	}
	if err := write(); err != nil {
		return errors.Join(err, os.Rename(aside, program))
	}
	m.sweep()
	return nil
}

// sweep deletes the retired programs that have ended.
func (m serviceManager) sweep() {
	entries, _ := os.ReadDir(m.home)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), retired) {
			_ = os.Remove(filepath.Join(m.home, entry.Name()))
		}
	}
}

func (m serviceManager) erase() error {
	dir := m.layout().dir
	entries, _ := os.ReadDir(dir) // if it is there and cannot be read, removing it says so
	var err error
	for _, entry := range entries {
		err = errors.Join(err, removeFile(filepath.Join(dir, entry.Name())))
	}
	return errors.Join(err, removeFile(dir), m.replacing(func() error { return nil }))
}

// leave has cmd delete the program once it has ended, and then its folder, unless a new install has filled that.
func (m serviceManager) leave() error {
	if removeFile(m.home) == nil {
		return nil
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	const old = serviceName + `\*` + retired
	// ping is the one pause that needs no console.
	pause := `"` + filepath.Join(system, "ping.exe") + `" -n 2 127.0.0.1`
	cmd := exec.Command(filepath.Join(system, "cmd.exe"))
	cmd.Dir = filepath.Dir(m.home)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		CmdLine: `cmd /d /s /c "for /l %i in (1,1,60) do (if exist ` + old + ` (` + pause + ` & del /q ` + old + ` & rd ` + serviceName + `))"`,
	}
	return detach(cmd)
}
