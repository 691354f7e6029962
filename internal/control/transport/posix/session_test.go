package posix

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/control/agents"
	"github.com/pinch/pinch/internal/control/transport/remote"
)

// refuser keeps the command line that it will not run.
type refuser struct{ line string }

func (r *refuser) Start(_ context.Context, line string, _, _ io.Writer) (remote.Process, error) {
	r.line = line
	return nil, errors.ErrUnsupported
}

// The line may reach cmd, before a host is known to be Windows.
func TestStubFitsInOneHarmlessLine(t *testing.T) {
	var agent remote.Agent
	for platform := range strings.FieldsSeq("linux/amd64 linux/arm64 linux/386 linux/arm linux/ppc64le linux/s390x linux/riscv64 " +
		"freebsd/amd64 freebsd/arm64 darwin/amd64 darwin/arm64") {
		agent.Binaries = append(agent.Binaries, agents.Binary{Platform: platform, Digest: agents.Digest{Size: 2e7, SHA256: strings.Repeat("a", 64), CRC: 4e9}})
	}
	var runner refuser
	if _, err := (&Host{Runner: &runner}).StartAgent(t.Context(), agent, remote.Bootstrap{}); !errors.Is(err, errors.ErrUnsupported) {
		t.Fatal(err)
	}
	t.Log(len(runner.line), "characters")
	if !strings.Contains(runner.line, "provide") || strings.ContainsAny(runner.line, "&|<>") {
		t.Errorf("the stub costs a round trip, or cmd would run a part of it: %s", runner.line)
	}
}
