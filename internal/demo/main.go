// Demo starts a few throw-away SSH hosts on loopback, and has pinch apply a Salt folder to them twice.
//
//	go run ./internal/demo PINCH FOLDER
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/pinch/pinch/internal/testbed/sshserver"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: demo PINCH FOLDER")
		os.Exit(2)
	}
	if err := demo(os.Args[1], os.Args[2], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

var hosts = []struct{ id, role string }{{"web1", "web"}, {"web2", "web"}, {"db1", "db"}}

func demo(pinch, example string, out io.Writer) error {
	pinch, err := filepath.Abs(pinch)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "pinch-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	folder := filepath.Join(scratch, "controller")
	if err := os.CopyFS(folder, os.DirFS(example)); err != nil {
		return err
	}
	login, err := sshserver.WriteKey(filepath.Join(folder, "key"))
	if err != nil {
		return err
	}
	var roster, knownHosts strings.Builder
	for _, h := range hosts {
		s, err := serve(filepath.Join(scratch, h.id), login)
		if err != nil {
			return err
		}
		defer s.Close()
		fmt.Fprintf(&roster, "%s: {host: 127.0.0.1, port: %d, user: demo, priv: key, thin_dir: %q, grains: {role: %s}, minion_opts: {pinch_lock: false}}\n",
			h.id, s.Port(), filepath.Join(scratch, h.id, ".pinch"), h.role)
		fmt.Fprintln(&knownHosts, s.KnownHost())
	}
	if err := errors.Join(
		os.WriteFile(filepath.Join(folder, "etc/salt/roster"), []byte(roster.String()), 0o600),
		os.WriteFile(filepath.Join(folder, "known_hosts"), []byte(knownHosts.String()), 0o600),
	); err != nil {
		return err
	}

	for _, run := range []struct{ title, style string }{
		{"The first run makes changes.", "--state-output=changes"},
		{"The second finds nothing to change.", "--state-output=terse"},
	} {
		fmt.Fprintf(out, "\n# %s\n$ pinch '*' state.apply %s\n", run.title, run.style)
		cmd := exec.Command(pinch, "*", "state.apply", run.style, "--ssh-option", "UserKnownHostsFile=known_hosts")
		cmd.Dir, cmd.Stdout, cmd.Stderr = folder, out, os.Stderr
		cmd.Env = []string{"HOME=" + folder, "PATH=" + os.Getenv("PATH"), "TERM=" + os.Getenv("TERM"), "NO_COLOR=" + os.Getenv("NO_COLOR")}
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("pinch: %w", err)
		}
	}
	return nil
}
