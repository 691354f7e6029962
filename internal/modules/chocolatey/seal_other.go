//go:build !windows

package chocolatey

import "errors"

func seal([]byte) ([]byte, error) { return nil, errors.ErrUnsupported }
