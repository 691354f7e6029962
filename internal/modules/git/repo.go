package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// repo runs the host's git in one folder, as one user.
type repo struct {
	job       *engine.Job
	dir, user string
	env       map[string]string
	options   []string // before the subcommand
}

type actor struct {
	// The user to run git as.
	User string `arg:"user,off"`
}

func (a actor) in(job *engine.Job, dir string) repo {
	// Without optional locks, looking at a repository does not rewrite its index.
	return repo{job: job, dir: dir, user: a.User, env: map[string]string{"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}}
}

// outside returns the same git, for commands that precede the repository.
func (r repo) outside() repo {
	r.dir = tool.SafeDir()
	return r
}

var userInfo = lazy.Regexp(`(https?://)[^\s/]+@`)

func redact(text string) string { return userInfo().ReplaceAllString(text, "$1<redacted>@") }

// failure is a non-zero exit of git's.
type failure struct {
	command, said string
	code          int
}

func (f *failure) Error() string { return fmt.Sprintf("git %s failed: %s", f.command, f.said) }

func exited(err error, code int) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.code == code
}

// run returns git's output, without its final newline.
func (r repo) run(ctx context.Context, args ...string) (string, error) {
	out, err := r.job.Host.Check(ctx, host.Command{Argv: slices.Concat([]string{"git"}, r.options, args), Dir: r.dir, User: r.user, Env: r.env})
	if exit, ok := errors.AsType[*host.ExitError](err); ok {
		err = &failure{args[0], redact(strings.TrimSpace(exit.Stderr + exit.Stdout)), exit.Code}
	}
	return strings.TrimRight(out, "\n"), err
}

func (r repo) do(ctx context.Context, args ...string) error {
	_, err := r.run(ctx, args...)
	return err
}

// ask is run for a question to which git answers no with the status 1.
func (r repo) ask(ctx context.Context, args ...string) (out string, yes bool, err error) {
	if out, err = r.run(ctx, args...); exited(err, 1) {
		return "", false, nil
	}
	return out, err == nil, err
}

// commit returns the commit that a revision stands for, or "".
func (r repo) commit(ctx context.Context, rev string) (string, error) {
	id, _, err := r.ask(ctx, "rev-parse", "--quiet", "--verify", rev+"^{commit}")
	return id, err
}

// branch returns the branch that is checked out, or "".
func (r repo) branch(ctx context.Context) (string, error) {
	ref, _, err := r.ask(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, "refs/heads/"), err
}

// refs maps the names of references to their objects.
type refs map[string]string

// listRefs runs ls-remote or show-ref.
func (r repo) listRefs(ctx context.Context, args ...string) (refs, error) {
	out, _, err := r.ask(ctx, args...)
	found := refs{}
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) == 2 {
			found[fields[1]] = fields[0]
		}
	}
	return found, err
}

// under returns the sorted names that follow a prefix.
func (r refs) under(prefix string) (names []string) {
	for ref := range r {
		if name, ok := strings.CutPrefix(ref, prefix); ok && !strings.HasSuffix(name, "^{}") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// tag returns the commit of a tag, annotated or not.
func (r refs) tag(name string) string {
	if peeled := r["refs/tags/"+name+"^{}"]; peeled != "" {
		return peeled
	}
	return r["refs/tags/"+name]
}

// operands fails for a name that git would take for an option.
func operands(names ...string) error {
	for _, name := range names {
		if strings.HasPrefix(name, "-") {
			return fmt.Errorf("%q is not a valid name for git", name)
		}
	}
	return nil
}

type credentials struct {
	// The private key for SSH, or a list of keys to try: a path on the host or a salt:// URL. It can have no passphrase.
	Identity []string `arg:"identity"`
	// The user for HTTPS.
	HTTPSUser string `arg:"https_user,off"`
	// The password or token for HTTPS. It is not saved in the repository.
	HTTPSPass string `arg:"https_pass,off"`
}

// lend gives git the credentials for an address. They travel in its environment, never in its arguments.
func (c credentials) lend(ctx context.Context, r repo, address string) (repo, error) {
	if c.HTTPSUser != "" || c.HTTPSPass != "" {
		server, err := url.Parse(address)
		if err != nil || server.Scheme != "https" {
			return r, errors.New("https_user and https_pass are only for an https:// URL")
		}
		r.env["PINCH_GIT_USER"], r.env["PINCH_GIT_PASSWORD"] = c.HTTPSUser, c.HTTPSPass
		const helper = `!f() { printf 'username=%s\npassword=%s\n' "$PINCH_GIT_USER" "$PINCH_GIT_PASSWORD"; }; f`
		// The empty helper drops the user's own, which might store the password. Only this server gets it.
		setting := "credential.https://" + server.Host + ".helper="
		r.options = append(r.options, "-c", setting, "-c", setting+helper)
	}
	if len(c.Identity) == 0 {
		return r, nil
	}
	command := "ssh -o BatchMode=yes -o StrictHostKeyChecking=accept-new"
	for _, identity := range c.Identity {
		key, err := r.keyFile(ctx, identity)
		if err != nil {
			return r, fmt.Errorf("identity: %w", err)
		}
		command += " -i " + shell.Quote(key)
	}
	r.env["GIT_SSH_COMMAND"] = command
	return r, nil
}

// keyFile returns a key's path. One from the tree is the user's alone, and is removed when the job ends.
func (r repo) keyFile(ctx context.Context, identity string) (string, error) {
	if filepath.IsAbs(identity) || strings.HasPrefix(identity, "~") {
		return identity, nil
	} else if !strings.HasPrefix(identity, "salt://") {
		return "", errors.New("it must be an absolute path or a salt:// URL")
	}
	source, err := fetch.Locate(ctx, r.job, identity)
	if err != nil {
		return "", err
	}
	path, err := source.Save(ctx, "", host.Scratch(""))
	if err != nil {
		return "", err
	}
	r.job.AtEnd(func() { os.Remove(path) })
	name := cmp.Or(r.user, r.job.Host.RunAs)
	if name == "" {
		return path, nil
	} else if host.Windows {
		return "", errors.New("on Windows, a key from the tree cannot be lent to another user; put it on the host, and give its path")
	}
	user, err := r.job.Host.User(ctx, name)
	if err != nil {
		return "", err
	}
	return path, os.Lchown(path, int(user.UID), -1)
}

// embedded returns an address with the credentials in it, which is how Salt saves a remote.
func (c credentials) embedded(address string) string {
	secret := strings.TrimSuffix(c.HTTPSUser+":"+c.HTTPSPass, ":")
	if secret == "" {
		return address
	}
	return strings.Replace(address, "://", "://"+secret+"@", 1)
}
