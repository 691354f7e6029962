package gitfs

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/shell"
)

const (
	firstFetchTimeout = 30 * time.Minute
	// fetchTimeout is shorter, because the cache can stand in.
	fetchTimeout = 2 * time.Minute
	lockRetry    = 20 * time.Millisecond
)

// refPrefixes gives the refs of each of Salt's ref_types.
var refPrefixes = map[string]string{"branch": "refs/heads/", "tag": "refs/tags/"}

// repository is the cache of one URL: a bare clone, and the folders checked out from it.
type repository struct {
	access
	url, dir string
	runner   host.Runner
	refs     map[string]string // each full name's object
}

func newRepository(c *config.Config, r *remote) *repository {
	repo := &repository{access: r.access, url: r.url, runner: host.Runner{Env: host.NewEnviron()}}
	if !strings.Contains(r.url, ":") {
		repo.url = c.Path(r.url)
	}
	if r.PrivateKey != "" {
		repo.PrivateKey = c.Path(r.PrivateKey)
	}
	repo.dir = filepath.Join(c.CacheDir, "git", nameFor(repo.url))
	// Inside a git hook, these point at another repository.
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_QUARANTINE_PATH", "GIT_COMMON_DIR"} {
		repo.runner.Env.Unset(name)
	}
	return repo
}

// nameFor returns a folder name that stands for some words, whatever characters they hold.
func nameFor(words ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(words, "\x00")))
	return fmt.Sprintf("%x", sum[:12])
}

func (r *repository) path(name string) string { return filepath.Join(r.dir, name) }

func (r *repository) git(ctx context.Context, c host.Command) (string, error) {
	// A detached gc would outlive the run, and its lock.
	c.Argv = slices.Concat([]string{"git", "--git-dir", r.path("bare"), "-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false"}, c.Argv)
	return r.runner.Check(ctx, c)
}

// update fetches the remote, and reads its refs. It holds a lock, because other runs share the cache.
func (r *repository) update(ctx context.Context, log *slog.Logger) error {
	if err := os.MkdirAll(r.dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(r.path("lock"))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return err
	}
	defer lock.Close()
	var err error
	switch last, missing := os.Stat(r.path("fetched")); {
	case missing != nil:
		if err = r.create(ctx); err == nil {
			err = r.fetch(ctx, firstFetchTimeout)
		}
	case time.Since(last.ModTime()) >= time.Duration(r.Interval)*time.Second:
		if fault := r.fetch(ctx, fetchTimeout); fault != nil && ctx.Err() == nil {
			log.WarnContext(ctx, fmt.Sprintf("using the copy of %s from %s, because it could not be fetched: %v",
				redact(r.url), last.ModTime().Format(time.DateTime), fault))
		}
	}
	if err != nil {
		return err
	}
	r.prune()
	return r.readRefs(ctx)
}

func (r *repository) create(ctx context.Context) error {
	if _, err := r.git(ctx, host.Command{Argv: []string{"init", "--quiet", "--bare", "--template="}}); err != nil {
		return err
	}
	if err := os.MkdirAll(r.path("bare/info"), 0o700); err != nil {
		return err
	}
	// Files are served as they were committed, whatever the repository's attributes and the user's settings say.
	return os.WriteFile(r.path("bare/info/attributes"), []byte("* -text -eol -filter -ident -working-tree-encoding\n"), 0o600)
}

func (r *repository) fetch(ctx context.Context, timeout time.Duration) error {
	_, err := r.git(ctx, host.Command{
		Argv: []string{"fetch", "--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--", r.url, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"},
		Env:  r.credentials(), Timeout: timeout,
	})
	if exit, ok := errors.AsType[*host.ExitError](err); ok && exit.TimedOut {
		return fmt.Errorf("git fetch took more than %s", timeout)
	} else if err != nil {
		return errors.New(strings.ReplaceAll(err.Error(), r.url, redact(r.url)))
	}
	return os.WriteFile(r.path("fetched"), []byte(redact(r.url)+"\n"), 0o600)
}

// credentials returns git's environment for a fetch. A command line would show them to other users.
func (r *repository) credentials() map[string]string {
	env := map[string]string{"GIT_TERMINAL_PROMPT": "0"}
	if !r.VerifySSL {
		env["GIT_SSL_NO_VERIFY"] = "true"
	}
	if r.PrivateKey != "" {
		env["GIT_SSH_COMMAND"] = "ssh -o IdentitiesOnly=yes -i " + shell.Quote(r.PrivateKey)
	}
	if r.Password != "" {
		// The first line sets the user's own helpers aside, which would store the password.
		maps.Copy(env, map[string]string{
			"GIT_CONFIG_COUNT": "2", "GIT_CONFIG_KEY_0": "credential.helper", "GIT_CONFIG_VALUE_0": "",
			"GIT_CONFIG_KEY_1":   "credential.helper",
			"GIT_CONFIG_VALUE_1": `!answer() { printf 'username=%s\npassword=%s\n' "$PINCH_GIT_USER" "$PINCH_GIT_PASSWORD"; }; answer`,
			"PINCH_GIT_USER":     r.User, "PINCH_GIT_PASSWORD": r.Password,
		})
	}
	return env
}

func (r *repository) readRefs(ctx context.Context) error {
	listing, err := r.git(ctx, host.Command{Argv: []string{"for-each-ref", "--format=%(objectname) %(refname)"}})
	r.refs = map[string]string{}
	for line := range strings.Lines(listing) {
		object, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		r.refs[name] = object
	}
	return err
}

// names returns the short names of the refs of some types, sorted.
func (r *repository) names(types []string) []string {
	var names []string
	for _, ref := range slices.Sorted(maps.Keys(r.refs)) {
		for _, kind := range types {
			if name, ok := strings.CutPrefix(ref, refPrefixes[kind]); ok && name != ref {
				names = append(names, name)
			}
		}
	}
	return names
}

// resolve returns the object that a branch, tag or commit ID names, or "". Only hexadecimal ever reaches git.
func (r *repository) resolve(ctx context.Context, ref string, types []string) string {
	for _, kind := range types {
		if object := r.refs[refPrefixes[kind]+ref]; object != "" {
			return object
		}
		if kind == "sha" && len(ref) >= 7 && strings.Trim(ref, "0123456789abcdef") == "" {
			object, _ := r.git(ctx, host.Command{Argv: []string{"rev-parse", "--quiet", "--verify", ref + "^{commit}"}})
			if object != "" {
				return strings.TrimSpace(object)
			}
		}
	}
	return ""
}
