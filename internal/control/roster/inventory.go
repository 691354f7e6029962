package roster

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/source"
)

// Source is what a roster is read with.
type Source struct {
	Config   *config.Config
	Renderer *render.Renderer
	Log      *slog.Logger
}

// Inventory is every host of a roster.
type Inventory struct {
	Hosts []Host
	// Files are the files and folders that it was read from.
	Files []string
}

// A reader returns a roster's entries as they are written, before any default.
type reader func(context.Context, Source) (*Inventory, error)

var readers = map[string]reader{
	"flat": readFlat,
}

// Load reads the configured roster. An error matches fs.ErrNotExist if there is none.
func Load(ctx context.Context, from Source) (*Inventory, error) {
	kind := cmp.Or(from.Config.Options.Text("roster"), "flat")
	read, ok := readers[kind]
	if !ok {
		return nil, fmt.Errorf("unknown kind of roster '%s'%s", kind, source.DidYouMean(kind, slices.Sorted(maps.Keys(readers))))
	}
	inventory, err := read(ctx, from)
	if err != nil {
		return nil, err
	}
	defaults, err := defaultsOf(from.Config)
	if err != nil {
		return nil, err
	}
	for i, host := range inventory.Hosts {
		if inventory.Hosts[i], err = defaults.complete(host); err != nil {
			return nil, err
		}
	}
	return inventory, nil
}
