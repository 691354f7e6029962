//go:build release

package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/control/release"
)

// goInstall installs a tag of a git repository that holds the checkout's files, with no network.
func (s site) goInstall(t *testing.T) {
	const tag = "v0.0.1"
	work := t.TempDir()
	repository := filepath.Join(work, "pinch.git")
	run(t, exec.Command("git", "init", "-q", "--bare", repository))
	for _, args := range [][]string{{"add", "-A"}, {"commit", "-qm", "The checkout"}, {"tag", tag}} {
		git := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "--git-dir", repository, "--work-tree", "."}, args...)...)
		git.Dir, git.Env = "../..", append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
		run(t, git)
	}

	// With a module cache of its own, the tag is never taken for an earlier one. The usual cache serves the dependencies.
	// They are compiled already, by `make build`; Pinch's packages are not, and leaving them unoptimised saves a third.
	downloads := filepath.Join(strings.TrimSpace(run(t, exec.Command("go", "env", "GOMODCACHE"))), "cache", "download")
	install := s.Command("go", "install", "-trimpath", "-ldflags=-s -w", "-modcacherw", "-gcflags="+release.Module+"/...=-N -l -dwarf=false",
		release.Module+"/cmd/pinch@"+tag)
	install.Dir, install.Env = work, append(os.Environ(),
		"CGO_ENABLED=0", "GOBIN="+filepath.Join(s.Root("h1"), "root/go/bin"), "GOMODCACHE="+filepath.Join(work, "modules"),
		"GOPROXY=file://"+downloads, "GOSUMDB=off", "GOPRIVATE="+release.Module,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+repository+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+release.Module)
	run(t, install)

	const pinch = "/root/go/bin/pinch"
	contains(t, s.do(t, pinch+" version"), "pinch "+tag+"\n")
	s.applies(t, pinch, "h2")
	s.refused(t, pinch+" h2-32 test.ping", "no agent for Linux i686", "agent_repo")
}
