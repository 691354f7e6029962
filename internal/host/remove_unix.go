//go:build unix

package host

import (
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveAll is os.RemoveAll.
func RemoveAll(path string) error { return os.RemoveAll(path) }

// RemoveIn removes a file, a link or an empty folder, and cannot be led out of dir.
func RemoveIn(dir *os.Root, name string) error { return dir.Remove(name) }

// RemoveAllIn is RemoveAll that cannot be led out of dir.
func RemoveAllIn(dir *os.Root, name string) error { return dir.RemoveAll(name) }

// IsLink reports whether os.Lstat has described a symlink.
func IsLink(info fs.FileInfo) bool { return info.Mode()&fs.ModeSymlink != 0 }

func resolveLinks(path string) (string, error) { return filepath.EvalSymlinks(path) }
