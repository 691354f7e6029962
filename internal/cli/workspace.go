package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pinch/pinch"

	"github.com/spf13/cobra"

	"github.com/pinch/pinch/internal/cli/output"
	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/logline"
)

// workspace is the Salt folder that a command works in.
type workspace struct {
	*fleet.Fleet
	logFile *os.File // may be nil
}

// open loads the configuration, as the Salt program that the command stands in for would.
func (a *app) open(cmd *cobra.Command, program string) (*workspace, error) {
	overrides, err := givenOptions(cmd)
	if err != nil {
		return nil, err
	}
	c, err := config.Load(config.Request{Command: program, Overrides: overrides})
	if err != nil {
		return nil, err
	}
	if err := a.askPassword(c); err != nil {
		return nil, err
	}
	w := &workspace{}
	options := fleet.Options{Stopping: a.stopping, Show: func(level slog.Level, text string) { a.console.notice(logLine(level, text)) }}
	if options.Log, err = a.logger(c, w); err != nil {
		return nil, err
	}
	if a.console.interactive() {
		options.Ask = func(question string, secret bool) (string, error) { return a.console.ask(question, secret, a.stopping) }
	}
	if w.Fleet, err = fleet.Open(cmd.Context(), c, options); err != nil {
		return w, err
	}
	for _, fault := range w.Config.MissingRoots() {
		options.Log.Warn(fault)
	}
	return w, nil
}

// client returns the public client over the workspace's fleet.
func (w *workspace) client() *pinch.Client { return new(pinch.Client(fleet.Seal(w.Fleet))) }

func (w *workspace) close() {
	w.Close()
	if w.logFile != nil {
		_ = w.logFile.Close() // its writes are not buffered
	}
}

func (a *app) logger(c *config.Config, w *workspace) (*slog.Logger, error) {
	name := cmp.Or(c.Options.Text("log_level"), "warning")
	shown, err := logline.ParseLevel(name)
	if err != nil {
		return nil, err
	}
	kept := logline.Quiet
	if path := c.Options.Text("ssh_log_file"); path != "" {
		if kept, err = logline.ParseLevel(cmp.Or(c.Options.Text("log_level_logfile"), name)); err != nil {
			return nil, err
		}
		if w.logFile, err = openPrivate(c.Path(path), os.O_APPEND); err != nil {
			return nil, fmt.Errorf("opening the log file: %w", err)
		}
	}
	return logline.New(min(shown, kept), func(level slog.Level, text string) {
		line := logLine(level, text)
		if level >= shown {
			a.console.notice(line)
		}
		if level >= kept {
			fmt.Fprintln(w.logFile, time.Now().Format(time.DateTime), output.Escape(line))
		}
	}), nil
}

func logLine(level slog.Level, text string) string {
	return fmt.Sprintf("[%-8s] %s", strings.ToUpper(logline.LevelName(level)), strings.ReplaceAll(text, "\n", "\n    "))
}

// openPrivate opens a file for writing. If it is new, only the user can read it, since results hold secrets.
func openPrivate(path string, mode int) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o600)
}
