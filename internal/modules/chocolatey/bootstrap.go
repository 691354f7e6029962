package chocolatey

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
	"github.com/pinch/pinch/internal/modules/internal/tool"
	"github.com/pinch/pinch/internal/modules/internal/winreg"
)

type setup struct {
	// Force runs the installer even if Chocolatey is there.
	Force bool `arg:"force"`
	// Source is an installer script or Chocolatey's own .nupkg: a path on the host, or a URL such as salt://chocolatey.nupkg.
	Source string `arg:"source" default:"https://community.chocolatey.org/install.ps1"`
	// Version is the one that the installer script should fetch, by default the newest.
	Version string `arg:"version,off"`
}

// Bootstrapped makes sure that Chocolatey is installed. It does not upgrade it: chocolatey.upgraded does.
type Bootstrapped struct{ setup }

// Check implements engine.Checker.
func (s Bootstrapped) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	var old any
	if version, err := chocolateyVersion(ctx, job, struct{}{}); err == nil {
		old = version
	} else if !errors.Is(err, errNotInstalled) && !s.Force {
		return engine.Plan{}, err
	}
	if old != nil && !s.Force {
		return engine.Satisfied("Chocolatey %s is already installed", old), nil
	}
	return tool.Measured("Chocolatey", "installed", func(ctx context.Context) (*value.Dict, error) {
		if _, err := bootstrap(ctx, job, s.setup); err != nil {
			return nil, err
		}
		version, err := chocolateyVersion(ctx, job, struct{}{})
		if err != nil || version == old {
			return nil, err
		}
		return value.NewDict("old", old, "new", version), nil
	}), nil
}

// bootstrap installs Chocolatey, and returns what its installer printed.
func bootstrap(ctx context.Context, job *engine.Job, args setup) (string, error) {
	if c, err := find(job); err == nil && !args.Force {
		return "Chocolatey found at " + c.program, nil
	} else if err != nil && !errors.Is(err, errNotInstalled) {
		return "", err
	}
	content, err := fetch.Read(ctx, job, args.Source)
	if err != nil {
		return "", err
	}
	script, remove, err := tool.Private(ctx, job, "", "install.ps1", content)
	if err != nil {
		return "", err
	}
	defer remove()
	if files, err := zip.NewReader(bytes.NewReader(content), int64(len(content))); err == nil {
		folder := filepath.Join(filepath.Dir(script), "package")
		if err := os.CopyFS(folder, files); err != nil {
			return "", fmt.Errorf("unpacking %s: %w", fetch.Redact(args.Source), err)
		}
		script = filepath.Join(folder, "tools", "chocolateyInstall.ps1")
	}
	defer job.Forget(installedKey{})
	printed, err := job.Host.Check(ctx, host.Command{
		Argv: []string{"powershell.exe", "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-File", script},
		Dir:  filepath.Dir(script), Env: map[string]string{"chocolateyVersion": cmp.Or(args.Version, job.Host.Env.Get("chocolateyVersion"))},
	})
	if _, missing := find(job); err == nil && missing != nil {
		err = fmt.Errorf("the installer reported no error, but left no choco.exe:\n%s", printed)
	}
	return strings.TrimSpace(printed), err
}

// Unbootstrapped makes sure that Chocolatey is not installed. The packages that live in its folder go with it, and those
// that have installers of their own stay.
type Unbootstrapped struct{}

// Check implements engine.Checker.
func (Unbootstrapped) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	version, err := chocolateyVersion(ctx, job, struct{}{})
	if errors.Is(err, errNotInstalled) {
		return engine.Satisfied("Chocolatey is not installed"), nil
	}
	return tool.Change("Chocolatey", "removed", value.NewDict("new", nil, "old", version), func(ctx context.Context) error {
		_, err := unbootstrap(ctx, job, struct{}{})
		return err
	}), nil
}

// unbootstrap removes Chocolatey's folder, its variables and its entries in the PATH, and lists them.
func unbootstrap(ctx context.Context, job *engine.Job, _ struct{}) ([]string, error) {
	c, err := find(job)
	if errors.Is(err, errNotInstalled) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	root := c.root()
	// A stray choco.exe must not cost the folder above it.
	if _, err := os.Stat(filepath.Join(root, "helpers", "chocolateyInstaller.psm1")); err != nil {
		return nil, fmt.Errorf("%s does not look like Chocolatey's own folder, so it stays: %w", root, err)
	}
	if _, err := job.Call(ctx, "file.remove", value.NewArgs(root)); err != nil {
		return nil, err
	}
	job.Forget(installedKey{})
	removed := []string{"Removed Directory: " + root}
	bin := value.NewArgs(filepath.Join(root, "bin"))
	if listed, err := job.Call(ctx, "win_path.exists", bin); err != nil {
		return removed, err
	} else if listed == true {
		if _, err := job.Call(ctx, "win_path.remove", bin); err != nil {
			return removed, err
		}
		removed = append(removed, fmt.Sprint("Removed Path Item: ", bin.Positional[0]))
	}
	variables, err := forgetVariables(job)
	return append(removed, variables...), err
}

func forgetVariables(job *engine.Job) (removed []string, err error) {
	job.Host.Env.Unset("ChocolateyInstall")
	for _, hive := range []winreg.Hive{winreg.LocalMachine, winreg.CurrentUser} {
		key := winreg.Environment(hive)
		names, err := key.Names()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return removed, err
		}
		for _, name := range names {
			if !strings.HasPrefix(strings.ToLower(name), "chocolatey") {
				continue
			}
			if err := key.Unset(name); err != nil {
				return removed, fmt.Errorf("removing the variable %s: %w", name, err)
			}
			job.Host.Env.Unset(name)
			winreg.Announce(job, "Environment")
			removed = append(removed, "Removed Environment Var: "+name)
		}
	}
	return removed, nil
}
