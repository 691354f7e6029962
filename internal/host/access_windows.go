package host

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/pinch/pinch/internal/host/acl"
)

const ownerAndList = windows.OWNER_SECURITY_INFORMATION | windows.GROUP_SECURITY_INFORMATION | windows.DACL_SECURITY_INFORMATION

// AccessOf returns a file's owner and access control list.
func AccessOf(path string, follow bool) (acl.Descriptor, error) {
	ActAsRoot()
	file, err := opening{access: windows.READ_CONTROL}.path(path, follow)
	if err != nil {
		return acl.Descriptor{}, err
	}
	defer file.Close()
	return accessOf(file)
}

// ChangeAccess changes a file's owner and access control list. What is within a folder inherits the new list.
func ChangeAccess(path string, follow bool, change acl.Change) error {
	return changeOpened(func(o opening) (*os.File, error) { return o.path(path, follow) }, change)
}

// ChangeAccessIn is ChangeAccess for something below a folder, and cannot be led out of it.
func ChangeAccessIn(dir *os.Root, name string, change acl.Change) error {
	return changeOpened(func(o opening) (*os.File, error) { return o.in(dir, name) }, change)
}

func changeOpened(open func(opening) (*os.File, error), change acl.Change) error {
	ActAsRoot()
	// Handing entries down takes a look at what a folder holds.
	const toChangeList = windows.READ_CONTROL | windows.WRITE_DAC | windows.FILE_READ_ATTRIBUTES
	file, err := open(opening{access: toChangeList | windows.WRITE_OWNER})
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		file, err = open(opening{access: toChangeList}) // as any owner may
	}
	if err != nil {
		return err
	}
	defer file.Close()
	if err := changeAccess(file, change); err != nil {
		return fmt.Errorf("%s: %w", file.Name(), err)
	}
	return nil
}

// Securable is an open file or registry key.
type Securable struct {
	Handle windows.Handle
	Type   windows.SE_OBJECT_TYPE
	Name   string
}

func securable(file *os.File) Securable {
	return Securable{windows.Handle(file.Fd()), windows.SE_FILE_OBJECT, file.Name()}
}

func accessOf(file *os.File) (acl.Descriptor, error) { return securable(file).Access() }

func changeAccess(file *os.File, change acl.Change) error {
	return securable(file).ChangeAccess(change)
}

// Access returns the owner and the access control list.
func (s Securable) Access() (d acl.Descriptor, err error) {
	held, err := windows.GetSecurityInfo(s.Handle, s.Type, ownerAndList)
	if err != nil {
		return d, fmt.Errorf("reading the permissions of %s: %w", s.Name, err)
	}
	if owner, _, _ := held.Owner(); owner != nil {
		d.Owner = acl.SID(owner.String())
	}
	if group, _, _ := held.Group(); group != nil {
		d.Group = acl.SID(group.String())
	}
	control, _, err := held.Control()
	d.Protected = control&windows.SE_DACL_PROTECTED != 0
	list, _, _ := held.DACL()
	if list == nil { // which shuts nobody out
		return d.With(acl.Entry{Kind: acl.Grant, Rights: acl.FullControl, SID: acl.Everyone}), err
	}
	start := (*byte)(unsafe.Pointer(list))
	d.Entries, err = acl.ParseList(unsafe.Slice(start, binary.LittleEndian.Uint16(unsafe.Slice(start, 4)[2:])))
	return d, err
}

// ChangeAccess sets only the parts that differ, since each takes a right of its own.
func (s Securable) ChangeAccess(change acl.Change) error {
	has, err := s.Access()
	if err != nil {
		return err
	}
	want := change(has)
	var parts windows.SECURITY_INFORMATION
	var owner, group *windows.SID
	var ownerErr, groupErr error
	if want.Owner != has.Owner {
		parts |= windows.OWNER_SECURITY_INFORMATION
		owner, ownerErr = windows.StringToSid(string(want.Owner))
	}
	if want.Group != has.Group {
		parts |= windows.GROUP_SECURITY_INFORMATION
		group, groupErr = windows.StringToSid(string(want.Group))
	}
	switch {
	case want.SameList(has):
	case want.Protected:
		parts |= windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
	default:
		parts |= windows.DACL_SECURITY_INFORMATION | windows.UNPROTECTED_DACL_SECURITY_INFORMATION
	}
	list, err := acl.FormatList(want.Entries)
	if err = cmp.Or(ownerErr, groupErr, err); err != nil || parts == 0 {
		return err
	}
	err = windows.SetSecurityInfo(s.Handle, s.Type, parts, owner, group, (*windows.ACL)(unsafe.Pointer(&list[0])), nil)
	if err != nil {
		return fmt.Errorf("setting its owner and permissions: %w", err)
	}
	return nil
}

// copyAccess gives a file exactly another's owner and list. SetSecurityInfo would work out anew what it inherits.
func copyAccess(to, from *os.File) error {
	held, err := windows.GetSecurityInfo(windows.Handle(from.Fd()), windows.SE_FILE_OBJECT, ownerAndList)
	if err != nil {
		return err
	}
	if born, err := windows.GetSecurityInfo(windows.Handle(to.Fd()), windows.SE_FILE_OBJECT, ownerAndList); err == nil && born.String() == held.String() {
		return nil
	}
	if control, _, _ := held.Control(); control&windows.SE_DACL_AUTO_INHERITED != 0 {
		// Windows keeps that mark only when it is asked to.
		if err := held.SetControl(windows.SE_DACL_AUTO_INHERIT_REQ, windows.SE_DACL_AUTO_INHERIT_REQ); err != nil {
			return err
		}
	}
	err = windows.SetKernelObjectSecurity(windows.Handle(to.Fd()), ownerAndList, held)
	if errors.Is(err, windows.ERROR_NOT_SUPPORTED) || errors.Is(err, windows.ERROR_INVALID_FUNCTION) {
		return nil // a filesystem such as FAT has none
	}
	return err
}
