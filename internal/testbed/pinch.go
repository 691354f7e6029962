package testbed

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Pinch returns the path of a pinch binary: $PINCH if set, else one built once from this checkout.
func Pinch(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("PINCH"); path != "" {
		return path
	}
	path, err := builtPinch()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var builtPinch = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding the checkout: %w", err)
	}
	checkout := filepath.Dir(strings.TrimSpace(string(goMod)))
	// Every package's tests build to one place, so all but the first find it up to date.
	dir := filepath.Join(checkout, "bin", "test")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	guard, err := os.Create(filepath.Join(dir, "lock"))
	if err != nil {
		return "", err
	}
	defer guard.Close()
	if err := lock(guard); err != nil {
		return "", err
	}
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", dir, "./cmd/pinch")
	build.Dir = checkout
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building pinch: %w\n%s", err, output)
	}
	return filepath.Join(dir, "pinch"), nil
})
