// Package logline makes loggers that hand on each record as one line of text, and knows Salt's log levels.
package logline

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
)

// Salt's levels that slog lacks.
const (
	Trace    = slog.LevelDebug - 4
	Critical = slog.LevelError + 4
	Quiet    = slog.LevelError + 8
)

var (
	names  = []string{"all", "garbage", "trace", "debug", "profile", "info", "warning", "error", "critical", "quiet"}
	levels = []slog.Level{Trace - 2, Trace - 1, Trace, slog.LevelDebug, slog.LevelDebug + 2, slog.LevelInfo, slog.LevelWarn, slog.LevelError, Critical, Quiet}
)

// ParseLevel returns the level that Salt knows by this name.
func ParseLevel(name string) (slog.Level, error) {
	i := slices.Index(names, strings.ToLower(name))
	if i < 0 {
		return 0, fmt.Errorf("unknown log level '%s': use one of %s", name, strings.Join(names, ", "))
	}
	return levels[i], nil
}

// LevelName is the inverse of ParseLevel.
func LevelName(level slog.Level) string {
	i, _ := slices.BinarySearch(levels, min(level, Critical))
	return names[i]
}

// New returns a logger that calls write for each record of at least this level.
// The attribute "host" goes in front of the line, and the others behind it.
func New(level slog.Level, write func(slog.Level, string)) *slog.Logger {
	return slog.New(handler{level: level, write: write})
}

type handler struct {
	level slog.Level
	write func(slog.Level, string)
	attrs []slog.Attr
}

func (h handler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h handler) WithGroup(string) slog.Handler { return h }

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.attrs = slices.Concat(h.attrs, attrs)
	return h
}

func (h handler) Handle(_ context.Context, record slog.Record) error {
	line := record.Message
	for _, attr := range slices.AppendSeq(slices.Clip(h.attrs), record.Attrs) {
		if attr.Key == "host" {
			line = attr.Value.String() + ": " + line
		} else {
			line += " " + attr.String()
		}
	}
	h.write(record.Level, line)
	return nil
}

// Lowest returns the lowest level that a logger takes.
func Lowest(ctx context.Context, log *slog.Logger) slog.Level {
	level := Trace
	for level < Quiet && !log.Enabled(ctx, level) {
		level++
	}
	return level
}
