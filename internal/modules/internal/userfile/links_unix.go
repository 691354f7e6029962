//go:build unix

package userfile

import (
	"io/fs"
	"syscall"
)

func linkCount(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Nlink) }
