package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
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

func writeTree(t *testing.T, names []string) string {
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
	return root
}

// serveFiles returns the roots as a job sees them over a tunnel, and the count of its exchanges.
func serveFiles(t *testing.T, roots config.Roots) (*remoteFiles, *atomic.Int64) {
	t.Helper()
	handlers := wire.Handlers{}
	files.New(roots).Serve(handlers)
	var exchanges atomic.Int64
	fetch := handlers[string(wire.FetchFiles)]
	handlers[string(wire.FetchFiles)] = func(ctx context.Context, peer wire.Peer, stream *wire.Stream) error {
		exchanges.Add(1)
		return fetch(ctx, peer, stream)
	}
	near, far := net.Pipe()
	controller, host := wire.Control(near), wire.Answer(far, nil)
	stop := controller.NewJob().Serve(handlers)
	t.Cleanup(func() {
		stop()
		host.Close()
		controller.Close()
	})
	return newRemoteFiles(host.NewJob(), wire.Bundle{}), &exchanges
}

// readAll reads files as a job would, and returns how many exchanges that took.
func readAll(t *testing.T, listFirst string, names []string) int64 {
	t.Helper()
	remote, exchanges := serveFiles(t, config.Roots{{Env: "base", Dir: writeTree(t, names)}})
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

func TestTheTopFileBringsAModestTree(t *testing.T) {
	names := []string{"top.sls", "all.sls", "web/init.sls", "web/files/site.conf", "both.sls", "both/init.sls"}
	remote, exchanges := serveFiles(t, config.Roots{{Env: "base", Dir: writeTree(t, names)}})
	for _, name := range names {
		if got, err := remote.Read(t.Context(), "base", name); err != nil || string(got) != contentOf(name) {
			t.Errorf("%s gave %q, %v", name, got, err)
		}
	}
	for _, name := range []string{"all/init.sls", "web.sls", "web/files.sls"} {
		if _, err := remote.Read(t.Context(), "base", name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s, which is not there, gave %v", name, err)
		}
	}
	if got := exchanges.Load(); got != 1 {
		t.Errorf("a highstate's files took %d exchanges", got)
	}
}

func TestEachEnvironmentCountsItsOwnFormulas(t *testing.T) {
	var names []string
	for i := range 40 {
		names = append(names, fmt.Sprintf("app%d/init.sls", i))
	}
	remote, exchanges := serveFiles(t, config.Roots{{Env: "base", Dir: writeTree(t, names)}, {Env: "prod", Dir: writeTree(t, names)}})
	if _, err := remote.Read(t.Context(), "base", "top.sls"); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("top.sls, which is not there, gave %v", err)
	}
	for _, name := range names {
		if got, err := remote.Read(t.Context(), "prod", name); err != nil || string(got) != contentOf(name) {
			t.Fatalf("%s gave %q, %v", name, got, err)
		}
	}
	if got := exchanges.Load(); got > 4 {
		t.Errorf("the top file and 40 formulas took %d exchanges", got)
	}
}

func TestAListingDoesNotHideFilesBehindALoopOfLinks(t *testing.T) {
	root := writeTree(t, []string{"web/site.conf"})
	if err := os.Symlink(".", filepath.Join(root, "web", "current")); err != nil {
		t.Fatal(err)
	}
	remote, _ := serveFiles(t, config.Roots{{Env: "base", Dir: root}})
	for _, name := range []string{"web/site.conf", "web/current/site.conf", "web/current/current/site.conf"} {
		if got, err := remote.Read(t.Context(), "base", name); err != nil || string(got) != contentOf("web/site.conf") {
			t.Errorf("%s gave %q, %v", name, got, err)
		}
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
