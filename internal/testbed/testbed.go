// Package testbed starts real Debian hosts for tests, in a closed network of their own.
//
// Hosts are named h1, h2 and so on. Each has the logins root (key), deploy (key, sudo without a password) and ops
// (key or Password, sudo with Password). The script beside this file does the work, and can be used by hand.
package testbed

import (
	"bufio"
	"bytes"
	"crypto/rand"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// Password is the password of the login ops.
const Password = "testbed"

//go:embed testbed
var script []byte

// Options says what hosts a bed has.
type Options struct {
	Hosts    int // 1 if unset
	Systemd  bool
	NoPython bool
	// Packages are installed in every host, from a layer that is built once for each distinct set.
	Packages []string
	// Share lists folders of this machine, none under /tmp, that every host sees read-only.
	Share []string
}

// Bed is a set of running hosts. Its methods are safe for concurrent use.
type Bed struct {
	Name string
	// Dir holds the three files below.
	Dir string
	// Roster lists every host, logging in as root with Key.
	Roster, Key, KnownHosts string
	// Hosts are the hosts' names, in order.
	Hosts []string

	script string
}

// Require skips the test on a machine that cannot run hosts, or fails it there when CI is set.
func Require(t testing.TB) {
	t.Helper()
	if _, err := os.Stat("/etc/debian_version"); err != nil || os.Geteuid() != 0 {
		Unavailable(t, "test hosts need root on Debian or Ubuntu")
	}
}

// Unavailable skips a test for want of something, or fails it when CI is set.
func Unavailable(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why + ", and CI may not skip them")
	}
	t.Skip(why)
}

// Up starts a bed, which is taken down when the test ends or its process dies.
func Up(t testing.TB, opts Options) *Bed {
	t.Helper()
	Require(t)
	bed := &Bed{Name: "t" + strings.ToLower(rand.Text()[:10]), script: filepath.Join(t.TempDir(), "testbed")}
	if err := os.WriteFile(bed.script, script, 0o600); err != nil {
		t.Fatal(err)
	}
	for n := range max(opts.Hosts, 1) {
		bed.Hosts = append(bed.Hosts, fmt.Sprint("h", n+1))
	}
	bed.Dir = bed.hold(t, opts)
	bed.Roster = filepath.Join(bed.Dir, "roster")
	bed.Key = filepath.Join(bed.Dir, "id_ed25519")
	bed.KnownHosts = filepath.Join(bed.Dir, "known_hosts")
	return bed
}

// hold starts the process that keeps the bed up until its standard input ends, and returns the bed's folder.
func (b *Bed) hold(t testing.TB, opts Options) string {
	t.Helper()
	// A session of its own lets it outlive a Ctrl-C, and clean up.
	cmd := exec.Command("setsid", "bash", b.script, "hold", b.Name, strconv.Itoa(len(b.Hosts)))
	if opts.Systemd {
		cmd.Args = append(cmd.Args, "--systemd")
	}
	if opts.NoPython {
		cmd.Args = append(cmd.Args, "--no-python")
	}
	cmd.Env = append(os.Environ(),
		"TESTBED_INSTALL="+strings.Join(opts.Packages, " "), "TESTBED_SHARE="+strings.Join(opts.Share, " "))
	var log bytes.Buffer
	cmd.Stderr = &log
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = stdin.Close()
		if err := cmd.Wait(); err != nil {
			t.Errorf("testbed: %v\n%s", err, &log)
		}
	})
	dir, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal("the test hosts did not start")
	}
	return strings.TrimSpace(dir)
}

// Address returns a host's IP address. The controller's is 10.77.0.1.
func (b *Bed) Address(host string) string {
	n, _ := strconv.Atoi(strings.TrimPrefix(host, "h"))
	return fmt.Sprintf("10.77.%d.%d", n/200, n%200+10)
}

// Root returns the folder of this machine that is a host's root, without its /run, /proc and other mounts.
func (b *Bed) Root(host string) string {
	return filepath.Join(b.Dir, host, "root")
}

// In returns a command that runs inside a host as root, without SSH.
func (b *Bed) In(host string, args ...string) *exec.Cmd {
	return exec.Command("bash", append([]string{b.script, "in", b.Name, host}, args...)...)
}

// Sh runs a script with sh -e inside a host and returns its standard output. The test fails if the script does.
// A process left in the background must have its output redirected.
func (b *Bed) Sh(t testing.TB, host, script string) string {
	t.Helper()
	cmd := b.In(host, "sh", "-ec", script)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("on %s: %v\n%s\n%s%s", host, err, script, stdout, &stderr)
	}
	return string(stdout)
}

// Command returns a command that runs on this machine's filesystem, inside the bed's network.
func (b *Bed) Command(args ...string) *exec.Cmd {
	return exec.Command("nsenter", append([]string{"--net=" + b.network()}, args...)...)
}

func (b *Bed) network() string {
	return "/run/netns/pinch-" + b.Name
}
