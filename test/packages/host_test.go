// Package packages tests the pkg, pkgrepo and service modules on real package managers and init systems.
package packages

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/testbed"
)

// Debian's dnf plugins cannot be installed beside zypper, so there are two sets of packages.
var (
	withDNF    = []string{"dnf", "dnf-plugins-core", "rpm", "createrepo-c", "pacman-package-manager", "makepkg"}
	withZypper = []string{"zypper", "rpm", "createrepo-c", "openrc"}
)

// machine is a test host, to which the roster gives grains that select a package manager or an init system.
type machine struct {
	*testing.T
	bed *testbed.Bed
	dir string
}

func start(t *testing.T, options testbed.Options, grains string) machine {
	t.Helper()
	t.Parallel()
	m := machine{t, testbed.Up(t, options), t.TempDir()}
	m.write("master", fmt.Sprintf("file_roots: {base: [%s/salt]}\ncachedir: %[1]s/cache\n", m.dir))
	m.setGrains(grains)
	return m
}

func (m machine) setGrains(grains string) {
	m.write("roster", fmt.Sprintf("h1: {host: %s, user: root, priv: %s, grains: {%s}}\n", m.bed.Address("h1"), m.bed.Key, grains))
}

func (m machine) write(name, content string) {
	m.Helper()
	path := filepath.Join(m.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		m.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		m.Fatal(err)
	}
}

func (m machine) sh(script string) string {
	m.Helper()
	return m.bed.Sh(m, "h1", script)
}

func (m machine) wantSh(script, want string) {
	m.Helper()
	if got := m.sh(script); got != want {
		m.Errorf("%s\ngot:\n%s\nwant:\n%s", script, got, want)
	}
}

// install copies a file of testdata to the host, as a program.
func (m machine) install(name, path string) {
	m.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err == nil {
		err = os.WriteFile(m.bed.Root("h1")+path, content, 0o755)
	}
	if err != nil {
		m.Fatal(err)
	}
}

// spy has the programs log each start, and returns a function that gives and clears the log.
func (m machine) spy(programs ...string) func() string {
	for _, name := range programs {
		m.sh(fmt.Sprintf(`real=$(command -v %s); printf '#!/bin/sh\n[ "$SPIED" ] || echo %[1]s "$@" >>/srv/starts\nSPIED=1 exec %%s "$@"\n' "$real" >/usr/local/sbin/%[1]s
			chmod +x /usr/local/sbin/%[1]s`, name))
	}
	return func() string { return m.sh("touch /srv/starts; cat /srv/starts; rm /srv/starts") }
}

// call returns a function's return, whether or not it failed.
func (m machine) call(into any, words ...string) {
	m.Helper()
	command := m.bed.Command(append([]string{
		testbed.Pinch(m), "-c", m.dir, "--out=json", "--static", "--ssh-option", "UserKnownHostsFile=" + m.bed.KnownHosts, "h1",
	}, words...)...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, failure := command.Output()
	var returns map[string]json.RawMessage
	if json.Unmarshal(out, &returns) != nil || json.Unmarshal(returns["h1"], into) != nil {
		m.Fatalf("%v: %v\n%s%s", words, failure, out, &stderr)
	}
}

func (m machine) wantCall(want string, words ...string) {
	m.Helper()
	var returned any
	m.call(&returned, words...)
	if got, _ := json.Marshal(returned); string(got) != want {
		m.Errorf("%v = %s, want %s", words, got, want)
	}
}

type result struct {
	ID      string `json:"__id__"`
	Number  int    `json:"__run_num__"`
	Result  *bool
	Comment string
	Changes map[string]any
}

// apply applies an SLS and compares each state, in run order, with "ID ok|pending|failed CHANGED-KEYS".
// It returns all the comments.
func (m machine) apply(sls, want string, more ...string) string {
	m.Helper()
	m.write("salt/t.sls", sls)
	var results map[string]result
	m.call(&results, append([]string{"state.apply", "t"}, more...)...)
	var summary, comments []string
	for _, r := range slices.SortedFunc(maps.Values(results), func(a, b result) int { return a.Number - b.Number }) {
		verdict := "pending"
		if r.Result != nil {
			verdict = map[bool]string{true: "ok", false: "failed"}[*r.Result]
		}
		summary = append(summary, strings.Join(append([]string{r.ID, verdict}, slices.Sorted(maps.Keys(r.Changes))...), " "))
		comments = append(comments, r.ID+": "+r.Comment)
	}
	if got := strings.Join(summary, "; "); got != want {
		m.Fatalf("%s\ngot  %s\nwant %s\n%s", sls, got, want, strings.Join(comments, "\n"))
	}
	return strings.Join(comments, "\n")
}

func (m machine) wantIn(text, part string) {
	m.Helper()
	if !strings.Contains(text, part) {
		m.Errorf("no %q in:\n%s", part, text)
	}
}
