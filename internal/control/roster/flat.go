package roster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

func readFlat(ctx context.Context, from Source) (*Inventory, error) {
	return readFlatFile(ctx, from, from.rosterFile())
}

func readFlatFile(ctx context.Context, from Source, path string) (*Inventory, error) {
	document, err := renderFile(ctx, from, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no roster: %w; name one with --roster-file, or start a folder with `pinch init`", err)
	} else if err != nil {
		return nil, err
	}
	return inventoryOf(path, document.Value, document.KeyPos)
}

func renderFile(ctx context.Context, from Source, path string) (render.Document, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return render.Document{}, err
	}
	document, err := from.Renderer.Data(ctx, render.File{Env: "base", Path: path, Text: text})
	return document, config.Unquoted(err)
}

// inventoryOf reads a mapping of IDs to entries.
func inventoryOf(path string, data any, posOf func(*value.Dict, any) source.Pos) (*Inventory, error) {
	entries, ok := data.(*value.Dict)
	if !ok && data != nil {
		return nil, fmt.Errorf("%s: a roster maps each host's ID to its fields, but this is a %s", path, value.TypeName(data))
	}
	inventory := &Inventory{Files: []string{path}, Hosts: make([]Host, 0, entries.Len())}
	afterEmpty, taken := false, map[string]bool{}
	for id, entry := range entries.All() {
		host := Host{ID: value.Str(id), Pos: posOf(entries, id)}
		if _, isText := entry.(string); isText && afterEmpty && (host.ID == "host" || slices.Contains(optionFields, host.ID)) {
			return nil, source.Errorf(host.Pos, "'%s' is a field, but stands where an ID does: indent it under its host", host.ID)
		}
		if host.ID == "" {
			return nil, source.Errorf(host.Pos, "a host's ID cannot be empty")
		} else if taken[host.ID] {
			return nil, source.Errorf(host.Pos, "an earlier host's ID also reads as '%s': put both in quotes, and make them differ", host.ID)
		}
		afterEmpty, taken[host.ID] = entry == nil, true
		if err := host.take(entry); err != nil {
			return nil, err
		}
		inventory.Hosts = append(inventory.Hosts, host)
	}
	return inventory, nil
}

// take reads an entry: a mapping of fields, an address, or nothing.
func (h *Host) take(entry any) error {
	switch entry := entry.(type) {
	case nil:
	case string:
		h.Fields = value.NewDict("host", entry)
	case *value.Dict:
		h.Fields = entry
	default:
		return source.Errorf(h.Pos, "the host '%s' must be an address or a mapping of fields, not this %s", h.ID, value.TypeName(entry))
	}
	return nil
}

// readDir reads every file, and not only the targeted ones, since any of them may reserve a grain's key.
func readDir(ctx context.Context, from Source) (*Inventory, error) {
	dir := from.path("roster_dir", filepath.Join(from.Config.Dir, "roster.d"))
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, unreadable(err, "roster_dir")
	}
	domain := strings.Trim(from.Config.Options.Text("roster_domain"), ".")
	inventory := &Inventory{Files: []string{dir}}
	for _, entry := range entries {
		if entry.IsDir() || isLitter(entry.Name()) {
			continue
		}
		host := Host{ID: entry.Name(), Pos: source.Pos{File: filepath.Join(dir, entry.Name())}, apart: true}
		document, err := renderFile(ctx, from, host.Pos.File)
		if host.fault = err; err == nil {
			host.fault = host.take(document.Value)
		}
		if domain != "" && host.Fields.Get("host") == nil {
			host.Fields = host.Fields.Clone()
			host.Fields.Set("host", host.ID+"."+domain)
		}
		if entry.Type() == fs.ModeSymlink {
			inventory.Files = append(inventory.Files, host.Pos.File)
		}
		inventory.Hosts = append(inventory.Hosts, host)
	}
	return inventory, nil
}

// isLitter reports whether a file is hidden, or an editor's backup.
func isLitter(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "#") || strings.HasSuffix(name, "~")
}
