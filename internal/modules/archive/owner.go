package archive

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/host/acl"
)

type ownership struct {
	// The user who is to own what the archive holds. This is enforced on every run, unless if_missing exists.
	User string `arg:"user,off"`
	// Its group.
	Group string `arg:"group,off"`
	// The path within the folder that user and group apply to, in place of the archive's top-level entries.
	EnforceOn string `arg:"enforce_ownership_on,off"`
}

// owner is a user and a group, either of which is -1 to leave it alone.
type owner struct {
	uid, gid int
	sid      acl.SID // on Windows, in place of those
}

func (o ownership) lookUp(ctx context.Context, runner host.Runner) (owner, error) {
	found := owner{uid: -1, gid: -1}
	if o.User != "" {
		user, err := runner.User(ctx, o.User)
		if err != nil {
			return found, err
		}
		found.uid, found.sid = int(user.UID), user.SID
	}
	if o.Group != "" && !host.Windows {
		group, err := runner.Group(ctx, o.Group)
		found.gid = int(group.GID)
		return found, err
	}
	return found, nil
}

// scope returns the paths within the folder whose owner is enforced, with all that is under them.
func (o ownership) scope(dir string, entries listing) []string {
	if o.EnforceOn != "" {
		within, _ := filepath.Rel(dir, o.EnforceOn)
		return []string{filepath.ToSlash(within)}
	}
	if slices.ContainsFunc(entries, func(e entry) bool { return e.path() == "." }) {
		return []string{"."}
	}
	return entries.tops()
}

// strays returns the paths in a scope that have another owner. It follows no symlink.
func (o owner) strays(dir string, scope []string) (strays []string, err error) {
	if o.uid == -1 && o.gid == -1 {
		return nil, nil
	}
	for _, top := range scope {
		start := filepath.Join(dir, top)
		if top == "." {
			start = host.RealPath(dir)
		}
		err = errors.Join(err, filepath.Walk(start, func(name string, info fs.FileInfo, err error) error {
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			} else if err != nil {
				return err
			}
			if !o.owns(name, info) {
				strays = append(strays, filepath.Join(top, name[len(start):]))
			}
			return nil
		}))
	}
	return strays, err
}

func (o owner) owns(path string, info fs.FileInfo) bool {
	if host.Windows {
		has, _ := host.AccessOf(path, false) // claim reports what is wrong
		return has.Owner == o.sid
	}
	uid, gid := host.OwnerOf(info)
	return (o.uid == -1 || o.uid == int(uid)) && (o.gid == -1 || o.gid == int(gid))
}

func (o owner) takeOver(d acl.Descriptor) acl.Descriptor {
	d.Owner = o.sid
	return d
}

// claim changes the owner of paths within a folder, and of nothing outside it.
func (o owner) claim(dir string, paths []string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range slices.Backward(paths) {
		if host.Windows {
			err = host.ChangeAccessIn(root, name, o.takeOver)
		} else {
			err = root.Lchown(name, o.uid, o.gid)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// makeFolder creates a folder and its missing parents. As in Salt, they get the user but not the group.
func (o owner) makeFolder(runner host.Runner, dir string) (created bool, err error) {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(dir) == dir {
		return false, err
	}
	if _, err := o.makeFolder(runner, filepath.Dir(dir)); err != nil {
		return false, err
	}
	if err := os.MkdirAll(dir, runner.Masked(0o777).FileMode()); err != nil || o.uid == -1 {
		return err == nil, err
	}
	if host.Windows {
		return true, host.ChangeAccess(dir, false, o.takeOver)
	}
	return true, os.Lchown(dir, o.uid, -1)
}
