//go:build unix

package host

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func shellCommand(script string) []string { return []string{"sh", "-c", script} }

func TestRun(t *testing.T) {
	runner := Runner{Env: NewEnviron()}
	runner.Env.Set("FROM_JOB", "job")
	for name, test := range map[string]struct {
		Command
		want Result
	}{
		"streams": {Command{Argv: shellCommand("echo a; echo b >&2; exit 3")}, Result{Stdout: "a\n", Stderr: "b\n", Code: 3}},
		"merged":  {Command{Argv: shellCommand("echo a; echo b >&2; echo c"), MergeStderr: true}, Result{Stdout: "a\nb\nc\n"}},
		"signal":  {Command{Argv: shellCommand("kill -TERM $$")}, Result{Code: -15}},
		"input":   {Command{Argv: []string{"cat"}, Stdin: strings.NewReader("in")}, Result{Stdout: "in"}},
		"umask":   {Command{Argv: shellCommand("umask"), Umask: new(fs.FileMode(0o27))}, Result{Stdout: "0027\n"}},
		"env":     {Command{Argv: shellCommand("echo $FROM_JOB $OWN"), Env: map[string]string{"OWN": "own"}}, Result{Stdout: "job own\n"}},
		"clean":   {Command{Argv: []string{"env"}, CleanEnv: true}, Result{}},
		"timeout": {Command{Argv: shellCommand("sleep 60 & wait"), Timeout: time.Second}, Result{Code: -9, TimedOut: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, err := runner.Run(t.Context(), test.Command)
			if got.PID = 0; err != nil || got != test.want {
				t.Errorf("got %+v, %v; want %+v", got, err, test.want)
			}
		})
	}
}

func TestRunEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, cancel)
	if _, err := (Runner{}).Output(ctx, "sleep", "600"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestDaemonThatHoldsOutputNeitherBlocksNorDies(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	daemon := "(while [ -d $PWD -a ! -e go ]; do sleep 0.1; done; echo late; echo late >&2; : >alive) & echo started"
	output, err := Runner{}.Check(t.Context(), Command{Argv: shellCommand(daemon), Dir: dir})
	if err != nil || output != "started\n" {
		t.Fatalf("got %q, %v", output, err)
	}
	wait := Command{Argv: shellCommand(": >go; until [ -e alive ]; do sleep 0.1; done"), Dir: dir, Timeout: time.Minute}
	if _, err := (Runner{}).Check(t.Context(), wait); err != nil {
		t.Errorf("the daemon did not survive writing: %v", err)
	}
}

func TestRunAsUserInFolderClosedToThem(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can change user")
	}
	dir := filepath.Join(t.TempDir(), "closed")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	before, _ := os.Getwd()
	output, err := Runner{RunAs: "nobody"}.Check(t.Context(), Command{Argv: shellCommand("id -un; pwd -P"), Dir: dir})
	if want := "nobody\n" + dir + "\n"; err != nil || output != want {
		t.Errorf("got %q, %v; want %q", output, err, want)
	}
	if after, _ := os.Getwd(); after != before {
		t.Errorf("the process moved to %s", after)
	}
}

func TestAccounts(t *testing.T) {
	for _, key := range []string{"root", "0"} {
		if user, err := (Runner{}).User(t.Context(), key); err != nil || user.Name != "root" {
			t.Errorf("%s: got %+v, %v", key, user, err)
		}
	}
	for _, key := range []string{"", "--help", "no-such-user"} {
		if _, err := (Runner{}).User(t.Context(), key); !errors.Is(err, ErrNoAccount) {
			t.Errorf("%q: got %v", key, err)
		}
	}
}
