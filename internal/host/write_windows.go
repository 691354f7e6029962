package host

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/windows"

	"github.com/pinch/pinch/internal/host/acl"
)

const (
	openNoWait        = 0
	processUmask Mode = 0
)

// OwnerOf returns a file's user and group. Both are 0 where files have none.
func OwnerOf(fs.FileInfo) (uid, gid uint32) { return 0, 0 }

// createDraft makes a file that nobody else can open, or remove, while it is being filled.
func createDraft(dir *os.Root, name string, old *os.File) (*os.File, error) {
	draft := opening{create: true, attributes: windows.FILE_ATTRIBUTE_NORMAL}
	if info, err := old.Stat(); err == nil && attributesOf(info)&windows.FILE_ATTRIBUTE_ENCRYPTED != 0 {
		draft.attributes = windows.FILE_ATTRIBUTE_ENCRYPTED
	}
	const toWrite = windows.FILE_GENERIC_READ | windows.FILE_GENERIC_WRITE
	draft.access = toWrite | windows.WRITE_DAC | windows.WRITE_OWNER
	file, err := draft.in(dir, name)
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) { // a share may allow no more than changes
		draft.access = toWrite
		return draft.in(dir, name)
	}
	return file, err
}

func removeAbandoned(dir *os.Root, name string) {
	_ = os.Remove(filepath.Join(dir.Name(), name)) // if it stays, the next name is tried
}

// fill sets the permissions before it writes anything. It leaves the draft open for reading alone, as a check may want it.
func (d *draft) fill(content io.Reader, old *os.File, options WriteOptions) error {
	if err := inherit(d.file, old, options); err != nil {
		return err
	}
	if _, err := io.Copy(d.file, content); err != nil {
		return err
	}
	if info, err := old.Stat(); err == nil {
		created := windows.Filetime(info.Sys().(*syscall.Win32FileAttributeData).CreationTime)
		if err := windows.SetFileTime(windows.Handle(d.file.Fd()), &created, nil, nil); err != nil {
			return err
		}
		if err := setAttributes(d.file, attributesOf(info)|windows.FILE_ATTRIBUTE_ARCHIVE); err != nil {
			return err
		}
	}
	written, err := d.file.Stat()
	if err := cmp.Or(err, d.file.Sync(), d.file.Close()); err != nil {
		return err
	}
	if d.file, err = os.Open(d.file.Name()); err != nil {
		return err
	}
	if opened, err := d.file.Stat(); err != nil || !os.SameFile(opened, written) {
		return errors.New("another program is writing it")
	}
	return nil
}

// inherit gives a file the old one's owner and permissions, and then the options'. Of a mode, only privacy counts.
func inherit(file, old *os.File, options WriteOptions) error {
	mode := options.Mode
	if old == nil && options.NewMode != 0 {
		mode = cmp.Or(mode, &options.NewMode)
	}
	if options.Access == nil && mode != nil && *mode&0o077 == 0 {
		options.Access = acl.Private(0, OwnSID())
	}
	if old != nil && old != file {
		if err := copyAccess(file, old); err != nil {
			return fmt.Errorf("keeping its owner and permissions: %w", err)
		}
	}
	switch {
	case options.Access == nil:
		return nil
	case old == file: // which was opened just for writing
		return ChangeAccess(file.Name(), false, options.Access)
	}
	return changeAccess(file, options.Access)
}

// rename fails with EBUSY if a program keeps the old file open, since that can then only be overwritten.
func (d *draft) rename(name string) error {
	folder, err := d.dir.Open(".")
	if err != nil {
		return err
	}
	defer folder.Close()
	restore := func() {}
	if old, err := d.dir.Lstat(name); err == nil {
		restore = unlock(folder, name, attributesOf(old))
	}
	d.file.Close()
	inUse := []error{windows.ERROR_SHARING_VIOLATION, windows.ERROR_ACCESS_DENIED}
	if err = patiently(func() error { return d.dir.Rename(d.name, name) }, inUse...); err == nil {
		d.name = ""
		return nil
	}
	restore()
	if facts, _ := FactsOf(filepath.Join(d.dir.Name(), name), false); isAny(err, inUse) && facts.Links == 1 &&
		facts.Attributes&windows.FILE_ATTRIBUTE_REPARSE_POINT == 0 {
		d.file, err = d.dir.Open(d.name)
		return cmp.Or[error](err, syscall.EBUSY)
	}
	return err
}

func (d *draft) discard() {
	d.file.Close()
	if d.name != "" {
		_ = RemoveIn(d.dir, d.name) // if it stays, the next write removes it
	}
}
