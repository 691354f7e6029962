package file

import (
	"io/fs"
	"syscall"
	"time"
)

// statusOf gives the time of creation as ctime, as Python does.
func statusOf(info fs.FileInfo) status {
	data := info.Sys().(*syscall.Win32FileAttributeData)
	return status{
		links: 1, mode: uint32(info.Mode().Perm()),
		atime: time.Unix(0, data.LastAccessTime.Nanoseconds()), ctime: time.Unix(0, data.CreationTime.Nanoseconds()),
	}
}
