package authkeys

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/host/acl"
	"github.com/pinch/pinch/internal/modules/internal/userfile"
)

// sharedName is the file, under ProgramData\ssh, from which OpenSSH for Windows takes the keys of all administrators.
const sharedName = "administrators_authorized_keys"

// windowsStore finds a user's file, at a path in which the tokens have been replaced.
func windowsStore(user host.User, config, path string) (store Store, err error) {
	sshDir := filepath.Join(host.ProgramData(), "ssh")
	shared := filepath.Join(sshDir, sharedName)
	path = strings.Replace(path, "__PROGRAMDATA__", host.ProgramData(), 1)
	if config == DefaultConfig && user.SID != "" {
		settings, err := os.ReadFile(filepath.Join(sshDir, "sshd_config"))
		if errors.Is(err, fs.ErrNotExist) || namesSharedFile(string(settings)) { // as it does when it is first written
			if admin, err := host.IsAdministrator(user); err != nil {
				return Store{}, err
			} else if admin {
				path = shared
			}
		}
	}
	store = Store{user: user, config: config, owner: user.SID}
	switch {
	case strings.EqualFold(filepath.Clean(path), shared):
		store.owner = acl.Administrators
	case user.Home == "" && user.SID != "" && !filepath.IsAbs(path):
		// Until Commit makes the profile, the file is in a folder that never exists.
		store.homeless, path = true, filepath.Join(filepath.VolumeName(shared)+`\`, "(the profile of "+user.Name+")", path)
	}
	user.SID = store.owner
	store.File, err = userfile.At(&user, path)
	return store, err
}

// namesSharedFile reports whether an sshd_config sends anybody to the administrators' file.
func namesSharedFile(settings string) bool {
	for line := range strings.Lines(strings.ToLower(settings)) {
		if strings.HasPrefix(strings.TrimSpace(line), "authorizedkeysfile") && strings.Contains(line, sharedName) {
			return true
		}
	}
	return false
}

// Shared reports whether the file is the one in which Windows keeps the keys of all administrators.
func (s Store) Shared() bool { return s.owner == acl.Administrators }

// prepared returns the store once there is a folder for its file.
func (s Store) prepared() (Store, error) {
	if s.Shared() {
		return s, makeSSHFolder(filepath.Dir(s.Path()))
	} else if s.homeless {
		return s.housed()
	}
	return s, nil
}

// makeSSHFolder gives a new folder the permissions that sshd would. With those of ProgramData, any user could add an sshd_config.
func makeSSHFolder(path string) error {
	if err := os.Mkdir(path, 0o755); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	const wholeTree, readAndExecute, authenticatedUsers = acl.ToFiles | acl.ToFolders, 0x1200a9, "S-1-5-11"
	return host.ChangeAccess(path, false, func(d acl.Descriptor) acl.Descriptor {
		return acl.Private(wholeTree)(d).With(acl.Entry{Kind: acl.Grant, Flags: wholeTree, Rights: readAndExecute, SID: authenticatedUsers})
	})
}

// housed makes the profile of a user who has never logged in, and returns the store within it.
func (s Store) housed() (Store, error) {
	var err error
	if s.user.Home, err = host.CreateProfile(s.user); err != nil {
		return s, err
	}
	return storeOf(s.user, s.config)
}

func (s Store) windowsWarnings() []string {
	has, err := host.AccessOf(s.Path(), false)
	if stranger := cmp.Or(has.Strangers(s.owner)...); err == nil && stranger != "" {
		return []string{fmt.Sprintf("sshd will ignore these keys while %s can change %s", host.AccountName(stranger), s.Path())}
	}
	return nil
}
