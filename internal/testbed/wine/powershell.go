package wine

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/control/transport/posix"
	"github.com/pinch/pinch/internal/testbed"
)

var (
	//go:embed c/powershell.c
	powerShellSource string
	//go:embed c/pipes.c
	pipesSource string
	//go:embed profile.ps1
	powerShellProfile string
)

// Profile is the user's folder as PowerShell sees it. Its name has what trips up quoting and code pages.
const Profile = `C:\users\Zoë O'Neil & (co)`

// InstallPowerShell gives the machine the powershell.exe that starting an agent needs, and which Wine lacks.
// It is a stand-in: PowerShell 7 for Linux, where profile.ps1 replaces permissions, and starts programs under Wine.
func (m *Machine) InstallPowerShell(t testing.TB) {
	t.Helper()
	pwsh, err := exec.LookPath("pwsh")
	if err != nil {
		testbed.Unavailable(t, "starting a Windows agent needs conda-forge's powershell")
	}
	home := m.Path(Profile)
	variables := append(m.environ(),
		"USERPROFILE="+home, "LOCALAPPDATA="+home+"/AppData/Local", "ProgramData="+m.Path(`C:\ProgramData`), "TMPDIR="+m.Path(`C:\windows\temp`),
		"PROCESSOR_ARCHITECTURE=AMD64", `ComSpec=C:\windows\system32\cmd.exe`, "PATH="+m.prefix+"/bin:/usr/bin:/bin",
		"PINCH_TEST_ENVIRON="+strings.Join(m.environ(), "\n"), "PINCH_TEST_LOADER="+loader, "PINCH_TEST_LAUNCHER="+launcher,
		"POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "DOTNET_EnableDiagnostics=0",
		"DOTNET_TieredPGO=0", "DOTNET_EnableWriteXorExecute=0", // for a quicker start
	)
	script := "#!/bin/sh\n"
	for _, variable := range variables {
		script += "export " + posix.Quote(variable) + "\n"
	}
	script += `cd "$USERPROFILE"; [ "$1" != -NoProfile ] || shift; exec ` + posix.Quote(pwsh) + ` "$@"` + "\n"
	if err := errors.Join(
		os.MkdirAll(home, 0o755),
		create(m.powerShell(), script),
		create(filepath.Join(m.prefix, ".config/powershell/profile.ps1"), powerShellProfile),
		compile(pipesSource, m.Path(`C:\windows\pipes.exe`)),
		compile(powerShellSource, m.Path(`C:\windows\powershell.exe`), fmt.Sprintf("-DSCRIPT=%q", m.powerShell())),
	); err != nil {
		t.Fatal(err)
	}
}

func (m *Machine) powerShell() string { return filepath.Join(m.prefix, "bin/powershell") }

// PowerShell returns a command that runs a line as sshd does when its DefaultShell is PowerShell. See InstallPowerShell.
func (m *Machine) PowerShell(line string) *exec.Cmd {
	command := exec.Command(m.powerShell(), "-c", line)
	command.Env = []string{`PINCH_TEST_LOGIN_SHELL=C:\Windows\System32\WindowsPowerShell\v1.0\powershell.exe`}
	return command
}

func create(path, content string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755))
}
