package wine

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// ReplaceLibrary has a program load one of the system's libraries, such as netapi32, from C source in place of Wine's own.
func (m *Machine) ReplaceLibrary(t testing.TB, program, library, source string) {
	t.Helper()
	path := m.Path(`C:\windows\system32\` + library + ".dll")
	if err := os.Remove(path); err != nil { // it is a link to the one that all machines share
		t.Fatal(err)
	}
	if err := compile(source, path, "-shared"); err != nil {
		t.Fatal(err)
	}
	m.Cmd(t, `reg add HKCU\Software\Wine\AppDefaults\`+program+`\DllOverrides /v `+library+` /d native /f`)
}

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
