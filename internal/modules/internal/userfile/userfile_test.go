//go:build unix

package userfile

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pinch/pinch/internal/host"
)

// TestLinksSwappedInAreNeverFollowed edits a file while its folder and its name keep turning into links.
func TestLinksSwappedInAreNeverFollowed(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root refuses links")
	}
	home := t.TempDir()
	folder, private := filepath.Join(home, ".ssh"), filepath.Join(home, "private")
	secret, keys := filepath.Join(private, "keys"), filepath.Join(folder, "keys")
	for _, err := range []error{os.Mkdir(private, 0o700), os.WriteFile(secret, []byte("secret"), 0o600), os.Chown(home, 65534, 65534)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	done := make(chan struct{})
	var swapper sync.WaitGroup
	swapper.Go(func() {
		// Any of these may lose to the writer, which is the point.
		for {
			select {
			case <-done:
				return
			default:
			}
			_, _ = os.Mkdir(folder, 0o700), os.Remove(keys)
			_, _ = os.Link(secret, keys), os.Remove(keys)
			_, _ = os.Symlink("../private/keys", keys), os.Remove(keys)
			_, _ = os.RemoveAll(folder), os.Symlink("private", folder)
			_ = os.RemoveAll(folder)
		}
	})
	for round := range 2000 {
		file, err := At(&host.User{UID: 65534, GID: 65534, Home: home}, ".ssh/keys")
		if err != nil {
			continue
		}
		if content, _ := file.Read(); strings.Contains(string(content), "secret") {
			t.Error("a link was read")
		}
		if round%20 == 0 { // each write waits for the disk
			_ = file.Write(t.Context(), host.Runner{}, []byte("written"))
		}
	}
	close(done)
	swapper.Wait()
	content, _ := os.ReadFile(secret)
	entries, _ := os.ReadDir(private)
	info, err := os.Stat(private)
	if err != nil {
		t.Fatal(err)
	}
	if uid, _ := host.OwnerOf(info); string(content) != "secret" || len(entries) != 1 || uid != 0 {
		t.Errorf("a link was written through: %q, %v, owner %d", content, entries, uid)
	}
}
