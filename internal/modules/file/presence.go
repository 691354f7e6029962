package file

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// Absent makes sure that nothing is at a path. A folder goes with all that is in it; of a symlink, just the link goes.
type Absent struct {
	// Name is the absolute path.
	Name string `arg:"name,required"`
}

// Check implements engine.Checker.
func (s Absent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	name, err := absolute(ctx, job, s.Name)
	if err != nil {
		return engine.Plan{}, err
	}
	path := trimSlashes(name)
	if last := filepath.Base(path); last == "." || last == ".." {
		return engine.Plan{}, fmt.Errorf("refusing to remove '%s': name the folder itself", name)
	}
	entry, err := inspect(path, false)
	if err := cmp.Or(err, refuseRoot(path)); err != nil {
		return engine.Plan{}, err
	}
	if entry == nil {
		return engine.Satisfied("%s is already absent", name), nil
	}
	changes := value.NewDict("removed", name)
	return action(name, "removed", changes, changes, func(context.Context) error { return removeAll(path) }), nil
}

// Exists fails unless something is at a path. It changes nothing.
type Exists struct {
	// Name is the path.
	Name string `arg:"name,required"`
}

// Check implements engine.Checker.
func (s Exists) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	info, err := inspect(expandHome(ctx, job, s.Name), true)
	if err == nil && info == nil {
		err = fmt.Errorf("%s does not exist", s.Name)
	}
	return engine.Satisfied("%s exists", s.Name), err
}

// Missing fails if something is at a path. It changes nothing.
type Missing struct {
	// Name is the path.
	Name string `arg:"name,required"`
}

// Check implements engine.Checker.
func (s Missing) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	info, err := inspect(expandHome(ctx, job, s.Name), true)
	if info != nil {
		err = fmt.Errorf("%s exists", s.Name)
	}
	return engine.Satisfied("%s is missing", s.Name), err
}

// Times holds the arguments that give a file's times.
type Times struct {
	// Name is the path.
	Name string `arg:"name,required"`
	// Atime is the time of last access, in seconds since 1970. It defaults to now.
	Atime *float64 `arg:"atime"`
	// Mtime is the time of last change, in seconds since 1970. It defaults to now.
	Mtime *float64 `arg:"mtime"`
}

// Touch creates an empty file, or sets the times of what is there. As in Salt, it does so on every run.
type Touch struct {
	Times
	// MakeDirs makes the folders above the file.
	MakeDirs bool `arg:"makedirs"`
}

// Check implements engine.Checker.
func (s Touch) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	path, err := absolute(ctx, job, s.Name)
	if err != nil {
		return engine.Plan{}, err
	}
	info, err := inspect(path, true)
	if err != nil {
		return engine.Plan{}, err
	}
	verb, changes := "touched", value.NewDict("touched", path)
	if info == nil {
		verb, changes = "created", value.NewDict("new", path)
	}
	plan := action(path, verb, changes, changes, func(context.Context) error {
		if err := makeDirs(job, filepath.Dir(path), perms{}); err != nil {
			return err
		}
		return s.set(job, path)
	})
	return unlessBlocked(plan, needParent(path, s.MakeDirs)), nil
}

func (t Times) set(job *engine.Job, path string) error {
	if info, err := inspect(path, true); err != nil {
		return err
	} else if info == nil {
		if err := store(job, path, ""); err != nil {
			return err
		}
	}
	now := time.Now()
	at := func(seconds *float64) time.Time {
		if seconds == nil {
			return now
		}
		return time.UnixMicro(int64(math.Round(*seconds * 1e6)))
	}
	return os.Chtimes(path, at(t.Atime), at(t.Mtime))
}
