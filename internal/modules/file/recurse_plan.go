package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

// treeCopy is a Recurse that knows its items.
type treeCopy struct {
	Recurse
	dir     string
	realDir string // dir, with its symlinks resolved
	perms   perms
	managed Managed // with the arguments that pass through
	items   []treeItem
	cleaner *cleaning // nil without clean
}

// plan keeps no item's own plan, which would hold its content in memory: those that have work to do are made again.
func (c treeCopy) plan(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	preview := value.NewDict()
	var pending []treeItem
	var failures []error
	for _, item := range c.items {
		path := filepath.Join(c.dir, item.relative)
		plan, err := c.check(ctx, job, item)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", path, err))
		} else if plan.Preview.Len() > 0 {
			preview.Set(path, plan.Preview)
		}
		if err != nil || plan.Apply != nil {
			pending = append(pending, item)
		}
	}
	var strays []string
	if c.Clean {
		var err error
		if strays, err = c.cleaner.strays(); err != nil {
			return engine.Plan{}, err
		}
	}
	if len(pending)+len(strays) == 0 && isDir(c.dir) {
		return correct(c.dir), nil
	}
	plan := engine.Plan{
		Comment: c.dir + " would be updated", Preview: preview,
		Apply: func(ctx context.Context) (engine.Outcome, error) { return c.apply(ctx, job, pending) },
	}
	if len(strays) > 0 {
		plan.Comment += ", and lose:\n  " + strings.Join(strays, "\n  ")
	}
	if len(failures) > 0 {
		plan.Rehearse = func(context.Context) (engine.Outcome, error) {
			return engine.Outcome{Changes: preview}, errors.Join(failures...)
		}
	}
	return unlessBlocked(plan, c.perms.missing), nil
}

// apply goes on past an item that fails, as Salt does.
func (c treeCopy) apply(ctx context.Context, job *engine.Job, items []treeItem) (engine.Outcome, error) {
	changes := value.NewDict()
	if len(c.items) == 0 && !isDir(c.dir) {
		changes.Set(c.dir, value.NewDict("directory", "new"))
	}
	if err := makeDirs(job, c.dir, c.perms); err != nil {
		return engine.Outcome{}, err
	}
	var failures []error
	for _, item := range items {
		path := filepath.Join(c.dir, item.relative)
		var outcome engine.Outcome
		plan, err := c.check(ctx, job, item)
		if err == nil && plan.Apply != nil {
			outcome, err = plan.Apply(ctx)
		}
		if outcome.Changes.Len() > 0 {
			changes.Set(path, outcome.Changes)
		}
		if ctx.Err() != nil {
			return engine.Outcome{Changes: changes}, context.Cause(ctx)
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", path, err))
		}
	}
	if c.Clean {
		removed, err := c.cleaner.sweep()
		if failures = append(failures, err); len(removed) > 0 {
			changes.Set("removed", removed)
		}
	}
	return engine.Outcome{Comment: c.dir + " was updated", Changes: changes}, errors.Join(failures...)
}

// check returns an item's plan. With clean, a file makes way for a folder, and a folder for a file.
func (c treeCopy) check(ctx context.Context, job *engine.Job, item treeItem) (engine.Plan, error) {
	path := filepath.Join(c.dir, item.relative)
	if err := c.refuseForeignLink(item); err != nil {
		return engine.Plan{}, err
	}
	isFolder := item.source == "" && item.target == ""
	if entry, _ := inspect(path, false); isFolder && isLink(entry) && isDir(path) {
		return correct(path), nil
	}
	state := c.stateFor(item, path)
	inTheWay := c.Clean && (isFolder && isFile(path) || item.source != "" && c.Replace && isDir(path))
	if !inTheWay || !within(entryPath(path), c.realDir) {
		return state.Check(ctx, job)
	}
	return engine.Plan{Apply: func(ctx context.Context) (engine.Outcome, error) {
		if err := removeAll(path); err != nil {
			return engine.Outcome{}, err
		}
		plan, err := state.Check(ctx, job)
		if err != nil || plan.Apply == nil {
			return engine.Outcome{Changes: value.NewDict("removed", path)}, err
		}
		return plan.Apply(ctx)
	}}, nil
}

// refuseForeignLink keeps a user who can write in the folder from steering the copy out of it.
// A link of root's or of this process's user, such as /lib, is part of the host's layout.
func (c treeCopy) refuseForeignLink(item treeItem) error {
	relative := item.relative
	if item.target != "" {
		relative = filepath.Dir(relative)
	}
	if value.Truth(c.Extra.Get("follow_symlinks")) || within(host.RealPath(filepath.Join(c.dir, relative)), c.realDir) {
		return nil
	}
	for ; relative != "."; relative = filepath.Dir(relative) {
		path := filepath.Join(c.dir, relative)
		if entry, _ := inspect(path, false); isLink(entry) {
			if isForeign(path, entry) {
				return fmt.Errorf("%s is another user's symlink out of the folder; follow_symlinks: True would follow it", path)
			}
		}
	}
	return nil
}

func isForeign(link string, entry fs.FileInfo) bool {
	if host.Windows {
		has, err := host.AccessOf(link, false)
		return err != nil || !has.Owner.Privileged() && has.Owner != host.OwnSID()
	}
	uid, _ := host.OwnerOf(entry)
	return uid != 0 && int(uid) != os.Geteuid()
}

func (c treeCopy) stateFor(item treeItem, path string) engine.Checker {
	switch {
	case item.target != "":
		return Symlink{Name: path, Target: item.target, Force: c.ForceSymlinks, MakeDirs: true, Mode: c.SymMode, Ownership: c.Ownership, Access: c.Access}
	case item.source == "":
		return Directory{Name: path, Ownership: c.Ownership, Access: c.Access, DirMode: c.DirMode, MakeDirs: true, AllowSymlink: true}
	}
	file := c.managed
	file.Name, file.Source, file.Templating, file.Ownership = path, item.source, c.Templating, c.Ownership
	file.Mode, file.Replace, file.Backup, file.MakeDirs = c.FileMode, c.Replace, c.Backup, true
	file.Access = c.Access
	return file
}
