package manager

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/lazy"
)

// LockPatience is how long a command waits for another program's lock.
const LockPatience = 15 * time.Minute

// lockRefusal matches how apt, dpkg, zypper, pacman, apk and pkg say that they are locked out. dnf and yum wait by themselves.
var lockRefusal = lazy.Regexp(`(?m)^(E: Could not get lock|dpkg: error: .* locked by|System management is locked|` +
	`error: .*\(unable to lock database\)|ERROR: Unable to lock database: (Resource )?temporar|pkg(-static)?: Cannot get an? [a-z ]+ lock on a database)`)

// CheckWord refuses a name or version that a package manager would read as an instruction.
// Besides options there are zypper's and apk's leading marks, apt's patterns, and apt's trailing minus, which removes.
func CheckWord(word string) error {
	odd := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	if word == "" || strings.ContainsAny(word[:1], "-+!?~^") || strings.HasSuffix(word, "-") || strings.ContainsFunc(word, odd) {
		return fmt.Errorf("%q is not a valid package name or version", word)
	}
	return nil
}

// query runs a command that changes nothing.
func (h Host) query(ctx context.Context, argv ...string) (string, error) {
	return h.patiently(ctx, ctx, host.Command{Argv: argv})
}

// change runs a transaction. One that has begun is never killed, as that would leave the database damaged.
func (h Host) change(ctx context.Context, env Env, argv ...string) error {
	_, err := h.patiently(ctx, context.WithoutCancel(ctx), host.Command{Argv: argv, Env: env})
	return withLastLines(err)
}

// patiently runs a command under the context running, again and again while it is locked out and waiting lasts.
func (h Host) patiently(waiting, running context.Context, command host.Command) (string, error) {
	const firstPause, longestPause = 200 * time.Millisecond, 3 * time.Second
	deadline := time.Now().Add(LockPatience)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		if err := context.Cause(waiting); err != nil {
			return "", err
		}
		out, err := h.Runner.Check(running, command)
		if !lockedOut(err) {
			return out, err
		}
		if time.Now().After(deadline) {
			return out, fmt.Errorf("the package manager was still locked after %s: %w", LockPatience, err)
		}
		if pause == firstPause {
			h.Log.Warn("waiting for another program to release the package manager's lock", "program", command.Argv[0])
		}
		select {
		case <-waiting.Done():
		case <-time.After(pause):
		}
	}
}

func lockedOut(err error) bool {
	exit, ok := errors.AsType[*host.ExitError](err)
	// A package's own script that calls apt is locked out by us, for ever.
	return ok && lockRefusal().MatchString(exit.Stderr) && !strings.Contains(exit.Stderr, "Sub-process")
}

// withLastLines adds the end of standard output to a failure, because a package's scripts give their reasons there.
func withLastLines(err error) error {
	const shown = 15
	exit, ok := errors.AsType[*host.ExitError](err)
	if !ok || strings.TrimSpace(exit.Stderr) == "" {
		return err
	}
	all := lines(exit.Stdout)
	if len(all) == 0 {
		return err
	}
	return fmt.Errorf("%w\n\nIts output ended with:\n%s", err, strings.Join(all[max(0, len(all)-shown):], "\n"))
}

// unless drops the error of a command that exited with one of these statuses.
func unless(err error, statuses ...int) error {
	if exit, ok := errors.AsType[*host.ExitError](err); ok && slices.Contains(statuses, exit.Code) {
		return nil
	}
	return err
}

// unlessSilent drops the error of a command that failed without giving a reason.
func unlessSilent(err error) error {
	if exit, ok := errors.AsType[*host.ExitError](err); ok && !strings.Contains(exit.Stderr, "error") {
		return nil
	}
	return err
}

// unlessWordless drops the error of a command that exited with nothing on standard error.
func unlessWordless(err error) error {
	if exit, ok := errors.AsType[*host.ExitError](err); ok && exit.Code > 0 && exit.Stderr == "" {
		return nil
	}
	return err
}

// lines returns the lines that are not empty.
func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

// when returns the words if the condition holds.
func when(condition bool, words ...string) []string {
	if condition {
		return words
	}
	return nil
}
