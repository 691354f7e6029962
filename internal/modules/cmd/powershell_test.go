package cmd

import (
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/testbed"
)

func powerShellJob(t *testing.T) *engine.Job {
	t.Parallel()
	if _, err := exec.LookPath("pwsh"); err != nil {
		testbed.Unavailable(t, "this needs PowerShell's pwsh")
	}
	return engine.NewJob(engine.Job{Registry: engine.NewRegistry(Module()), Log: slog.New(slog.DiscardHandler), Opts: value.NewDict()})
}

// These are the arguments that powershell.exe gets on Windows.
func TestPowerShellCommandLines(t *testing.T) {
	job := powerShellJob(t)
	script := filepath.Join(t.TempDir(), "it’s $a 'name'.ps1")
	if err := os.WriteFile(script, []byte("param($Word) $Word; exit 4"), 0o600); err != nil {
		t.Fatal(err)
	}
	options := Options{Shell: "pwsh", Rstrip: true}
	for _, test := range []struct {
		command, stdout string
		code            int
	}{
		{"$a = \"x  é\"\n$a # a comment\n", "x  é", 0},
		{"sh -c 'exit 3'", "", 3},
		{"sh -c 'exit 3'; 'on'", "on", 0},
		{"Get-Item /missing", "", 1},
		{"# a comment\nParam($Word = 'it''s')\n$Word; sh -c 'exit 3'", "it's", 3},
		{"using namespace System.IO\n[Path]::GetFileName('/a/b')", "b", 0},
		{"[CmdletBinding()] param()\nGet-Item /missing", "", 1},
		{"<# help\n#> [OutputType([int])] param($N = 1) if ($MyInvocation.InvocationName -ne '.') { $N }", "1", 0},
		{"param(", "", 1},
		{"function f {\n param($a)\n}\nGet-Item /missing; return", "", 1},
		{"", "a b", 4}, // the script
	} {
		command, err := options.windowsCommand(t.Context(), job, test.command)
		if test.command == "" {
			command, err = scriptArgs{Args: "-Word ('a ' + 'b')", Options: options}.windowsScript(t.Context(), job, script)
		}
		if err != nil {
			t.Fatal(err)
		}
		if got, err := options.execute(t.Context(), job, "", command); err != nil || got.Stdout != test.stdout || got.Code != test.code {
			t.Errorf("%q gave %+v, %v", test.command, got, err)
		}
	}
}

func TestPowerShellFunctions(t *testing.T) {
	job := powerShellJob(t)
	for _, test := range []struct {
		function, command, flag, want string
		code                          int
	}{
		{"cmd.powershell", "@{a = 1, 'é'}\n", "encode_cmd", "{'a': [1, 'é']}", 0},
		{"cmd.powershell", "Get-Item /missing -ErrorAction Stop", "rstrip", "{}", 1},
		{"cmd.powershell_all", "'one'", "force_list", "['one']", 0},
		{"cmd.run", shell.EncodePowerShell("'𝄞'; exit 5"), "encoded_cmd", "'𝄞'", 5},
	} {
		args := value.Args{Positional: []any{test.command}, Named: value.NewDict("shell", "pwsh", test.flag, true)}
		got, err := job.Execute(t.Context(), test.function, args)
		if all, ok := got.Value.(*value.Dict); ok && all.Has("pid") {
			got.Value = all.Get("result")
		}
		if err != nil || value.Repr(got.Value) != test.want || got.Code != test.code {
			t.Errorf("%s %q gave %s, %d, %v", test.function, test.command, value.Repr(got.Value), got.Code, err)
		}
	}
}
