package winreg

import (
	"errors"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/host/acl"
)

func (k Key) securable(handle registry.Key) host.Securable {
	return host.Securable{Handle: windows.Handle(handle), Type: windows.SE_REGISTRY_KEY, Name: k.Path}
}

// Access returns the key's owner and access control list.
func (k Key) Access() (has acl.Descriptor, err error) {
	err = k.with(windows.READ_CONTROL, func(handle registry.Key) error {
		has, err = k.securable(handle).Access()
		return err
	})
	return has, err
}

// ChangeAccess changes the key's owner and access control list. Its subkeys inherit the new list.
func (k Key) ChangeAccess(change acl.Change) error {
	host.ActAsRoot()
	has, err := k.Access()
	if err != nil {
		return err
	}
	want := change(has)
	set := func(access uint32, change acl.Change) error {
		return k.with(windows.READ_CONTROL|access, func(handle registry.Key) error { return k.securable(handle).ChangeAccess(change) })
	}
	setList := func() error {
		if want.SameList(has) {
			return nil
		}
		return set(windows.WRITE_DAC|registry.READ, func(d acl.Descriptor) acl.Descriptor {
			d.Protected, d.Entries = want.Protected, want.Entries
			return d
		})
	}
	// The right to change the list may go with the old owner, or come only with the new one.
	listErr := setList()
	if want.Owner == has.Owner || listErr != nil && !errors.Is(listErr, windows.ERROR_ACCESS_DENIED) {
		return listErr
	}
	err = set(windows.WRITE_OWNER, func(d acl.Descriptor) acl.Descriptor {
		d.Owner = want.Owner
		return d
	})
	if err != nil || listErr == nil {
		return err
	}
	return setList()
}
