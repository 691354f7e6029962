// Package chocolatey manages Windows' software with Chocolatey 1 or 2.
package chocolatey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Module returns the chocolatey states and functions.
func Module() engine.Module {
	return engine.Module{
		Name: "chocolatey",
		States: []engine.StateFunction{
			engine.State[Installed]("installed"),
			engine.State[Upgraded]("upgraded"),
			engine.State[Uninstalled]("uninstalled"),
			engine.State[SourcePresent]("source_present"),
			engine.State[Bootstrapped]("bootstrapped"),
			engine.State[Unbootstrapped]("unbootstrapped"),
		},
		Functions: []engine.Function{
			engine.Func("chocolatey_version", chocolateyVersion).Ignores("refresh"),
			engine.Func("bootstrap", bootstrap),
			engine.Func("unbootstrap", unbootstrap),
			engine.Func("list", list),
			engine.Func("version", version),
			engine.Func("install", install),
			engine.Func("install_missing", install),
			engine.Func("upgrade", upgrade),
			engine.Func("update", update),
			engine.Func("uninstall", uninstall),
			engine.Func("list_windowsfeatures", listFeatures),
			engine.Func("install_windowsfeatures", installFeature),
			engine.Func("install_cygwin", installCygwin),
			engine.Func("install_gem", installGem),
			engine.Func("install_python", installPython),
			engine.Func("list_sources", listSources),
			engine.Func("add_source", addSource),
			engine.Func("enable_source", enableSource),
			engine.Func("disable_source", disableSource),
		},
	}
}

// Choco's exit codes. It passes on those of Windows Installer.
const (
	exitNothingToDo    = 2 // with the feature useEnhancedExitCodes
	exitRebootPending  = 350
	exitSuspended      = 1604
	exitUnknownProduct = 1605
	exitAlreadyRemoved = 1614
	exitRebootStarted  = 1641
	exitRebootRequired = 3010
)

var errNotInstalled = errors.New("Chocolatey is not installed; see chocolatey.bootstrapped")

// choco is an installation of Chocolatey.
type choco struct {
	job     *engine.Job
	program string
}

// find looks in the usual folder too, since the PATH of a session that began before Chocolatey came lacks it.
func find(job *engine.Job) (choco, error) {
	env := job.Host.Env
	if program := programIn(env.Get("ChocolateyInstall")); program != "" {
		return choco{job, program}, nil
	}
	if program := programIn(filepath.Join(env.Get("ProgramData"), "chocolatey")); program != "" {
		return choco{job, program}, host.CheckOwn(program) // any user could have made that folder
	}
	if program := job.Host.Which("choco.exe"); program != "" {
		return choco{job, program}, nil
	}
	return choco{}, errNotInstalled
}

func programIn(root string) string {
	program := filepath.Join(root, "bin", "choco.exe")
	if _, err := os.Stat(program); err != nil || !filepath.IsAbs(program) {
		return ""
	}
	return program
}

// root returns the folder that holds the packages and the settings.
func (c choco) root() string {
	folder := filepath.Dir(c.program)
	if strings.EqualFold(filepath.Base(folder), "bin") {
		return filepath.Dir(folder)
	}
	return folder
}

// unread answers for a state that could not ask choco. An earlier state may yet install it.
func unread(err error) (engine.Plan, error) {
	if errors.Is(err, errNotInstalled) {
		return engine.Blocked(nil, err), nil
	}
	return engine.Plan{}, err
}

type turnKey struct{}

// run runs one choco at a time, which is all that it can bear. Its error leaves out the arguments, which may be secret.
func (c choco) run(ctx context.Context, words ...string) (host.Result, error) {
	turn := engine.Shared[sync.Mutex](c.job, turnKey{})
	turn.Lock()
	defer turn.Unlock()
	result, err := c.job.Host.Run(ctx, host.Command{Argv: append([]string{c.program}, words...), MergeStderr: true})
	result.Stdout = strings.TrimSpace(strings.ReplaceAll(result.Stdout, "\r\n", "\n"))
	switch {
	case err != nil:
		return result, err
	case result.Code == exitRebootPending || result.Code == exitSuspended:
		return result, fmt.Errorf("choco %s cannot go on until the host is restarted:\n%s", words[0], result.Stdout)
	case result.Code == exitNothingToDo && words[0] == "install": // there, it comes from an installer
	case needsReboot(result) || slices.Contains([]int{0, exitNothingToDo, exitUnknownProduct, exitAlreadyRemoved}, result.Code):
		return result, nil
	}
	return result, fmt.Errorf("choco %s failed with the exit code %d:\n%s", words[0], result.Code, result.Stdout)
}

func needsReboot(result host.Result) bool {
	return result.Code == exitRebootStarted || result.Code == exitRebootRequired
}

// table runs a query, and returns its rows of some columns. Other lines are choco's warnings.
func (c choco) table(ctx context.Context, columns int, words ...string) ([][]string, error) {
	result, err := c.run(ctx, append(words, "--limit-output")...)
	var rows [][]string
	for _, line := range tool.Lines(result.Stdout) {
		// The feature alwaysIncludeHeaders adds the columns' names.
		if row := splitRow(line); len(row) == columns && line != "Id|Version" && !strings.HasPrefix(line, "Name|Source|Disabled|") {
			rows = append(rows, row)
		}
	}
	return rows, err
}

// splitRow knows that choco quotes a field that holds a bar.
func splitRow(line string) (row []string) {
	for more := true; more; {
		var field string
		if quoted, rest, ok := strings.Cut(line, `"|`); ok && strings.HasPrefix(quoted, `"`) {
			field, line = quoted[1:], rest
		} else {
			field, line, more = strings.Cut(line, "|")
		}
		row = append(row, field)
	}
	return row
}

// version is the last line, which may follow warnings.
func (c choco) version(ctx context.Context) (string, error) {
	result, err := c.run(ctx, "--version")
	lines := tool.Lines(result.Stdout)
	if len(lines) == 0 {
		return "", cmp.Or(err, errors.New("choco did not tell its version"))
	}
	return lines[len(lines)-1], err
}

// chocolateyVersion returns the version of Chocolatey itself.
func chocolateyVersion(ctx context.Context, job *engine.Job, _ struct{}) (string, error) {
	c, err := find(job)
	if err != nil {
		return "", err
	}
	return c.version(ctx)
}

// output runs choco for a function that returns what it printed.
func output(ctx context.Context, job *engine.Job, words ...string) (string, error) {
	c, err := find(job)
	if err != nil {
		return "", err
	}
	defer job.Forget(installedKey{})
	result, err := c.run(ctx, words...)
	return result.Stdout, err
}
