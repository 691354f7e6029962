//go:build !windows

package winsystem

import (
	"errors"
	"time"
)

// Other platforms describe these modules, and never call them.

func bootTime() (int64, error) { return 0, errors.ErrUnsupported }
func sinceBoot() time.Duration { return 0 }
func drives() ([]drive, error) { return nil, errors.ErrUnsupported }
