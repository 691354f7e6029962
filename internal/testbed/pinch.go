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
	return program(t, "PINCH", builtPinch)
}

// Provider is like Pinch, for terraform-provider-salt and $PINCH_PROVIDER.
func Provider(t testing.TB) string {
	t.Helper()
	return program(t, "PINCH_PROVIDER", builtProvider)
}

func program(t testing.TB, variable string, built func() (string, error)) string {
	t.Helper()
	if path := os.Getenv(variable); path != "" {
		return path
	}
	path, err := built()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var (
	builtPinch    = sync.OnceValues(func() (string, error) { return buildCommand("pinch") })
	builtProvider = sync.OnceValues(func() (string, error) { return buildCommand("terraform-provider-salt") })
)

func buildCommand(name string) (string, error) {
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
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", dir, "./cmd/"+name)
	build.Dir = checkout
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", name, err, output)
	}
	return filepath.Join(dir, name), nil
}
