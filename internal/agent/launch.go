package agent

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/term"
)

const launchFlag = "--start-agent"

// Launched reports whether a program's arguments, without its name, are those that start an agent.
func Launched(args []string) bool {
	return len(args) > 0 && args[0] == launchFlag
}

// Launch is the agent's main: it serves one tunnel on standard input and output, and returns the exit status.
// The arguments are the program's, without its name.
func Launch(args []string) int {
	if !Launched(args) {
		fmt.Fprintln(os.Stderr, "This is Pinch's agent. The pinch command uploads and starts it; it is not run by hand.")
		return 64
	}
	if err := launch(args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "pinch-agent:", err)
		return 1
	}
	return 0
}

// Ballast returns memory to hold and never touch. It costs none, and spares a short run most of its garbage collections.
func Ballast() []byte { return make([]byte, 8<<20) }

func launch(args []string) error {
	flags := flag.NewFlagSet("pinch-agent", flag.ContinueOnError)
	marker := flags.String("marker", "", "the line to print before the tunnel starts")
	digest := flags.String("sha256", "", "the hash that this program must have")
	dir := flags.String("dir", ".", "the working directory")
	wipe := flags.Bool("wipe", false, "remove this program and its folder")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if err := tendProgram(*digest, *wipe); err != nil {
		return err
	}
	// After sudo, the login's directory may be closed to this user.
	if os.Chdir(*dir) != nil {
		*dir = string(filepath.Separator)
		if err := os.Chdir(*dir); err != nil {
			return err
		}
	}
	// Under sshd, a bash that takes itself for the first shell reads .bashrc, and its chatter would join commands' output.
	if runtime.GOOS != "windows" {
		if err := errors.Join(os.Setenv("SHLVL", "1"), os.Setenv("PWD", *dir), os.Unsetenv("OLDPWD")); err != nil {
			return err
		}
	}

	// A lost controller ends the stream, and Serve winds down by itself. Ignoring these would pass on to children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	if stdin := int(os.Stdin.Fd()); term.IsTerminal(stdin) {
		if _, err := term.MakeRaw(stdin); err != nil {
			return fmt.Errorf("putting the terminal in raw mode: %w", err)
		}
	}
	stream, err := takeStandardStreams()
	if err != nil {
		return fmt.Errorf("taking over standard input and output: %w", err)
	}
	if _, err := fmt.Fprintln(stream, *marker); err != nil {
		return err
	}
	defer runtime.KeepAlive(Ballast())
	return Serve(ctx, stream, Options{})
}

// tendProgram checks the running program's file if there is a digest, and wipes it if asked.
// Wiping comes first in a run, so that even a killed agent leaves nothing. On Windows, the stub does both instead.
func tendProgram(digest string, wipe bool) error {
	if digest == "" && !wipe {
		return nil
	}
	path, err := os.Executable()
	if err != nil {
		return err
	}
	if digest != "" {
		if err := checkFile(path, digest); err != nil {
			return err
		}
	}
	if wipe {
		if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		_ = os.Remove(filepath.Dir(path)) // Another run may be uploading to it.
	}
	return nil
}

func checkFile(path, digest string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != digest {
		return fmt.Errorf("%s is damaged: its hash is wrong", path)
	}
	return nil
}

// duplex joins the two directions of a tunnel.
type duplex struct{ in, out *os.File }

func (d duplex) Read(p []byte) (int, error)  { return d.in.Read(p) }
func (d duplex) Write(p []byte) (int, error) { return d.out.Write(p) }
func (d duplex) Close() error                { return errors.Join(d.in.Close(), d.out.Close()) }
