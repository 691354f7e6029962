//go:build darwin || freebsd

package file

import (
	"io/fs"
	"syscall"
	"time"
)

//nolint:unconvert // the fields' types differ between processors
func statusOf(info fs.FileInfo) status {
	stat := info.Sys().(*syscall.Stat_t)
	return status{
		inode: uint64(stat.Ino), links: uint64(stat.Nlink), mode: uint32(stat.Mode),
		atime: time.Unix(stat.Atimespec.Unix()), ctime: time.Unix(stat.Ctimespec.Unix()),
	}
}
