package authkeys

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/host/acl"
	"github.com/pinch/pinch/internal/modules/internal/userfile"
)

// DefaultConfig is where sshd looks unless it is told otherwise.
const DefaultConfig = ".ssh/authorized_keys"

// Store is a user's authorized_keys file.
type Store struct {
	userfile.File
	// AllowLockout switches the guard off.
	AllowLockout bool

	user   host.User
	config string
	// On Windows:
	owner    acl.SID
	homeless bool // the user has no profile yet
}

// Locate finds a user's file. In config, %u is the user, %h the home and %% a percent sign.
func Locate(ctx context.Context, runner host.Runner, name, config string) (Store, error) {
	user, err := runner.User(ctx, name)
	if err != nil {
		return Store{}, err
	}
	return storeOf(user, config)
}

// LocateOrphan finds the file of a user who does not exist. Only a file outside the home can be found.
func LocateOrphan(name, config string) (Store, bool) {
	store, err := storeOf(host.User{Name: name}, config)
	return store, err == nil && !strings.Contains(config, "%h")
}

func storeOf(user host.User, config string) (Store, error) {
	if strings.Contains(strings.NewReplacer("%%", "", "%u", "", "%h", "", "%U", "").Replace(config), "%") {
		return Store{}, fmt.Errorf("config '%s' has a token other than %%u, %%U, %%h and %%%%", config)
	}
	path := strings.NewReplacer("%%", "%", "%u", user.Name, "%h", user.Home, "%U", fmt.Sprint(user.UID)).Replace(config)
	if host.Windows {
		return windowsStore(user, config, path)
	}
	file, err := userfile.At(&user, path)
	return Store{File: file, user: user, config: config}, err
}

// Keys returns the keys in the file.
func (s Store) Keys() ([]Key, error) {
	content, err := s.Read()
	return Keys(string(content)), err
}

// Preview returns the changes that an edit would make.
func (s Store) Preview(ctx context.Context, job *engine.Job, edit Edit) ([]Change, error) {
	_, changes, err := s.edited(ctx, job, edit)
	return changes, err
}

type writingKey struct{}

// Commit makes an edit, in one write.
func (s Store) Commit(ctx context.Context, job *engine.Job, edit Edit) ([]Change, error) {
	// Parallel states must not bring back a key that another has just removed.
	writing := engine.Shared[sync.Mutex](job, writingKey{})
	writing.Lock()
	defer writing.Unlock()
	content, changes, err := s.edited(ctx, job, edit)
	if host.Windows && err == nil && len(changes) > 0 {
		s, err = s.prepared()
	}
	if err == nil && len(changes) > 0 {
		err = s.Write(ctx, job.Host, []byte(content))
	}
	if err != nil {
		return nil, err
	}
	return changes, nil
}

func (s Store) edited(ctx context.Context, job *engine.Job, edit Edit) (string, []Change, error) {
	before, err := s.Read()
	if err != nil {
		return "", nil, err
	}
	if host.Windows && bytes.ContainsRune(before, 0) {
		return "", nil, fmt.Errorf("sshd cannot read %s, which is in UTF-16; save it as UTF-8", s.Path())
	}
	after, changes := edit.Apply(string(before))
	if len(changes) == 0 {
		return after, nil, nil
	}
	return after, changes, errors.Join(s.CheckHome(), s.guard(ctx, job, string(before), after))
}

// Warnings names what would make sshd ignore the file, under its default of StrictModes.
func (s Store) Warnings() []string {
	if host.Windows {
		return s.windowsWarnings()
	}
	var warnings []string
	for _, path := range []string{filepath.Dir(s.Path()), s.Path()} {
		if info, err := os.Lstat(path); err == nil {
			if uid, _ := host.OwnerOf(info); uid != 0 && uid != s.user.UID || info.Mode()&0o002 != 0 {
				warnings = append(warnings, fmt.Sprintf("sshd will ignore these keys while a user other than %s and root can change %s", s.user.Name, path))
			}
		}
	}
	return warnings
}

// User returns the name of the user whose file this is.
func (s Store) User() string { return s.user.Name }
