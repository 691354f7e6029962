package roster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

func readFlat(ctx context.Context, from Source) (*Inventory, error) {
	path := filepath.Join(from.Config.Dir, "roster")
	if named := from.Config.Options.Text("roster_file"); named != "" {
		path = from.Config.Path(named)
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no roster: %w; name one with --roster-file, or start a folder with `pinch init`", err)
	} else if err != nil {
		return nil, err
	}
	document, err := from.Renderer.Data(ctx, render.File{Env: "base", Path: path, Text: text})
	if err != nil {
		return nil, err
	}
	entries, ok := document.Value.(*value.Dict)
	if !ok && document.Value != nil {
		return nil, fmt.Errorf("%s: a roster maps each host's ID to its fields, but this is a %s", path, value.TypeName(document.Value))
	}
	inventory := &Inventory{Files: []string{path}}
	for id, entry := range entries.All() {
		host := Host{ID: value.Str(id), Pos: document.KeyPos(entries, id)}
		switch entry := entry.(type) {
		case nil:
		case string:
			host.Fields = value.NewDict("host", entry)
		case *value.Dict:
			host.Fields = entry
		default:
			return nil, source.Errorf(host.Pos, "the host '%s' must be an address or a mapping of fields, not this %s", host.ID, value.TypeName(entry))
		}
		inventory.Hosts = append(inventory.Hosts, host)
	}
	return inventory, nil
}
