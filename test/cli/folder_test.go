// Package cli uses the pinch command as an operator would, on real hosts.
package cli

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/testbed"
)

// folder is a Salt folder, made by `pinch init`, whose roster is that of a bed.
type folder struct {
	t   *testing.T
	dir string
	bed *testbed.Bed // nil where no host is needed
}

// newFolder lays the files of a txtar archive over a new folder. In them, BED_KEY stands for the bed's private key.
func newFolder(t *testing.T, bed *testbed.Bed, archive string) folder {
	t.Helper()
	f := folder{t: t, dir: t.TempDir(), bed: bed}
	f.run("init").want(0)
	if bed != nil {
		archive = strings.ReplaceAll(archive, "BED_KEY", bed.Key)
		f.write("etc/salt/roster", read(t, bed.Roster))
		f.write(".ssh/known_hosts", read(t, bed.KnownHosts))
	}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		f.write(file.Name, string(file.Data))
	}
	return f
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func (f folder) write(name, text string) {
	f.t.Helper()
	path := filepath.Join(f.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		f.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		f.t.Fatal(err)
	}
}

// command returns pinch, to be run in the folder, which is also its home.
func (f folder) command(args ...string) *exec.Cmd {
	cmd := exec.Command(testbed.Pinch(f.t), args...)
	if f.bed != nil {
		cmd = f.bed.Command(cmd.Args...)
	}
	cmd.Dir, cmd.Env = f.dir, []string{"HOME=" + f.dir, "PATH=" + os.Getenv("PATH"), "TERM=xterm"}
	return cmd
}

func (f folder) run(args ...string) outcome {
	f.t.Helper()
	return f.start(args...).wait()
}

type running struct {
	t *testing.T
	*exec.Cmd
	stdout, stderr *bytes.Buffer
}

func (f folder) start(args ...string) running {
	f.t.Helper()
	r := running{f.t, f.command(args...), &bytes.Buffer{}, &bytes.Buffer{}}
	r.Stdout, r.Stderr = r.stdout, r.stderr
	if err := r.Start(); err != nil {
		f.t.Fatal(err)
	}
	return r
}

func (r running) wait() outcome {
	_ = r.Wait() // the status tells
	return outcome{r.t, r.ProcessState.ExitCode(), r.stdout.String(), r.stderr.String()}
}

type outcome struct {
	t              *testing.T
	status         int
	stdout, stderr string
}

// want checks the exit status, and that each of the words was printed.
func (o outcome) want(status int, words ...string) outcome {
	o.t.Helper()
	if o.status != status {
		o.t.Fatalf("exit %d, want %d:\n%s%s", o.status, status, o.stdout, o.stderr)
	}
	for _, word := range words {
		if !strings.Contains(o.stdout+o.stderr, word) {
			o.t.Errorf("no %q in:\n%s%s", word, o.stdout, o.stderr)
		}
	}
	return o.without("goroutine ")
}

func (o outcome) without(words ...string) outcome {
	o.t.Helper()
	for _, word := range words {
		if strings.Contains(o.stdout+o.stderr, word) {
			o.t.Errorf("unwanted %q in:\n%s%s", word, o.stdout, o.stderr)
		}
	}
	return o
}

func (o outcome) json() *value.Dict {
	o.t.Helper()
	parsed, err := value.ParseJSON([]byte(o.stdout))
	if err != nil {
		o.t.Fatalf("%v in:\n%s", err, o.stdout)
	}
	return parsed.(*value.Dict)
}
