package conformance

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/control/agents"
	"github.com/pinch/pinch/internal/testbed"
)

// One processor of each byte order is enough for every run.
var processors = flag.String("processors", "arm64 s390x", "the `processors` whose agents are emulated, by Go's names")

// TestEmulated replays the first cases with the agents of other processors. The programs that they start are native.
func TestEmulated(t *testing.T) {
	testbed.Require(t)
	paths := must(filepath.Glob(filepath.Join(*cases, "first", "*.txtar")))(t)
	for processor := range strings.FieldsSeq(*processors) {
		t.Run(processor, func(t *testing.T) {
			t.Parallel()
			e := newEmulation(t, processor)
			for _, path := range paths {
				t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
					t.Parallel()
					c := loadCase(t, path)
					bed := c.bed(t)
					e.install(t, bed)
					replay(t, c, bed, "agent_repo: "+e.repository+"\n")
				})
			}
		})
	}
}

// emulation makes a host look like another processor's, without telling the kernel of the emulator.
// Its repository holds one agent: a script that starts the real one under qemu.
type emulation struct {
	repository string
	programs   map[string][]byte
}

func newEmulation(t *testing.T, processor string) emulation {
	machine, known := map[string]struct{ uname, qemu string }{
		"386": {"i686", "i386"}, "arm": {"armv6l", "arm"}, "arm64": {"aarch64", "aarch64"},
		"ppc64le": {"ppc64le", "ppc64le"}, "riscv64": {"riscv64", "riscv64"}, "s390x": {"s390x", "s390x"},
	}[processor]
	if !known {
		t.Fatalf("no emulator is known for %s", processor)
	}
	emulator, special := map[string]string{
		"arm": "qemu -cpu arm1176", // the oldest that the agent is for: a first Raspberry Pi's
		"386": "",                  // amd64 runs it natively, and under qemu 7.2 Go's runtime crashes at its second thread
	}[processor]
	if !special {
		emulator = "qemu"
	}
	e := emulation{repository: t.TempDir(), programs: map[string][]byte{
		"qemu":        must(os.ReadFile(must(exec.LookPath("qemu-" + machine.qemu + "-static"))(t)))(t),
		"pinch-agent": must(os.ReadFile(testbed.Agent(t, "linux-"+processor)))(t),
		"uname":       fmt.Appendf(nil, "#!/bin/sh\n[ \"$1\" = -sm ] || exec /bin/uname \"$@\"\necho Linux %s\n", machine.uname),
	}}
	script := filepath.Join(t.TempDir(), "agent")
	check(t, os.WriteFile(script, fmt.Appendf(nil, "#!/bin/sh\nexec %s /usr/local/bin/pinch-agent \"$@\"\n", emulator), 0o644))
	check(t, agents.Pack(script, filepath.Join(e.repository, "linux-"+processor+".gz")))
	check(t, agents.WriteIndex(e.repository))
	return e
}

func (e emulation) install(t *testing.T, bed *testbed.Bed) {
	for name, program := range e.programs {
		check(t, os.WriteFile(filepath.Join(bed.Root("h1"), "usr/local/bin", name), program, 0o755))
	}
}
