package posix

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/control/agents"
)

// runWithEveryAgent gives each agent its platform's name for a hash.
func runWithEveryAgent() *stubRun {
	run := &stubRun{Host: &Host{}}
	for platform := range strings.FieldsSeq(`linux/amd64 linux/arm64 linux/386 linux/arm linux/ppc64le linux/s390x linux/riscv64
		freebsd/amd64 freebsd/arm64 darwin/amd64 darwin/arm64 windows/amd64`) {
		digest := agents.Digest{SHA256: fmt.Sprintf("%s%0*d", platform, 64-len(platform), 0), CRC: 1 << 31, Size: 1 << 24}
		run.agent.Binaries = append(run.agent.Binaries, agents.Binary{Platform: platform, Digest: digest})
	}
	return run
}

func TestUnameChoosesTheAgent(t *testing.T) {
	header := runWithEveryAgent().header()
	for uname, want := range map[string]string{
		"Linux x86_64": "linux/amd64", "Linux aarch64": "linux/arm64", "Linux i686": "linux/386", "Linux armv6l": "linux/arm",
		"Linux armv7l": "linux/arm", "Linux armv8l": "linux/arm", "Linux ppc64le": "linux/ppc64le", "Linux s390x": "linux/s390x",
		"Linux riscv64": "linux/riscv64", "FreeBSD amd64": "freebsd/amd64", "FreeBSD arm64": "freebsd/arm64",
		"Darwin x86_64": "darwin/amd64", "Darwin arm64": "darwin/arm64",
		"Linux armv5tel": "", "Linux armv7b": "", "Linux aarch64_be": "", "Linux ppc64": "", "Linux s390": "", "SunOS i86pc": "",
	} {
		output, err := exec.Command("sh", "-c", header+`identify "$0"; printf %s "$sha256"`, uname).Output()
		if got := strings.TrimRight(string(output), "0"); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", uname, got, err, want)
		}
	}
}

// A longer script would cost every host a round trip.
func TestStubFitsACommandLineWithEveryAgent(t *testing.T) {
	run := runWithEveryAgent()
	const roomForCalls = 300
	if size := len(encode(run.prelude("0123456789abcdef:") + run.header() + stub())); size+roomForCalls >= maxInline {
		t.Errorf("the stub takes %d bytes", size)
	}
}
