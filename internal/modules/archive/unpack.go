package archive

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pinch/pinch/internal/host"
)

// unpacker writes entries through an os.Root, which no name or symlink can lead out of.
type unpacker struct {
	runner     host.Runner
	keepModes  bool
	keepOwners bool
	excludes   []string

	root    *os.Root
	folders []entry
	owners  map[string][2]int
}

func (u *unpacker) unpack(ctx context.Context, from reader, dir string) (err error) {
	if u.root, err = os.OpenRoot(dir); err != nil {
		return err
	}
	defer u.root.Close()
	u.owners = map[string][2]int{}
	err = from.each(ctx, func(e entry) error {
		if slices.Contains(u.excludes, e.Name) {
			return nil
		}
		if err := u.write(ctx, e); err != nil {
			return fmt.Errorf("extracting %q: %w", e.Name, err)
		}
		return nil
	})
	// Folders come last, since one may be read-only, and filling one changes its time.
	for _, e := range slices.Backward(u.folders) {
		err = errors.Join(err, u.dress(ctx, e.path(), e))
	}
	return err
}

func (u *unpacker) write(ctx context.Context, e entry) error {
	open := u.runner.Masked(0o777).FileMode()
	if err := u.root.MkdirAll(path.Dir(e.path()), open); err != nil {
		return err
	}
	if e.Kind == folder {
		err := u.root.MkdirAll(e.path(), u.mode(e).Perm()|0o700)
		if err == nil {
			u.folders = append(u.folders, e)
		}
		return err
	}
	// A file appears whole or not at all, and is never written through a link that had its name.
	temporary := draftOf(e.path())
	_ = host.RemoveIn(u.root, temporary)   // what a killed run left
	defer host.RemoveIn(u.root, temporary) //nolint:errcheck // usually renamed by then
	if err := u.create(temporary, e); err != nil {
		return err
	}
	if err := u.dress(ctx, temporary, e); err != nil {
		return err
	}
	if host.Windows {
		_ = u.root.Chmod(e.path(), 0o666) // a read-only file cannot be replaced
	}
	return u.root.Rename(temporary, e.path())
}

// draftOf returns the hidden name under which an entry is written. It is fixed, so that the next run finds it.
func draftOf(name string) string {
	digest := sha256.Sum256([]byte(path.Base(name)))
	return path.Join(path.Dir(name), fmt.Sprintf(".pinch-%x-entry~", digest[:8]))
}

func (u *unpacker) create(name string, e entry) error {
	if e.Kind == hardLink {
		return u.root.Link(e.target, name)
	}
	if e.target != "" && e.Kind == symlink {
		return u.root.Symlink(e.target, name)
	}
	content, err := e.open()
	if err != nil {
		return err
	}
	defer content.Close()
	if e.Kind == symlink { // a zip holds the target as content
		const longestPath = 4096
		target, err := io.ReadAll(io.LimitReader(content, longestPath))
		if err != nil {
			return err
		}
		return u.root.Symlink(string(target), name)
	}
	file, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func (u *unpacker) mode(e entry) fs.FileMode {
	switch {
	case e.mode != nil && u.keepModes:
		return *e.mode
	case e.Kind == folder:
		return u.runner.Masked(0o777).FileMode()
	}
	return u.runner.Masked(0o666).FileMode()
}

// dress gives a file its entry's owner, mode and time.
func (u *unpacker) dress(ctx context.Context, name string, e entry) error {
	if e.Kind == hardLink {
		return nil
	}
	if e.header != nil && u.keepOwners && os.Geteuid() == 0 {
		uid, gid := u.owner(ctx, e)
		// In a user namespace, as in a container, an ID may have no mapping.
		if err := u.root.Lchown(name, uid, gid); err != nil && !errors.Is(err, syscall.EINVAL) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	if e.Kind == symlink {
		return nil
	}
	if err := u.root.Chmod(name, u.mode(e)); err != nil || e.header == nil {
		return err
	}
	return u.root.Chtimes(name, time.Time{}, e.header.ModTime)
}

// owner goes by the entry's names where the host knows them, else by its numbers, as tar does.
func (u *unpacker) owner(ctx context.Context, e entry) (uid, gid int) {
	key := fmt.Sprint(e.header.Uname, ":", e.header.Gname, ":", e.header.Uid, ":", e.header.Gid)
	ids, known := u.owners[key]
	if !known {
		ids = [2]int{e.header.Uid, e.header.Gid}
		if user, err := u.runner.User(ctx, e.header.Uname); err == nil {
			ids[0] = int(user.UID)
		}
		if group, err := u.runner.Group(ctx, e.header.Gname); err == nil {
			ids[1] = int(group.GID)
		}
		u.owners[key] = ids
	}
	return ids[0], ids[1]
}

// vetForProgram makes up for os.Root where the host's tar or unzip does the writing.
func (l listing) vetForProgram(dir string) error {
	seen := map[string]bool{}
	for _, e := range l {
		if strings.HasPrefix(e.Name, "/") {
			return fmt.Errorf("the entry %q has an absolute name, which is unsafe with these options", e.Name)
		}
		for above := e.path(); above != "." && !seen[above]; above = path.Dir(above) {
			if above == e.path() && e.Kind == symlink {
				continue
			}
			seen[above] = true
			if _, err := os.Readlink(path.Join(dir, above)); err == nil {
				return fmt.Errorf("the entry %q goes through the symlink %s", e.Name, path.Join(dir, above))
			}
		}
	}
	return nil
}
