package wine

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// RunTests compiles a package's tests for Windows and runs those that match a pattern. None may fail or skip.
func (m *Machine) RunTests(t *testing.T, importPath, pattern string) {
	t.Helper()
	program := filepath.Join(t.TempDir(), "test.exe")
	build := exec.Command("go", "test", "-c", "-trimpath", "-vet=off", "-ldflags=-s", "-o", program, importPath)
	build.Env = append(build.Environ(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0")
	if messages, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the tests of %s: %v\n%s", importPath, err, messages)
	}
	output, err := m.Command(program, "-test.v", "-test.run", pattern).CombinedOutput()
	if report := string(output); err != nil || !strings.Contains(report, "--- PASS") || strings.Contains(report, "--- SKIP") {
		t.Fatalf("the tests of %s: %v\n%s", importPath, err, output)
	}
}
