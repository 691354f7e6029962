package settings

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/lang/value"
)

// configFile returns the OpenSSH configuration to apply, or "" if there is none.
func (r *Resolver) configFile() (string, error) {
	if r.SSHConfigFile == "none" || r.Path(r.SSHConfigFile) == os.DevNull {
		return "", nil
	}
	usual := r.Path("~/.ssh/config")
	path := cmp.Or(r.Path(r.SSHConfigFile), usual)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && path == usual, errors.Is(err, fs.ErrPermission) && path == usual:
		return "", nil
	case err != nil:
		return "", fmt.Errorf("reading ssh_config_file: %w", err)
	case info.Size() == 0:
		return "", nil
	}
	return path, nil
}

// addConfig adds what the OpenSSH configuration says about a host. Only ssh itself reads that format faithfully.
func (r *Resolver) addConfig(ctx context.Context, opts options, alias, login string, port int) error {
	path, err := r.configFile()
	if path == "" {
		return err
	}
	var args []string
	if login != "" {
		args = append(args, "-l", login)
	}
	if port != 0 {
		args = append(args, "-p", strconv.Itoa(port))
	}
	args = append(args, "--", alias)
	config, err := queryConfig(ctx, path, args)
	if err != nil {
		return err
	}
	// On Windows, ssh has its own ways to spell the local user.
	if login == "" && (runtime.GOOS == "windows" || config.text("user") == localUser() && localUser() != defaultUser) {
		if named, err := namesUser(ctx, path, args); err != nil {
			return err
		} else if !named {
			delete(config, "user")
		}
	}
	// ssh prints its defaults too, and these two would pass for choices.
	if files := config["identityfile"]; len(files) > 3 && slices.Equal(files[:2], []string{"~/.ssh/id_rsa", "~/.ssh/id_ecdsa"}) {
		delete(config, "identityfile")
	}
	if home, second, _ := strings.Cut(config.text("userknownhostsfile"), "/.ssh/known_hosts "); second == home+"/.ssh/known_hosts2" {
		delete(config, "userknownhostsfile")
	}
	for name, values := range config {
		for _, text := range values {
			opts.add(name, text)
		}
	}
	return nil
}

// namesUser tells a configuration that names the local user from one that names none, which ssh prints alike.
func namesUser(ctx context.Context, path string, args []string) (bool, error) {
	const unnamed = "pinch-unnamed"
	content, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	config, err := queryText(ctx, append(content, "\nHost *\nUser "+unnamed+"\n"...), path, args)
	return config.text("user") != unnamed, err
}

// withFallback returns a host's fields, with each of its fallbacks that the OpenSSH configuration has no word on.
func (r *Resolver) withFallback(ctx context.Context, host roster.Host) (*value.Dict, error) {
	if host.Fallback.Len() == 0 {
		return host.Fields, nil
	}
	path, err := r.configFile()
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// The first value wins, so a last block shows which ones nothing else sets.
	const unset = "1"
	content = append(content, "\nHost *\nUser 1\nPort 1\nIdentityFile 1\n"...)
	config, err := queryText(ctx, content, path, []string{"--", host.Fields.Text("host")})
	if err != nil {
		return nil, err
	}
	fields := host.Fields.Clone()
	for field, option := range map[string]string{"user": "user", "port": "port", "priv": "identityfile"} {
		if config.text(option) == unset {
			fields.Set(field, host.Fallback.Get(field))
		}
	}
	return fields, nil
}

func queryConfig(ctx context.Context, path string, args []string) (options, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if content, marked := bytes.CutPrefix(content, []byte("\uFEFF")); marked {
		return queryText(ctx, content, path, args)
	}
	return queryFile(ctx, path, path, args)
}

// queryText asks ssh about an altered copy of the configuration at path.
func queryText(ctx context.Context, content []byte, path string, args []string) (options, error) {
	dir, err := os.MkdirTemp("", "pinch-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "config")
	if err := os.WriteFile(file, bytes.TrimPrefix(content, []byte("\uFEFF")), 0o600); err != nil {
		return nil, err
	}
	return queryFile(ctx, file, path, args)
}

func queryFile(ctx context.Context, file, shownAs string, args []string) (options, error) {
	output, err := exec.CommandContext(ctx, "ssh", append([]string{"-G", "-T", "-F", file}, args...)...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		complaint := strings.Join(strings.Fields(strings.ReplaceAll(string(exit.Stderr), file, shownAs)), " ")
		return nil, fmt.Errorf("ssh cannot apply %s: %s", shownAs, complaint)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s takes OpenSSH's client: %w; install it, or set ssh_config_file to none", shownAs, err)
	}
	config := options{}
	for line := range strings.Lines(string(output)) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		config.add(name, text)
	}
	return config, nil
}

func localUser() string {
	me, err := user.Current()
	switch {
	case err != nil:
		return defaultUser
	case runtime.GOOS == "windows":
		return strings.ToLower(me.Username[strings.LastIndex(me.Username, `\`)+1:])
	}
	return me.Username
}
