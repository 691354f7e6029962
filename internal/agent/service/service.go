// Package service is the agent as a system service, which dials a hub and stays connected.
package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/pinch/pinch/internal/logline"
)

// Flag starts the arguments of every command of the service.
const Flag = "--service"

const usage = `usage: pinch-agent --service COMMAND
  install      read an enrolment from standard input, then set the service up and start it
  remove       stop the service, and delete it with its key
  fingerprint  show this host's key, as "pinch key" does
  run          be the service`

// Invoked reports whether a program's arguments, without its name, are a command of the service.
func Invoked(args []string) bool { return len(args) > 0 && args[0] == Flag }

// Main runs such a command, and returns the exit status.
func Main(args []string) int {
	if len(args) != 2 {
		fmt.Fprintln(os.Stderr, usage)
		return 64
	}
	if err := command(context.Background(), args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "pinch-agent:", err)
		return 1
	}
	return 0
}

func command(ctx context.Context, name string) error {
	system, err := thisSystem()
	if err != nil {
		return err
	}
	switch name {
	case "install":
		return install(ctx, system, os.Stdin)
	case "remove":
		if err := errors.Join(system.stop(ctx), uninstall(ctx, system)); err != nil {
			return err
		}
		return system.leave()
	case "fingerprint":
		return showFingerprint(system.layout())
	case "check": // shows an upgrade that this program runs here
		_, err := loadSettings(system.layout())
		return err
	case "resume":
		if system, ok := system.(resumer); ok {
			return system.resume(ctx)
		}
	case "run":
		return system.run(ctx, func(ctx context.Context, log func(string)) error {
			return run(ctx, system, logline.New(slog.LevelInfo, func(_ slog.Level, text string) { log(text) }))
		})
	}
	return errors.New(usage)
}

// system is an operating system's way with services. Each has its thisSystem, in a file of its own.
type system interface {
	layout() layout
	// secure makes the folder of the key and the settings, which only administrators can read.
	secure() error
	// start registers the installed program to start at boot, and starts it afresh.
	start(ctx context.Context) error
	// stop ends the service, if it is running.
	stop(ctx context.Context) error
	// unregister undoes the registration, and leaves the service running: it may be the caller.
	unregister(ctx context.Context) error
	// erase deletes the files. The program may be running.
	erase() error
	// leave is the last act of a removal, just before the process ends.
	leave() error
	// replacing calls write, which puts a new program in place of the installed one. That may be running.
	replacing(write func() error) error
	// run calls serve as the service, with a context that ends when it is told to stop, and a way to log.
	run(ctx context.Context, serve func(ctx context.Context, log func(string)) error) error
	// restart has the installed program take the running one's place.
	restart() error
}

// resumer is a system on which a process cannot become another. A helper starts the service once the old one has ended.
type resumer interface {
	resume(ctx context.Context) error
}

// layout says where the service's files are.
type layout struct {
	program string
	dir     string
}
