//go:build !linux

package testbed

import (
	"errors"
	"os"
)

func inNetwork[T any](string, func() (T, error)) (socket T, err error) {
	return socket, errors.ErrUnsupported
}

func lock(*os.File) error { return nil }
