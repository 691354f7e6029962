package wine

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/testbed"
)

func TestMachine(t *testing.T) {
	m := Up(t)
	m.Cmd(t, `echo "a  b"> C:\note.txt`)
	if note, err := os.ReadFile(m.Path(`C:\note.txt`)); string(note) != "\"a  b\"\r\n" {
		t.Errorf("cmd wrote %q, %v", note, err)
	}

	output, err := m.CommandLine(`"` + Outside(testbed.Agent(t, "windows-amd64")) + `"`).CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 64 || !strings.Contains(string(output), "Pinch's agent") {
		t.Errorf("the agent said %q, %v", output, err)
	}
}
