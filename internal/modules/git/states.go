package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/todo"
)

func isRepository(dir string, bare bool) bool {
	mark := ".git"
	if bare {
		mark = "refs"
	}
	_, err := os.Lstat(filepath.Join(dir, mark))
	return err == nil
}

// clearing says how a state may empty a folder that is not a repository.
type clearing struct {
	allowed          bool
	argument, change string
}

func (c clearing) plan(list *todo.List, dir string) error {
	entries, err := os.ReadDir(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !c.allowed && len(entries) == 0:
		return nil
	case c.argument == "" || filepath.Dir(filepath.Clean(dir)) == filepath.Clean(dir):
		return fmt.Errorf("%s is neither empty nor a repository", dir)
	case !c.allowed:
		return fmt.Errorf("%s is neither empty nor a repository; to delete what it holds, set %s: True", dir, c.argument)
	}
	list.Preview.Set(c.change, true)
	list.Change(dir, "emptied", c.change, true, func(context.Context) (err error) {
		for _, entry := range entries {
			err = errors.Join(err, host.RemoveAll(filepath.Join(dir, entry.Name())))
		}
		return err
	})
	return nil
}

// origin is a repository, and where its clone goes.
type origin struct {
	// The repository's URL or path.
	Name string `arg:"name,required"`
	// The clone's folder, as an absolute path.
	Target string `arg:"target,required"`
	actor
	credentials
}

func (o origin) open(ctx context.Context, job *engine.Job, names ...string) (repo, error) {
	if !filepath.IsAbs(o.Target) {
		return repo{}, fmt.Errorf("the target %q must be an absolute path", o.Target)
	}
	if err := operands(append(names, o.Name)...); err != nil {
		return repo{}, err
	}
	return o.lend(ctx, o.in(job, o.Target), o.Name)
}

func (o origin) planClone(list *todo.List, r repo, clear clearing, options ...string) error {
	if err := clear.plan(list, o.Target); err != nil {
		return err
	}
	change := redact(o.Name) + " => " + o.Target
	list.Preview.Set("new", change)
	list.Change(redact(o.Name), "cloned to "+o.Target, "new", change, func(ctx context.Context) error {
		return r.outside().do(ctx, slices.Concat([]string{"clone"}, options, []string{"--", o.Name, o.Target})...)
	})
	return nil
}

func oldAndNew(old, now string) *value.Dict {
	change := value.NewDict("old", nil, "new", now)
	if old != "" {
		change.Set("old", old)
	}
	return change
}

// Cloned makes sure that a repository is cloned, and on a branch. It does not follow new commits.
type Cloned struct {
	origin
	// The branch to be on. Without it, a new clone is on the repository's default.
	Branch string `arg:"branch,off"`
}

// Check implements engine.Checker.
func (c Cloned) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	r, err := c.open(ctx, job, c.Branch)
	if err != nil {
		return engine.Plan{}, err
	}
	list := todo.List{Preview: value.NewDict()}
	if !isRepository(c.Target, false) {
		err := c.planClone(&list, r, clearing{}, valued("--branch", c.Branch)...)
		return list.Plan(""), err
	}
	current, err := r.branch(ctx)
	if c.Branch != "" && current != c.Branch && (current != "" || !r.isAt(ctx, "refs/tags/"+c.Branch)) {
		change := oldAndNew(cmp.Or(current, "HEAD"), c.Branch)
		list.Preview.Set("branch", change)
		list.Change(c.Target, "switched to "+c.Branch, "branch", change, func(ctx context.Context) error {
			return r.do(ctx, "checkout", c.Branch, "--")
		})
	}
	return list.Plan("%s is already cloned", c.Target), err
}

func (r repo) isAt(ctx context.Context, rev string) bool {
	head, _ := r.commit(ctx, "HEAD")
	wanted, _ := r.commit(ctx, rev)
	return head != "" && head == wanted
}

type layout struct {
	// A folder of templates for the new repository.
	Template string `arg:"template"`
	// Where to keep the repository's own files, in place of .git.
	SeparateGitDir string `arg:"separate_git_dir"`
	// Who may write to it: True, group, all, umask or a mode, as for `git init --shared`.
	Shared string `arg:"shared"`
}

func (l layout) options(bare bool) []string {
	return slices.Concat(flag("--bare", bare), valued("--template", l.Template),
		valued("--separate-git-dir", l.SeparateGitDir), valued("--shared", strings.ToLower(l.Shared)))
}

// Present makes sure that a folder is a repository, and creates an empty one if not.
type Present struct {
	// The folder.
	Name string `arg:"name,required"`
	// Delete what the folder holds, if it is not a repository.
	Force bool `arg:"force"`
	// Make a repository without a working tree.
	Bare bool `arg:"bare" default:"true"`
	layout
	actor
}

// Check implements engine.Checker.
func (p Present) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	if !filepath.IsAbs(p.Name) {
		return engine.Plan{}, fmt.Errorf("the folder %q must be an absolute path", p.Name)
	}
	if isRepository(p.Name, p.Bare) {
		return engine.Satisfied("%s is already a repository", p.Name), nil
	}
	list := todo.List{Preview: value.NewDict("new", p.Name)}
	err := clearing{p.Force, "force", "forced init"}.plan(&list, p.Name)
	list.Change("A repository", "created in "+p.Name, "new", p.Name, func(ctx context.Context) error {
		return p.in(job, "").outside().do(ctx, slices.Concat([]string{"init"}, p.options(p.Bare), []string{p.Name})...)
	})
	return list.Plan(""), err
}

func flag(option string, on bool) []string {
	if !on {
		return nil
	}
	return []string{option}
}

func valued(option, text string) []string { return flag(option+"="+text, text != "") }
