package agent

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/files"
	"github.com/pinch/pinch/internal/wire"
)

func contentOf(name string) string { return fmt.Sprintf("%1000s", name) }

// readAll reads files over a tunnel as a job would, and returns how many exchanges that took.
func readAll(t *testing.T, listFirst string, names []string) int64 {
	t.Helper()
	root := t.TempDir()
	for _, name := range names {
		if err := os.MkdirAll(filepath.Join(root, filepath.Dir(name)), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(root, name), []byte(contentOf(name)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	handlers := wire.Handlers{}
	files.New(config.Roots{{Env: "base", Dir: root}}).Serve(handlers)
	var exchanges atomic.Int64
	fetch := handlers[string(wire.FetchFiles)]
	handlers[string(wire.FetchFiles)] = func(ctx context.Context, peer wire.Peer, stream *wire.Stream) error {
		exchanges.Add(1)
		return fetch(ctx, peer, stream)
	}
	near, far := net.Pipe()
	controller, host := wire.Control(near), wire.Answer(far, nil)
	defer controller.Close()
	defer host.Close()
	defer controller.NewJob().Serve(handlers)()

	remote := newRemoteFiles(host.NewJob(), wire.Bundle{})
	if listFirst != "" {
		if listing, err := remote.List(t.Context(), "base", listFirst); err != nil || len(listing.Files) != len(names) {
			t.Fatalf("listed %d files: %v", len(listing.Files), err)
		}
	}
	for _, name := range names {
		if got, err := remote.Read(t.Context(), "base", name); err != nil || string(got) != contentOf(name) {
			t.Fatalf("%s gave %q, %v", name, got, err)
		}
	}
	return exchanges.Load()
}

func TestManyFormulasTakeFewExchanges(t *testing.T) {
	var names []string
	for i := range 200 {
		names = append(names, fmt.Sprintf("app%d/part%d.sls", i/5, i%5))
	}
	if got := readAll(t, "", names); got > 3 {
		t.Errorf("40 formulas took %d exchanges", got)
	}
}

func TestALargeFolderTakesFewExchanges(t *testing.T) {
	var names []string
	for i := range 3000 {
		names = append(names, fmt.Sprintf("site/files/%04d", i))
	}
	if got := readAll(t, "site/files", names); got > 5 {
		t.Errorf("3,000 files took %d exchanges", got)
	}
}
