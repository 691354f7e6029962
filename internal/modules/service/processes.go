package service

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// hasProcess reports whether another process's command line matches a regular expression.
func hasProcess(sig string) (bool, error) {
	var commands []string
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		// A process may end at any time.
		if words, err := os.ReadFile(file); err == nil && file != "/proc/"+strconv.Itoa(os.Getpid())+"/cmdline" {
			commands = append(commands, strings.ReplaceAll(string(words), "\x00", " "))
		}
	}
	return anyMatches(sig, commands)
}

// psShows is hasProcess for the systems without /proc.
func psShows(ctx context.Context, runner host.Runner, sig string) (bool, error) {
	result, err := runner.Run(ctx, host.Command{Argv: []string{"ps", "-A", "-ww", "-o", "pid=", "-o", "command="}})
	if err = tool.Succeeded("ps", result, err); err != nil {
		return false, err
	}
	var commands []string
	for _, line := range tool.Lines(result.Stdout) {
		if pid, command, _ := strings.Cut(line, " "); pid != strconv.Itoa(os.Getpid()) && pid != strconv.Itoa(result.PID) {
			commands = append(commands, command)
		}
	}
	return anyMatches(sig, commands)
}

func anyMatches(sig string, commands []string) (bool, error) {
	pattern, err := pyre.Compile(sig, 0)
	if err != nil {
		return false, fmt.Errorf("sig: %w", err)
	}
	for _, command := range commands {
		if match, err := pattern.Search(strings.TrimSpace(command)); match != nil || err != nil {
			return match != nil, err
		}
	}
	return false, nil
}
