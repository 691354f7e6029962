package file

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
)

// hiddenBeside returns a hidden name beside a path. It is fixed, so that the next run finds what a killed one left.
func hiddenBeside(path, kind string) string {
	digest := sha256.Sum256([]byte(filepath.Base(path)))
	return filepath.Join(filepath.Dir(path), fmt.Sprintf(".pinch-%x%s~", digest[:8], kind))
}

// draftOf names a copy that is being built or removed, and so is never the only one.
func draftOf(path string) string { return hiddenBeside(path, "") }

// asideOf names what was at a path while it is being replaced.
func asideOf(path string) string { return hiddenBeside(path, "-old") }

// placeEntry builds something under a hidden name beside a path, and then gives it that path.
func placeEntry(path string, build func(draft string) error) error {
	draft := draftOf(path)
	err := host.RemoveAll(draft)
	if err == nil {
		err = build(draft)
	}
	if err == nil {
		err = renameOver(draft, path)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("creating %s: %w", path, err), host.RemoveAll(draft))
	}
	return nil
}

// renameOver is os.Rename that also replaces a folder, or a file by a folder, which takes two steps.
// So does a link on Windows, where one may be a folder.
func renameOver(from, to string) error {
	source, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if old, err := os.Lstat(to); err != nil || !old.IsDir() && !source.IsDir() && (!host.Windows || !isLink(old) && !isLink(source)) {
		return os.Rename(from, to)
	}
	// The old one is only moved aside at first, so that a failure loses nothing.
	aside := asideOf(to)
	if err := host.RemoveAll(aside); err != nil {
		return err
	}
	if err := os.Rename(to, aside); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return errors.Join(err, os.Rename(aside, to))
	}
	return host.RemoveAll(aside)
}

// removeAside removes what a killed renameOver left, but only once something has taken its place.
func removeAside(path string) {
	if _, err := os.Lstat(path); err == nil {
		_ = host.RemoveAll(asideOf(path)) // the next run tries again
	}
}

// clearingAside has a plan clear what a killed run moved aside from a path, if its state may replace what is there.
func clearingAside(plan engine.Plan, path string, mayReplace bool) engine.Plan {
	if !mayReplace {
		return plan
	}
	plan = alsoTidying(plan, func() { removeAside(path) })
	if apply := plan.Apply; apply != nil {
		plan.Apply = func(ctx context.Context) (engine.Outcome, error) {
			defer removeAside(path) // which had to stay while the path was empty
			return apply(ctx)
		}
	}
	return plan
}

// clearingMove is clearingAside for a state that moves something, whose original may be partly removed too.
func clearingMove(plan engine.Plan, from, to string, mayReplace bool) engine.Plan {
	return alsoTidying(clearingAside(plan, to, mayReplace), func() { tidyMove(from, to) })
}

// clearingBackup is clearingMove for a state with a backupname.
func clearingBackup(plan engine.Plan, path string, name word, force bool) engine.Plan {
	if to, err := backupPath(path, name); name != "" && err == nil {
		return clearingMove(plan, path, to, force)
	}
	return plan
}

func alsoTidying(plan engine.Plan, tidy func()) engine.Plan {
	earlier := plan.Tidy
	plan.Tidy = func() {
		if earlier != nil {
			earlier()
		}
		tidy()
	}
	return plan
}
