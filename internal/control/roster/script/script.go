// Package script runs the programs that print inventories.
package script

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/host"
)

const timeout = 5 * time.Minute

// IsProgram reports whether a file can be run. Its mode alone does not tell: on some mounts every file is executable.
func IsProgram(path string) bool {
	if _, err := exec.LookPath(path); err != nil {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 64)) // running it reports a failure to read
	return strings.HasPrefix(string(start), "#!") || strings.Contains(string(start), "\x00\x00\x00")
}

// Run returns what a program prints. That may hold secrets, so an error repeats only its standard error.
func Run(ctx context.Context, dir string, env map[string]string, argv ...string) ([]byte, error) {
	result, err := host.Runner{}.Run(ctx, host.Command{Argv: argv, Dir: dir, Env: env, Timeout: timeout})
	switch {
	case err != nil:
		// The kernel's "no such file" is about the interpreter, and must not pass for a missing roster.
		return nil, fmt.Errorf("running %s: %v; if it is a script, check its #! line, and that its line ends are not CRLF", argv[0], err)
	case result.TimedOut:
		return nil, fmt.Errorf("%s took more than %s", argv[0], timeout)
	case result.Code != 0:
		result.Stdout = ""
		return nil, &host.ExitError{Program: argv[0], Result: result}
	}
	return []byte(result.Stdout), nil
}
