package provider

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/testbed"
)

const requirement = `
terraform {
  required_providers {
    salt = { source = "pinch/salt" }
  }
}
`

// folder is a working directory of OpenTofu's, which finds the provider without the network.
type folder struct {
	t       *testing.T
	dir     string
	env     []string
	command func(args ...string) *exec.Cmd
}

// newFolder copies a folder, unless from is empty. With a bed, its commands run in that network.
func newFolder(t *testing.T, bed *testbed.Bed, from string) *folder {
	t.Helper()
	if _, err := exec.LookPath("tofu"); err != nil && os.Getenv("CI") == "" {
		t.Skip("needs OpenTofu's tofu in PATH")
	}
	f := &folder{t: t, dir: t.TempDir(), command: func(args ...string) *exec.Cmd { return exec.Command(args[0], args[1:]...) }}
	if bed != nil {
		f.command = bed.Command
	}
	if from != "" {
		must(t, os.CopyFS(f.dir, os.DirFS(from)))
	} else {
		f.write("Saltfile", "salt-ssh: {config_dir: etc}")
		f.write("etc/master", "{roster: terraform, file_roots: {base: [salt]}, pillar_roots: {base: [pillar]}}")
		f.write("versions.tf", requirement)
	}
	home := t.TempDir()
	settings := fmt.Sprintf("provider_installation {\n dev_overrides {\n \"pinch/salt\" = %q\n }\n}\n", filepath.Dir(testbed.Provider(t)))
	must(t, os.WriteFile(filepath.Join(home, "tofurc"), []byte(settings), 0o600))
	f.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TF_CLI_CONFIG_FILE=" + filepath.Join(home, "tofurc"),
		"CHECKPOINT_DISABLE=1", "TF_INPUT=0", "TF_CLI_ARGS=-no-color",
	}
	return f
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *folder) write(name, text string) {
	f.t.Helper()
	path := filepath.Join(f.dir, name)
	must(f.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(f.t, os.WriteFile(path, []byte(text), 0o644))
}

func (f *folder) read(name string) string {
	f.t.Helper()
	return readFile(f.t, filepath.Join(f.dir, name))
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func (f *folder) edit(name, old, replacement string) {
	f.t.Helper()
	contains(f.t, f.read(name), old)
	f.write(name, strings.Replace(f.read(name), old, replacement, 1))
}

// forget takes attributes that are not set out of the state, as if a provider without them had written it.
func (f *folder) forget(names ...string) {
	f.t.Helper()
	for _, name := range names {
		unset := regexp.MustCompile(`"` + name + `":\s*(null|"string"|"bool"),\s*`) // a dynamic attribute has its type too
		state := f.read("terraform.tfstate")
		contains(f.t, unset.FindString(state), name)
		f.write("terraform.tfstate", unset.ReplaceAllString(state, ""))
	}
}

func (f *folder) variables(values map[string]any) {
	f.t.Helper()
	text, err := json.Marshal(values)
	must(f.t, err)
	f.write("terraform.tfvars.json", string(text))
}

// run returns all that a command prints. The test fails unless it exits with that status.
func (f *folder) run(status int, args ...string) string {
	f.t.Helper()
	command := f.command(args...)
	command.Dir, command.Env = f.dir, f.env
	output, err := command.CombinedOutput()
	if got := command.ProcessState.ExitCode(); got != status {
		f.t.Fatalf("%v exited with %d (%v), want %d:\n%s", args, got, err, status, output)
	}
	return string(output)
}

func (f *folder) apply(more ...string) string {
	f.t.Helper()
	return f.run(0, append([]string{"tofu", "apply", "-auto-approve"}, more...)...)
}

func (f *folder) applyFails() string {
	f.t.Helper()
	return f.run(1, "tofu", "apply", "-auto-approve")
}

func (f *folder) planIsEmpty() string {
	f.t.Helper()
	return f.run(0, "tofu", "plan", "-detailed-exitcode")
}

func (f *folder) planChanges() string {
	f.t.Helper()
	return f.run(2, "tofu", "plan", "-detailed-exitcode")
}

func (f *folder) pinch(args ...string) string {
	f.t.Helper()
	return f.run(0, append([]string{testbed.Pinch(f.t)}, args...)...)
}

// contains disregards how lines are wrapped and aligned.
func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), strings.Join(strings.Fields(part), " ")) {
			t.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("want no %q in:\n%s", part, text)
		}
	}
}
