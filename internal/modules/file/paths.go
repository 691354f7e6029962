package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

// word is a text argument that people turn off with False.
type word string

// UnmarshalValue implements bind.Unmarshaler.
func (w *word) UnmarshalValue(v any) error {
	if *w = ""; value.Truth(v) {
		*w = word(value.Str(v))
	}
	return nil
}

// expandHome replaces a leading ~ or ~user, and leaves the path alone if there is no such user.
func expandHome(ctx context.Context, job *engine.Job, path string) string {
	if !strings.HasPrefix(path, "~") {
		return path
	}
	name := path[1:strings.IndexAny(path+"/", slashes())]
	rest := path[1+len(name):]
	if name == "" && host.Windows {
		return cmp.Or(job.Host.Env.Get("USERPROFILE"), "~") + rest
	} else if name == "" {
		name = strconv.Itoa(os.Geteuid())
	}
	user, err := job.Host.User(ctx, name)
	if err != nil || host.Windows && user.Home == "" {
		return path
	}
	return strings.TrimSuffix(user.Home, "/") + rest
}

// absolute expands a path, and insists that the result is absolute.
func absolute(ctx context.Context, job *engine.Job, path string) (string, error) {
	if path = host.OnSystemDrive(expandHome(ctx, job, path)); !filepath.IsAbs(path) {
		return "", fmt.Errorf("'%s' is not an absolute path", path)
	}
	if host.Windows {
		return path, checkWindowsPath(path)
	}
	return path, nil
}

// trimSlashes drops trailing slashes, with which the system would look through a symlink.
func trimSlashes(path string) string {
	root := min(len(filepath.VolumeName(path))+1, len(path))
	return path[:root] + strings.TrimRight(path[root:], slashes())
}

// inspect describes a path, or returns nil if nothing is there.
func inspect(path string, follow bool) (fs.FileInfo, error) {
	stat := os.Lstat
	if follow {
		stat = os.Stat
	}
	info, err := stat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return info, err
}

func isLink(info fs.FileInfo) bool { return info != nil && host.IsLink(info) }

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// within reports whether a path is a folder or lies below it, going by their names.
func within(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// entryPath resolves the symlinks in a path's folders, but not the last part.
func entryPath(path string) string {
	return filepath.Join(host.RealPath(filepath.Dir(path)), filepath.Base(path))
}

// refuseRoot fails for any name of the root folder, such as the "/" that an empty variable leaves.
func refuseRoot(path string) error {
	info, err := os.Lstat(path)
	root, rootErr := os.Stat("/")
	if host.Windows { // where each drive and share has one
		root, rootErr = os.Stat(filepath.VolumeName(host.RealPath(path)) + `\`)
	}
	if err == nil && rootErr == nil && os.SameFile(info, root) {
		return fmt.Errorf("refusing to remove '%s' or all that is in it: it is the root folder", path)
	}
	return nil
}

// removeAll removes a file, a symlink or a whole folder.
func removeAll(path string) error {
	path = trimSlashes(path)
	if err := refuseRoot(path); err != nil {
		return err
	}
	return host.RemoveAll(path)
}

// needParent fails if a path's folder is missing and may not be made.
func needParent(path string, makeDirs bool) error {
	if parent := filepath.Dir(path); !makeDirs && !isDir(parent) {
		return fmt.Errorf("the parent folder %s does not exist (makedirs: True would make it)", parent)
	}
	return nil
}

// makeDirs makes a folder and those above it, each with the permissions.
func makeDirs(job *engine.Job, path string, p perms) error {
	if path = filepath.Clean(path); isDir(path) {
		return nil
	}
	if parent := filepath.Dir(path); parent != path {
		if err := makeDirs(job, parent, p); err != nil {
			return err
		}
	}
	mode := job.Host.Masked(0o777)
	if p.mode != nil {
		mode = 0o700 // until it has its owner
	} else if job.Host.Umask != nil {
		p.mode = &mode // the process's umask may be the stricter one
	}
	if err := os.Mkdir(path, mode.FileMode()); err != nil && !isDir(path) {
		return err
	}
	return p.apply(path, false)
}

// searchable returns the mode for the folders above a file: whoever has any right to it may pass.
func searchable(mode *host.Mode) *host.Mode {
	if mode == nil {
		return nil
	}
	dirMode := *mode & 0o777
	for shift := 0; shift < 9; shift += 3 {
		if dirMode>>shift&7 != 0 {
			dirMode |= 1 << shift
		}
	}
	return &dirMode
}
