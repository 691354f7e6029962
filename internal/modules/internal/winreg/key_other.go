//go:build !windows

package winreg

import (
	"errors"

	"github.com/pinch/pinch/internal/host/acl"
)

// Other platforms describe the modules that use these, and never call them.

func (Key) Probe() error                    { return errors.ErrUnsupported }
func (Key) Get(string) (Data, error)        { return Data{}, errors.ErrUnsupported }
func (Key) Names() ([]string, error)        { return nil, errors.ErrUnsupported }
func (Key) Subkeys() ([]string, error)      { return nil, errors.ErrUnsupported }
func (Key) Create(bool) error               { return errors.ErrUnsupported }
func (Key) Set(string, Data) error          { return errors.ErrUnsupported }
func (Key) Unset(string) error              { return errors.ErrUnsupported }
func (Key) IsLink() bool                    { return false }
func (Key) Delete() error                   { return errors.ErrUnsupported }
func (Key) Access() (acl.Descriptor, error) { return acl.Descriptor{}, errors.ErrUnsupported }
func (Key) ChangeAccess(acl.Change) error   { return errors.ErrUnsupported }
func Broadcast(string) bool                 { return false }
