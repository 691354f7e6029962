package tool

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
)

// Private writes a temporary file that only the user who runs a program can read. Its path ends in the name.
func Private(ctx context.Context, job *engine.Job, user, name string, content []byte) (path string, remove func(), err error) {
	options := host.WriteOptions{Mode: new(host.Mode(0o600))}
	if user = cmp.Or(user, job.Host.RunAs); user != "" {
		account, err := job.Host.User(ctx, user)
		if err != nil {
			return "", nil, err
		}
		options.UID = &account.UID
	}
	dir, err := os.MkdirTemp("", host.Scratch(""))
	if err != nil {
		return "", nil, err
	}
	path, remove = filepath.Join(dir, filepath.Base(name)), func() { _ = host.RemoveAll(dir) }
	if err = host.WriteBytes(path, content, options); err == nil {
		err = os.Chmod(dir, 0o711)
	}
	if err != nil {
		remove()
	}
	return path, remove, err
}
