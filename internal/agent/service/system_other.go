//go:build !unix && !windows

package service

import (
	"fmt"
	"runtime"
)

func thisSystem() (system, error) {
	return nil, fmt.Errorf("the agent cannot run as a service on %s", runtime.GOOS)
}
