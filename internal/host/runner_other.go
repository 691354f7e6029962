//go:build unix && !linux

package host

import "os/exec"

func startFromWithin(cmd *exec.Cmd) error { return cmd.Start() }
