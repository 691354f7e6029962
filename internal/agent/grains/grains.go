// Package grains collects the facts about a host that Salt calls grains.
//
// Collecting reads a few small files and starts no process. A grain that needs
// DNS, a command or a walk of /sys is computed when it is first read.
package grains

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

// commandTimeout bounds a command that a lazy grain runs.
const commandTimeout = 10 * time.Second

// collector adds one host's grains to a dict.
type collector struct {
	*value.Dict
	runner host.Runner
	root   fs.FS // the host's files, so that tests can stand in for any system
}

// Collect returns the core grains, then those of the host's grains file, the custom ones, those in its Salt configuration, and then opts["grains"].
// The error names a file of the host's that could not be used; the other grains come back with it.
func Collect(ctx context.Context, runner host.Runner, opts *value.Dict, custom ...func(context.Context, *value.Dict)) (*value.Dict, error) {
	// Lazy grains may be read after the call that collected them has ended.
	lasting := context.WithoutCancel(ctx)
	c := collector{Dict: value.NewDict(), runner: runner, root: os.DirFS("/")}
	c.identity(opts)
	c.process(lasting)
	c.system(lasting)
	c.network(lasting)
	if !host.Windows { // whose releases have a form of their own
		c.releaseParts()
	}
	err := c.static(opts, func() {
		for _, add := range custom {
			add(ctx, c.Dict)
		}
	})
	c.Set("id", opts.Text("id"))
	return c.Dict, err
}

// Identity returns the grains that need no look at the host.
func Identity(opts *value.Dict) *value.Dict {
	c := collector{Dict: value.NewDict()}
	c.identity(opts)
	return c.Dict
}

// identity adds the grains by which formulas tell what runs them.
func (c collector) identity(opts *value.Dict) {
	id := opts.Text("id")
	digest := sha256.Sum256([]byte(id))
	c.Set("id", id)
	c.Set("server_id", int64(binary.BigEndian.Uint32(digest[len(digest)-4:])%(1<<31)))
	c.Set("master", opts.Text("master"))
	c.Set("saltversion", "3007.1")
	c.Set("saltversioninfo", value.NewList(3007, 1))
	// This is the Python that Salt 3007.1 bundles. Formulas read it to choose python3-* packages.
	c.Set("pythonversion", value.NewList(3, 10, 14, "final", 0))
}

// process adds what describes the agent's own process.
func (c collector) process(ctx context.Context) {
	env := c.runner.Env.All()
	cwd, _ := os.Getwd()
	c.Set("cwd", cwd)
	c.Set("path", host.Variable(env, "PATH"))
	c.Set("systempath", filepath.SplitList(host.Variable(env, "PATH")))
	c.Set("shell", cmp.Or(env["SHELL"], env["COMSPEC"], "/bin/sh"))
	c.Set("pid", os.Getpid())
	c.Set("uid", os.Geteuid())
	c.Set("gid", os.Getegid())
	c.SetLazy("username", func() any {
		user, _ := c.runner.User(ctx, strconv.Itoa(os.Geteuid())) // an ID need not have a name
		return user.Name
	})
	c.SetLazy("groupname", func() any {
		group, _ := c.runner.Group(ctx, strconv.Itoa(os.Getegid()))
		return group.Name
	})
	c.SetLazy("locale_info", func() any { return localeInfo(env) })
}

func localeInfo(env map[string]string) *value.Dict {
	language, encoding, _ := strings.Cut(cmp.Or(env["LC_ALL"], env["LC_CTYPE"], env["LANG"]), ".")
	if language == "" || language == "C" || language == "POSIX" {
		language = "en_US" // as Python reports the C locale, which it coerces to C.UTF-8
	}
	zone, _ := time.Now().Zone()
	return value.NewDict(
		"defaultlanguage", language, "defaultencoding", cmp.Or(encoding, "UTF-8"), "detectedencoding", "utf-8", "timezone", zone,
	)
}

// read returns a file's trimmed text, or "" if it cannot be read.
func (c collector) read(path string) string {
	data, _ := fs.ReadFile(c.root, path)
	return strings.TrimSpace(string(data))
}

func (c collector) exists(path string) bool {
	_, err := fs.Stat(c.root, path)
	return err == nil
}

// output returns a command's trimmed output, or "" if it cannot be run.
func (c collector) output(ctx context.Context, argv ...string) string {
	stdout, _ := c.runner.Check(ctx, host.Command{Argv: argv, Timeout: commandTimeout})
	return strings.TrimSpace(stdout)
}

// setLazily adds grains that one computation yields together.
func (c collector) setLazily(compute func() *value.Dict, names ...string) {
	once := sync.OnceValue(compute)
	for _, name := range names {
		c.SetLazy(name, func() any { return once().Get(name) })
	}
}

// colonFields reads "name: value" lines. The last of a name wins.
func colonFields(text string) map[string]string {
	fields := map[string]string{}
	for line := range strings.Lines(text) {
		name, rest, _ := strings.Cut(line, ":")
		fields[strings.TrimSpace(name)] = strings.TrimSpace(rest)
	}
	return fields
}
