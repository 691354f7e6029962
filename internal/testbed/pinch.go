package testbed

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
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

// Agent returns the path of the agent for a platform such as windows-amd64, built as `make build` does.
// It is called pinch-agent, with .exe for Windows.
func Agent(t testing.TB, platform string) string {
	t.Helper()
	system, processor, _ := strings.Cut(platform, "-")
	build, _ := builtAgents.LoadOrStore(platform, sync.OnceValues(func() (string, error) {
		return buildFor("pinch-agent", system, processor)
	}))
	path, err := build.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return path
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
	builtPinch    = sync.OnceValues(func() (string, error) { return buildFor("pinch", runtime.GOOS, runtime.GOARCH) })
	builtProvider = sync.OnceValues(func() (string, error) { return buildFor("terraform-provider-salt", runtime.GOOS, runtime.GOARCH) })
	builtAgents   sync.Map
)

func buildFor(name, system, processor string) (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding the checkout: %w", err)
	}
	checkout := filepath.Dir(strings.TrimSpace(string(goMod)))
	// Every package's tests build to one place, so all but the first find it up to date.
	dir := filepath.Join(checkout, "bin", "test", system+"-"+processor)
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
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor, "GOARM=6")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", name, err, output)
	}
	if system == "windows" {
		name += ".exe"
	}
	return filepath.Join(dir, name), nil
}
