//go:build unix

package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/pinch/pinch/internal/host"
)

const unixLog = "/var/log/pinch-agent.log"

// initSystem is a file that defines the service, and the command lines that manage it.
type initSystem struct {
	files         layout
	file, content string
	mode          host.Mode
	// journal is true where standard error is kept, with times.
	journal bool
	// active, where the other commands care, succeeds if the service is running.
	active string
	// enable is followed by relaunch if the service is active, and else by launch.
	enable           []string
	launch, relaunch string
	halt             string
	// disable comes before the file is deleted, and tidy after.
	disable, tidy []string
	// dismiss keeps a supervisor from starting a removed service again. It does not wait for that to end.
	dismiss string
}

func thisSystem() (system, error) {
	if os.Geteuid() != 0 {
		return nil, errors.New("the service needs root")
	}
	path, home := "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "/root"
	if runtime.GOOS == "darwin" { // where Homebrew's folders belong to a user
		path, home = "/usr/bin:/bin:/usr/sbin:/sbin:/usr/local/bin:/opt/homebrew/bin", "/var/root"
	}
	// Services and guest tools start programs with next to no environment.
	err := errors.Join(os.Setenv("PATH", path), os.Setenv("HOME", cmp.Or(os.Getenv("HOME"), home)))
	switch runtime.GOOS {
	case "linux":
		return linuxInit(), err
	case "freebsd":
		return freeBSDInit(), err
	case "darwin":
		return launchd(), err
	}
	return nil, fmt.Errorf("the agent cannot run as a service on %s", runtime.GOOS)
}

func (s initSystem) layout() layout { return s.files }

func (s initSystem) secure() error {
	return errors.Join(os.MkdirAll(s.files.dir, 0o700), os.Chmod(s.files.dir, 0o700))
}

func (s initSystem) start(ctx context.Context) error {
	if err := os.MkdirAll(filepath.Dir(s.file), 0o755); err != nil {
		return err
	}
	if err := host.WriteBytes(s.file, []byte(s.content), host.WriteOptions{Mode: &s.mode}); err != nil {
		return err
	}
	if err := executeLines(ctx, s.enable...); err != nil {
		return err
	}
	if s.mayBeActive(ctx) {
		return executeLines(ctx, s.relaunch)
	}
	return executeLines(ctx, s.launch)
}

func (s initSystem) mayBeActive(ctx context.Context) bool {
	return s.active == "" || executeLines(ctx, s.active) == nil
}

func (s initSystem) registered() bool {
	_, err := os.Stat(s.file)
	return err == nil
}

func (s initSystem) stop(ctx context.Context) error {
	if !s.registered() || !s.mayBeActive(ctx) {
		return nil
	}
	return executeLines(ctx, s.halt)
}

func (s initSystem) unregister(ctx context.Context) error {
	if !s.registered() {
		return nil
	}
	if err := executeLines(ctx, s.disable...); err != nil {
		return err
	}
	return errors.Join(removeFile(s.file), executeLines(ctx, s.tidy...))
}

func (s initSystem) erase() error {
	return errors.Join(os.RemoveAll(s.files.dir), removeFile(s.files.program))
}

func (s initSystem) leave() error {
	if s.dismiss != "" {
		_ = executeLines(context.Background(), s.dismiss) // which fails if the service had been stopped
	}
	return nil
}

func (initSystem) replacing(write func() error) error { return write() }

func executeLines(ctx context.Context, lines ...string) error {
	for _, line := range lines {
		if err := execute(ctx, strings.Fields(line)...); err != nil {
			return err
		}
	}
	return nil
}

func (s initSystem) run(ctx context.Context, serve func(context.Context, func(string)) error) error {
	if err := os.Chdir("/"); err != nil {
		return err
	}
	syscall.Umask(0o022) // the installer's must not reach the files that states make
	// Ignoring these would pass on to children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	if s.journal {
		return serve(ctx, func(line string) { fmt.Fprintln(os.Stderr, line) })
	}
	return serve(ctx, func(line string) { logToFile(unixLog, line) })
}

func (s initSystem) restart() error {
	return syscall.Exec(s.files.program, []string{s.files.program, Flag, "run"}, os.Environ())
}
