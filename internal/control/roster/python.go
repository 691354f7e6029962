package roster

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// pythonModule is a roster module written for Salt: Python with a function targets(tgt, tgt_type).
type pythonModule struct {
	path   string
	source []byte
}

var definesTargets = lazy.Regexp(`(?m)^def targets\(`)

// asPythonModule reports false for any other file, which may be a program.
func asPythonModule(path string) (pythonModule, bool) {
	if filepath.Ext(path) != ".py" {
		return pythonModule{}, false
	}
	text, _ := os.ReadFile(path) // reading it as a program reports the fault
	return pythonModule{path, text}, definesTargets().Match(text)
}

func (p pythonModule) read(ctx context.Context, from Source) (*Inventory, error) {
	entries, matched, err := from.Python.Targets(ctx, p.path, p.source, cmp.Or(from.Target.Expr, "*"), cmp.Or(from.Target.Kind, "glob"))
	if err != nil {
		return nil, fmt.Errorf("the roster %s: %w", p.path, err)
	}
	inventory, err := inventoryOf(p.path, entries, func(*value.Dict, any) source.Pos { return source.Pos{File: p.path} })
	if err != nil {
		return nil, err
	}
	for i := range inventory.Hosts {
		inventory.Hosts[i].picked = matched
	}
	return inventory, nil
}
