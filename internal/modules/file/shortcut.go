package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

// Shortcut makes sure that a shortcut exists and leads to its target. What is not given is not compared.
type Shortcut struct {
	// Name is the shortcut's absolute path, which ends in .lnk or .url.
	Name string `arg:"name,required"`
	// Target is the path that it opens, or for a .url the address.
	Target string `arg:"target,required"`
	// Arguments is the target's arguments, as one line.
	Arguments *string `arg:"arguments"`
	// WorkingDir is the folder to start the target in.
	WorkingDir word `arg:"working_dir"`
	// Description is the text that shows when the pointer rests on it.
	Description *string `arg:"description"`
	// IconLocation is the file that holds its icon, and after a comma the icon's number.
	IconLocation word `arg:"icon_location"`
	// Force removes a folder or symlink that is in the way, or an earlier backup.
	Force bool `arg:"force"`
	// BackupName is where to move a folder or symlink that is in the way.
	BackupName word `arg:"backupname"`
	// MakeDirs makes the folders above the shortcut.
	MakeDirs bool `arg:"makedirs"`
	Ownership
}

// shellLink is what a shortcut holds.
type shellLink struct {
	target, arguments, workingDir, description string
	icon                                       string // with its number
}

// Check implements engine.Checker.
func (s Shortcut) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	path, pathErr := absolute(ctx, job, s.Name)
	p, ownerErr := s.resolve(ctx, job, nil)
	entry, entryErr := inspect(path, false)
	if err := cmp.Or(pathErr, ownerErr, entryErr, s.normalize(ctx, job)); err != nil {
		return engine.Plan{}, err
	}
	preview, changes := value.NewDict("new", path), value.NewDict("new", path)
	var has shellLink
	makeWay := func() error { return nil }
	switch {
	case entry == nil:
	case entry.Mode().IsRegular():
		has, preview = s.read(path), value.NewDict("change", path)
		if s.over(has) == has {
			plan, err := ownLink(ctx, job, path, entry, p)
			return clearingBackup(unlessBlocked(plan, p.missing), path, s.BackupName, s.Force), err
		}
	case s.BackupName != "":
		aside, err := newBackupMove(path, s.BackupName, s.Force)
		if makeWay = aside.run; err != nil {
			return engine.Plan{}, err
		}
	case s.Force:
		makeWay = func() error { return removeAll(path) }
		changes.Set("forced", "What was in the way was removed")
	default:
		return engine.Plan{}, fmt.Errorf("%s exists and is not a file; force or backupname would make way", path)
	}
	plan := action(path, "pointed at "+s.Target, preview, changes, func(context.Context) error {
		content, err := s.encode(s.over(has))
		if err != nil {
			return err
		}
		if err := cmp.Or(makeDirs(job, filepath.Dir(path), p), makeWay()); err != nil {
			return err
		}
		return host.WriteBytes(path, content, p.writeOptions(job))
	})
	return clearingBackup(unlessBlocked(plan, p.missing, needParent(path, s.MakeDirs)), path, s.BackupName, s.Force), nil
}

func (s Shortcut) isURL() bool { return strings.EqualFold(filepath.Ext(s.Name), ".url") }

func (s *Shortcut) normalize(ctx context.Context, job *engine.Job) (err error) {
	switch {
	case s.isURL() && (s.Arguments != nil || s.Description != nil || s.WorkingDir+s.IconLocation != "" || strings.ContainsAny(s.Target, "\r\n")):
		return errors.New("a .url holds nothing but a target of one line")
	case s.isURL():
		return nil
	case !strings.EqualFold(filepath.Ext(s.Name), ".lnk"):
		return errors.New("a shortcut's name must end in .lnk or .url")
	}
	if s.IconLocation != "" && strings.LastIndex(string(s.IconLocation), ",") <= strings.LastIndex(string(s.IconLocation), ".") {
		s.IconLocation += ",0"
	}
	s.Target, err = absolute(ctx, job, s.Target)
	return err
}

// over returns a link with what the state gives. A path that differs only in its spelling stays as it is.
func (s Shortcut) over(link shellLink) shellLink {
	for has, want := range map[*string]word{&link.target: word(s.Target), &link.workingDir: s.WorkingDir, &link.icon: s.IconLocation} {
		if s.isURL() && want != "" {
			*has = string(want)
		} else if want != "" && !sameName(*has, string(want)) {
			*has = filepath.Clean(string(want))
		}
	}
	link.arguments, link.description = *cmp.Or(s.Arguments, &link.arguments), *cmp.Or(s.Description, &link.description)
	return link
}

// read returns an empty link for a file that is no shortcut, which is then replaced.
func (s Shortcut) read(path string) (link shellLink) {
	if !s.isURL() {
		link, _ = loadLink(path)
		return link
	}
	text, _ := readText(path)
	for _, line := range splitLines(text) {
		if address, ok := strings.CutPrefix(line, "URL="); ok {
			return shellLink{target: address}
		}
	}
	return link
}

func (s Shortcut) encode(link shellLink) ([]byte, error) {
	if s.isURL() {
		return []byte("[InternetShortcut]\r\nURL=" + link.target + "\r\n"), nil
	}
	draft, err := os.CreateTemp("", host.Scratch(".lnk"))
	if err != nil {
		return nil, err
	}
	defer os.Remove(draft.Name())
	if err := cmp.Or(draft.Close(), saveLink(draft.Name(), link)); err != nil {
		return nil, fmt.Errorf("making the shortcut: %w", err)
	}
	return os.ReadFile(draft.Name())
}
