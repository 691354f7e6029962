package host

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE

// ActAsRoot turns on the privileges by which an administrator passes access control lists and gives files away.
// Those that the account lacks stay off.
func ActAsRoot() {
	const takeOwnership, backup, restore = 9, 17, 18 // their numbers are fixed
	var token windows.Token
	if windows.OpenProcessToken(windows.CurrentProcess(), windows.TOKEN_ADJUST_PRIVILEGES, &token) != nil {
		return
	}
	defer token.Close()
	for _, privilege := range []uint32{takeOwnership, backup, restore} {
		_ = windows.AdjustTokenPrivileges(token, false, &windows.Tokenprivileges{
			PrivilegeCount: 1,
			Privileges:     [1]windows.LUIDAndAttributes{{Luid: windows.LUID{LowPart: privilege}, Attributes: windows.SE_PRIVILEGE_ENABLED}},
		}, 0, nil, nil)
	}
}

// opening says how to open a file. Unlike package os, it can ask for the rights to delete and to change access.
type opening struct {
	access     uint32
	create     bool   // a new file, which nobody else can open meanwhile
	attributes uint32 // of that file
}

// at opens an entry of an open folder. It opens a link itself.
func (o opening) at(folder *os.File, name string) (*os.File, error) {
	path := filepath.Join(folder.Name(), name)
	objectName, err := windows.NewNTUnicodeString(name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	object := windows.OBJECT_ATTRIBUTES{RootDirectory: windows.Handle(folder.Fd()), ObjectName: objectName, Attributes: windows.OBJ_CASE_INSENSITIVE}
	object.Length = uint32(unsafe.Sizeof(object))
	var share, disposition uint32 = shareAll, windows.FILE_OPEN
	if o.create {
		share, disposition = 0, windows.FILE_CREATE
	}
	var handle windows.Handle
	err = windows.NtCreateFile(&handle, o.access|windows.SYNCHRONIZE, &object, &windows.IO_STATUS_BLOCK{}, nil, o.attributes, share, disposition,
		windows.FILE_OPEN_REPARSE_POINT|windows.FILE_OPEN_FOR_BACKUP_INTENT|windows.FILE_SYNCHRONOUS_IO_NONALERT, 0, 0)
	if status, failed := errors.AsType[windows.NTStatus](err); failed {
		return nil, &fs.PathError{Op: "open", Path: path, Err: status.Errno()}
	}
	return os.NewFile(uintptr(handle), path), nil
}

// in opens something below a folder, and cannot be led out of it.
func (o opening) in(dir *os.Root, name string) (*os.File, error) {
	if name = filepath.Clean(name); name == "." {
		return o.path(dir.Name(), true)
	}
	folder, err := dir.Open(filepath.Dir(name))
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return o.at(folder, filepath.Base(name))
}

func (o opening) path(path string, follow bool) (*os.File, error) {
	var flags uint32 = windows.FILE_FLAG_BACKUP_SEMANTICS
	if !follow {
		flags |= windows.FILE_FLAG_OPEN_REPARSE_POINT
	}
	name, err := windows.UTF16PtrFromString(extended(path))
	if err == nil {
		var handle windows.Handle
		if handle, err = windows.CreateFile(name, o.access, shareAll, nil, windows.OPEN_EXISTING, flags, 0); err == nil {
			return os.NewFile(uintptr(handle), path), nil
		}
	}
	return nil, &fs.PathError{Op: "open", Path: path, Err: err}
}

// extended gives a long path the form that lifts the limit of 260 characters, as package os does.
func extended(path string) string {
	const longest = 247
	full, err := filepath.Abs(path)
	if err != nil || len(full) <= longest || strings.HasPrefix(full, `\\?\`) {
		return path
	}
	if share, isUNC := strings.CutPrefix(full, `\\`); isUNC {
		return `\\?\UNC\` + share
	}
	return `\\?\` + full
}

// resolveLinks also resolves junctions, which filepath.EvalSymlinks does not.
func resolveLinks(path string) (string, error) {
	file, err := opening{}.path(path, true)
	if err != nil {
		return "", err
	}
	defer file.Close()
	buffer := make([]uint16, windows.MAX_LONG_PATH)
	if _, err := windows.GetFinalPathNameByHandle(windows.Handle(file.Fd()), &buffer[0], uint32(len(buffer)), 0); err != nil {
		return "", err
	}
	final := windows.UTF16ToString(buffer)
	if share, isUNC := strings.CutPrefix(final, `\\?\UNC\`); isUNC {
		return `\\` + share, nil
	}
	return strings.TrimPrefix(final, `\\?\`), nil
}

// IsLink reports whether os.Lstat has described a symlink or a junction.
func IsLink(info fs.FileInfo) bool {
	return info.Mode()&fs.ModeSymlink != 0 || !info.IsDir() && attributesOf(info)&windows.FILE_ATTRIBUTE_DIRECTORY != 0
}

func attributesOf(info fs.FileInfo) uint32 {
	return info.Sys().(*syscall.Win32FileAttributeData).FileAttributes
}

// FactsOf returns what Windows knows of a file beyond fs.FileInfo.
func FactsOf(path string, follow bool) (Facts, error) {
	file, err := opening{access: windows.FILE_READ_ATTRIBUTES}.path(path, follow)
	if err != nil {
		return Facts{}, err
	}
	defer file.Close()
	var info windows.ByHandleFileInformation
	err = windows.GetFileInformationByHandle(windows.Handle(file.Fd()), &info)
	return Facts{uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow), info.NumberOfLinks, info.FileAttributes}, err
}

// SetAttributes sets those of a file's attributes that can be set, such as hidden and read-only.
func SetAttributes(path string, attributes uint32) error {
	file, err := opening{access: windows.FILE_WRITE_ATTRIBUTES}.path(path, false)
	if err != nil {
		return err
	}
	defer file.Close()
	return setAttributes(file, attributes)
}

func setAttributes(file *os.File, attributes uint32) error {
	const settable = windows.FILE_ATTRIBUTE_READONLY | windows.FILE_ATTRIBUTE_HIDDEN | windows.FILE_ATTRIBUTE_SYSTEM |
		windows.FILE_ATTRIBUTE_ARCHIVE | windows.FILE_ATTRIBUTE_TEMPORARY | windows.FILE_ATTRIBUTE_NOT_CONTENT_INDEXED
	var basic struct { // FILE_BASIC_INFO, in which zero leaves a field alone
		_             [4]int64
		attributes, _ uint32
	}
	if basic.attributes = attributes & settable; basic.attributes == 0 {
		basic.attributes = windows.FILE_ATTRIBUTE_NORMAL
	}
	return windows.SetFileInformationByHandle(windows.Handle(file.Fd()), windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic)))
}
