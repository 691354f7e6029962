// Package log lets templates write to the run's log.
package log

import (
	"context"
	"log/slog"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// Module returns the log module.
func Module() engine.Module {
	return engine.Module{Name: "log", Functions: []engine.Function{
		engine.Pure("debug", logDebug),
		engine.Pure("info", logInfo),
		engine.Pure("warning", logWarning),
		engine.Pure("error", logError),
		engine.Pure("critical", logError),
		engine.Pure("exception", logError),
	}}
}

type entry struct {
	// What to log.
	Message any `arg:"message,required"`
}

func (e entry) write(ctx context.Context, job *engine.Job, level slog.Level) (bool, error) {
	if job.Log.Enabled(ctx, level) {
		job.Log.Log(ctx, level, value.Str(e.Message))
	}
	return true, nil
}

// logDebug logs a message at the level debug.
func logDebug(ctx context.Context, job *engine.Job, e entry) (bool, error) {
	return e.write(ctx, job, slog.LevelDebug)
}

// logInfo logs a message at the level info.
func logInfo(ctx context.Context, job *engine.Job, e entry) (bool, error) {
	return e.write(ctx, job, slog.LevelInfo)
}

// logWarning logs a message at the level warning.
func logWarning(ctx context.Context, job *engine.Job, e entry) (bool, error) {
	return e.write(ctx, job, slog.LevelWarn)
}

// logError logs a message at the level error.
func logError(ctx context.Context, job *engine.Job, e entry) (bool, error) {
	return e.write(ctx, job, slog.LevelError)
}
