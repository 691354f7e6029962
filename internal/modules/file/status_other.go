//go:build !linux && !darwin && !freebsd && !windows

package file

import "io/fs"

func statusOf(info fs.FileInfo) status {
	return status{links: 1, mode: uint32(info.Mode().Perm()), atime: info.ModTime(), ctime: info.ModTime()}
}
