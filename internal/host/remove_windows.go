package host

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/windows"
)

// RemoveAll is os.RemoveAll that passes access control lists, takes read-only files too, and waits out a virus scanner.
// Of a symlink or a junction, just the link goes.
func RemoveAll(path string) error {
	if path == "" {
		return nil
	}
	parent, name := filepath.Split(strings.TrimRight(path, `\/`))
	if name == "" || name == "." || name == ".." {
		return &fs.PathError{Op: "remove", Path: path, Err: fs.ErrInvalid}
	}
	ActAsRoot()
	folder, err := os.Open(cmp.Or(parent, "."))
	if err == nil {
		defer folder.Close()
		err = removeAt(folder, name, true)
	}
	return unlessGone(err)
}

// RemoveIn removes a file, a link or an empty folder, and cannot be led out of dir.
func RemoveIn(dir *os.Root, name string) error { return removeIn(dir, name, false) }

// RemoveAllIn is RemoveAll that cannot be led out of dir.
func RemoveAllIn(dir *os.Root, name string) error { return unlessGone(removeIn(dir, name, true)) }

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func removeIn(dir *os.Root, name string, withContent bool) error {
	ActAsRoot()
	name = filepath.Clean(name)
	folder, err := dir.Open(filepath.Dir(name))
	if err != nil {
		return err
	}
	defer folder.Close()
	return removeAt(folder, filepath.Base(name), withContent)
}

func removeAt(folder *os.File, name string, withContent bool) error {
	var file *os.File
	err := patiently(func() (err error) {
		file, err = opening{access: windows.DELETE | windows.FILE_READ_ATTRIBUTES}.at(folder, name)
		return err
	}, windows.ERROR_SHARING_VIOLATION)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() && withContent {
		if err := empty(folder, name); err != nil {
			return err
		}
	}
	restore := unlock(folder, name, attributesOf(info))
	// A folder still holds a deleted file for as long as another program has that open.
	err = patiently(func() error {
		doomed := byte(1)
		return windows.SetFileInformationByHandle(windows.Handle(file.Fd()), windows.FileDispositionInfo, &doomed, 1)
	}, windows.ERROR_DIR_NOT_EMPTY)
	if err != nil {
		restore()
		return &fs.PathError{Op: "remove", Path: file.Name(), Err: err}
	}
	return nil
}

func empty(parent *os.File, name string) error {
	folder, err := opening{access: windows.FILE_GENERIC_READ}.at(parent, name)
	if err != nil {
		return err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	for _, name := range names {
		if err := unlessGone(removeAt(folder, name, true)); err != nil {
			return err
		}
	}
	return err
}

// unlock lifts the read-only attribute, which keeps a file from being removed or replaced, and returns how to put it back.
// Whatever needed that reports the failure.
func unlock(folder *os.File, name string, attributes uint32) (restore func()) {
	if attributes&windows.FILE_ATTRIBUTE_READONLY == 0 {
		return func() {}
	}
	set := func(attributes uint32) {
		if file, err := (opening{access: windows.FILE_WRITE_ATTRIBUTES}).at(folder, name); err == nil {
			_ = setAttributes(file, attributes)
			file.Close()
		}
	}
	set(attributes &^ windows.FILE_ATTRIBUTE_READONLY)
	return func() { set(attributes) }
}

// patiently repeats an attempt for a second or so, while it fails as it does when a virus scanner or an indexer has a file open.
func patiently(attempt func() error, passing ...error) error {
	for pause := 5 * time.Millisecond; ; pause *= 2 {
		err := attempt()
		if pause > time.Second || !isAny(err, passing) {
			return err
		}
		time.Sleep(pause)
	}
}

func isAny(err error, targets []error) bool {
	for _, target := range targets {
		if errors.Is(err, target) {
			return true
		}
	}
	return false
}
