package userfile

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/host/acl"
)

// atWindows is At for a clean, absolute path on Windows. No link or junction within the owner's profile is followed.
func atWindows(owner *host.User, path string) (File, error) {
	if owner != nil && owner.Home != "" {
		if within, err := filepath.Rel(owner.Home, path); err == nil && within != "." && filepath.IsLocal(within) {
			return File{owner: owner, base: owner.Home, below: strings.Split(within, `\`)}, nil
		}
	}
	if err := host.CheckOwn(path); err != nil {
		return File{}, err
	}
	path = host.RealPath(path)
	root := filepath.VolumeName(path) + `\`
	if len(path) <= len(root) {
		return File{}, fmt.Errorf("%s is a folder", path)
	}
	return File{owner: owner, base: root, below: strings.Split(path[len(root):], `\`)}, nil
}

// access returns the permissions that OpenSSH for Windows insists on. The system's files inherit theirs.
func (f File) access() acl.Change {
	if f.owner == nil {
		return nil
	}
	return func(d acl.Descriptor) acl.Descriptor {
		if d.Owner != f.owner.SID && !d.Owner.Privileged() {
			d.Owner = f.owner.SID
		}
		return acl.Private(0, f.owner.SID)(d)
	}
}
