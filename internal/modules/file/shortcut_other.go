//go:build !windows

package file

import "errors"

func loadLink(string) (shellLink, error) { return shellLink{}, errors.ErrUnsupported }

func saveLink(string, shellLink) error { return errors.ErrUnsupported }
