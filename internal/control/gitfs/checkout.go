package gitfs

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/pinch/pinch/internal/host"
)

// keepUnused is how long a checkout outlives its last use: far longer than any run that may be reading it.
const keepUnused = 7 * 24 * time.Hour

// checkOut returns a folder with a commit's files. It is made aside and renamed
// into place, and then never changes, so runs can share it without a lock.
func (r *repository) checkOut(ctx context.Context, commit string, place placement) (string, error) {
	dir := filepath.Join(r.path("trees"), nameFor(commit, place.Root, place.Mountpoint))
	if now := time.Now(); os.Chtimes(dir, now, now) == nil {
		return dir, nil
	}
	if err := os.MkdirAll(r.path("trees"), 0o700); err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(r.path("trees"), "new-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	whole, placed := filepath.Join(scratch, "whole"), filepath.Join(scratch, "placed")
	if err := r.extract(ctx, commit, whole); err != nil {
		return "", err
	}
	if err := mount(whole, placed, place); err != nil {
		return "", err
	}
	if err := os.Rename(placed, dir); err != nil {
		if _, missing := os.Stat(dir); missing != nil { // another run may have been first
			return "", err
		}
	}
	return dir, nil
}

func (r *repository) extract(ctx context.Context, commit, dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	_, err := r.git(ctx, host.Command{
		Argv:  []string{"--work-tree", dir, "-c", "core.hooksPath=" + os.DevNull, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit},
		Env:   map[string]string{"GIT_INDEX_FILE": dir + ".index"},
		Dir:   dir,
		Umask: new(fs.FileMode(0o022)),
	})
	return err
}

// mount moves the root within a whole checkout to the mountpoint within placed. A commit without that root gives an empty folder.
func mount(whole, placed string, place placement) error {
	whole, err := filepath.EvalSymlinks(whole)
	if err != nil {
		return err
	}
	root, err := filepath.EvalSymlinks(filepath.Join(whole, place.Root))
	if info, _ := os.Stat(root); err != nil || !within(whole, root) || !info.IsDir() {
		return os.Mkdir(placed, 0o755)
	}
	if err := confineLinks(whole, root); err != nil {
		return err
	}
	target := filepath.Join(placed, place.Mountpoint)
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	return os.Rename(root, target)
}

// confineLinks keeps a repository from serving the controller's own files. A symlink stays if it leads
// within the root, becomes a file if it leads to one elsewhere in the repository, and is otherwise dropped.
func confineLinks(whole, root string) error {
	leadsTo := map[string]string{}
	err := filepath.WalkDir(root, func(link string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() != fs.ModeSymlink {
			return err
		}
		text, err := os.Readlink(link)
		target, _ := filepath.EvalSymlinks(link) // "" for one that dangles
		if filepath.IsAbs(text) || !within(root, filepath.Join(filepath.Dir(link), text)) || !within(root, target) {
			leadsTo[link] = target
		}
		return err
	})
	for link, target := range leadsTo {
		err = errors.Join(err, os.Remove(link))
		if info, _ := os.Stat(target); within(whole, target) && info.Mode().IsRegular() {
			err = errors.Join(err, os.Link(target, link))
		}
	}
	return err
}

func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// prune removes the checkouts that no run has used for a long time. What it cannot remove waits for the next.
func (r *repository) prune() {
	entries, _ := os.ReadDir(r.path("trees"))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepUnused {
			// Renamed first, so that no run finds half of one.
			doomed := filepath.Join(r.path("trees"), nameFor("old", entry.Name()))
			if os.Rename(filepath.Join(r.path("trees"), entry.Name()), doomed) == nil {
				_ = os.RemoveAll(doomed)
			}
		}
	}
}
