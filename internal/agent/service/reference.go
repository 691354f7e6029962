package service

import (
	"context"
	"errors"

	"github.com/pinch/pinch/internal/engine"
)

// Module describes the service's own functions, for the reference. The service runs them before any registry is asked.
func Module() engine.Module {
	return engine.Module{Name: "agent", Functions: []engine.Function{engine.Func("upgrade", upgradeEntry), engine.Func("remove", removeEntry)}}
}

type previewArgs struct {
	// Test changes nothing, and only reports.
	Test bool `arg:"test"`
}

// upgradeEntry installs the hub's agent if it differs, is whole and runs on the host. It takes over once no job is running.
// Returns whether it was upgraded, and the old and the new SHA-256.
func upgradeEntry(context.Context, *engine.Job, previewArgs) (any, error) {
	return nil, errors.ErrUnsupported
}

// removeEntry deletes the service, with its program, settings and key. The hub keeps its copy until `pinch key delete`.
func removeEntry(context.Context, *engine.Job, previewArgs) (any, error) {
	return nil, errors.ErrUnsupported
}
