package file

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

// Copy copies a file or folder of the host to a path where nothing is yet.
type Copy struct {
	// Name is the absolute path of the copy.
	Name string `arg:"name,required"`
	// Source is the path on the host to copy from.
	Source string `arg:"source,required"`
	// Force replaces what is at name, on every run.
	Force bool `arg:"force"`
	// MakeDirs makes the folders above the copy.
	MakeDirs bool `arg:"makedirs"`
	// Preserve gives the copy the source's owner and mode, in place of user, group and mode.
	Preserve bool `arg:"preserve"`
	Ownership
	// Mode is the copy's permissions. It defaults to the source's.
	Mode *host.Mode `arg:"mode"`
	// DirMode is the permissions of the folders that makedirs makes.
	DirMode *host.Mode `arg:"dir_mode"`
	// Subdir puts the copy inside name, if that is a folder.
	Subdir bool `arg:"subdir"`
}

// Check implements engine.Checker.
func (s Copy) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	name, err := absolute(ctx, job, s.Name)
	if err != nil {
		return engine.Plan{}, err
	}
	source := expandHome(ctx, job, s.Source)
	original, err := inspect(source, true)
	if original == nil {
		return engine.Plan{}, cmp.Or(err, fmt.Errorf("the source %s does not exist on the host", source))
	}
	p := forCopyOf(original)
	if host.Windows && s.Preserve {
		owners, err := windowsOwners(source, true)
		if err != nil {
			return engine.Plan{}, err
		}
		s.Ownership, s.Preserve = Ownership{User: owners.Get("uid")}, false
	}
	if !s.Preserve {
		if p, err = s.orDefault(ctx, job).resolve(ctx, job, cmp.Or(s.Mode, p.mode)); err != nil {
			return engine.Plan{}, err
		}
	}
	if s.Subdir && isDir(name) {
		name = filepath.Join(name, filepath.Base(source))
	}
	path := trimSlashes(name)
	if plan, done, err := checkDestination(host.RealPath(source), path, s.Force); done {
		return plan, err
	}
	changes := value.NewDict(name, source)
	plan := action(name, "copied from "+source, nil, changes, func(context.Context) error {
		if err := makeDirs(job, filepath.Dir(path), p.withMode(cmp.Or(s.DirMode, searchable(p.mode)))); err != nil {
			return err
		}
		if !s.Preserve {
			changes.Update(p.changesFrom(atBirth(path).withMode(permsOf(original).mode)))
		}
		if !original.IsDir() && !isDir(path) {
			return copyAs(source, path, p)
		}
		return placeEntry(path, func(draft string) error { return copyTree(host.RealPath(source), draft, p) })
	})
	return clearingAside(unlessBlocked(plan, p.missing, needParent(path, s.MakeDirs)), path, s.Force), nil
}

// checkDestination reports whether a copy or a move must not happen, and if so why.
func checkDestination(source, path string, force bool) (plan engine.Plan, done bool, err error) {
	old, err := inspect(path, false)
	if err == nil && old != nil && !force {
		return engine.Satisfied("%s exists, and is left alone without force", path), true, nil
	}
	err = cmp.Or(err, refuseOverlap(source, path))
	return plan, err != nil, err
}

// Rename moves a file or folder of the host. It has nothing to do once the source is gone.
type Rename struct {
	// Name is the absolute path to move to.
	Name string `arg:"name,required"`
	// Source is the path to move.
	Source string `arg:"source,required"`
	// Force replaces what is at name.
	Force bool `arg:"force"`
	// MakeDirs makes the folders above name.
	MakeDirs bool `arg:"makedirs"`
}

var variable = lazy.Regexp(`\$(\w+|\{[^}]*\})`)

// expandVariables is Python's expandvars, which leaves a variable that is not set as it is written.
func expandVariables(job *engine.Job, path string) string {
	if host.Windows {
		path = job.Host.Env.ExpandPercents(path)
	}
	return variable().ReplaceAllStringFunc(path, func(written string) string {
		return cmp.Or(job.Host.Env.Get(strings.Trim(written, "${}")), written)
	})
}

// Check implements engine.Checker.
func (s Rename) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	name, err := absolute(ctx, job, expandVariables(job, s.Name))
	if err != nil {
		return engine.Plan{}, err
	}
	source := expandHome(ctx, job, expandVariables(job, s.Source))
	from, to := trimSlashes(source), trimSlashes(name)
	if entry, err := inspect(from, false); entry == nil {
		return clearingMove(engine.Satisfied("%s has already been moved", source), from, to, s.Force), err
	}
	if plan, done, err := checkDestination(from, to, s.Force); done {
		return plan, err
	}
	if err := refuseHalfMoved(from, to); err != nil {
		return engine.Plan{}, err
	}
	plan := action(source, "moved to "+name, nil, value.NewDict(name, source), func(context.Context) error {
		if err := makeDirs(job, filepath.Dir(to), perms{}); err != nil {
			return err
		}
		return move(from, to, false)
	})
	return clearingMove(unlessBlocked(plan, needParent(to, s.MakeDirs)), from, to, s.Force), nil
}
