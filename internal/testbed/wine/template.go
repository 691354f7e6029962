package wine

import (
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

var (
	//go:embed c/prng.c
	prngSource string
	//go:embed c/launch.c
	launchSource string
)

const launcher = `C:\windows\pinch-test-launch.exe`

// template returns a prefix to copy. Making one takes some seconds, so it is kept for each Wine and set of additions.
func template() (string, error) {
	version, err := exec.Command(loader, "--version").Output()
	if err != nil {
		return "", fmt.Errorf("asking for Wine's version: %w", err)
	}
	digest := sha256.Sum256([]byte(string(version) + prngSource + launchSource))
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("pinch-wine-%d-%x", os.Getuid(), digest[:6]))
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	draft := &Machine{prefix: dir + ".draft"}
	if err := errors.Join(os.RemoveAll(draft.prefix), os.Mkdir(draft.prefix, 0o700)); err != nil {
		return "", err
	}
	if err := draft.install(); err != nil {
		return "", err
	}
	return dir, os.Rename(draft.prefix, dir)
}

func (m *Machine) install() error {
	stop, err := m.boot()
	if err != nil {
		return err
	}
	return errors.Join(
		stop(),
		compile(prngSource, m.Path(`C:\windows\system32\bcryptprimitives.dll`), "-shared", "-ladvapi32"),
		compile(launchSource, m.Path(launcher)),
		// Debian's Wine notes here where a prefix's server listens, which copies must not share.
		os.RemoveAll(filepath.Join(m.prefix, "wineserver")),
	)
}

func compile(source, output string, flags ...string) error {
	gcc := exec.Command("x86_64-w64-mingw32-gcc", append([]string{"-x", "c", "-", "-o", output}, flags...)...)
	gcc.Stdin = strings.NewReader(source)
	if messages, err := gcc.CombinedOutput(); err != nil {
		return fmt.Errorf("compiling %s: %w\n%s", filepath.Base(output), err, messages)
	}
	return nil
}

// clone copies a prefix. Its large files are programs that no test changes, so those are linked.
func clone(from, to string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		copied := to + strings.TrimPrefix(path, from)
		if entry.IsDir() {
			return os.Mkdir(copied, 0o755)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() || info.Size() > 16<<10 && filepath.Ext(path) != ".reg" {
			return os.Link(path, copied)
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(copied, content, info.Mode())
	})
}
