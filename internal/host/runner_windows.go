package host

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"
)

const pathSeparators = `\/`

func lookPath(name, _ string) string {
	found, _ := exec.LookPath(name)
	return found
}

func command(ctx context.Context, program string, c Command) *exec.Cmd {
	return exec.CommandContext(ctx, program, c.Argv[1:]...)
}

func (Runner) identity(_ context.Context, c Command, _ map[string]string) (*syscall.SysProcAttr, error) {
	if c.User != "" || c.Group != "" {
		return nil, errors.New("running a command as another user is not supported on Windows")
	}
	return &syscall.SysProcAttr{}, nil
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

// drain has nothing to do where a write to a closed pipe kills nobody.
func drain(*os.File) {}
