package mount

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/todo"
)

// swaps returns the swap areas that are in use.
func swaps(context.Context, *engine.Job, struct{}) (*value.Dict, error) {
	content, err := os.ReadFile("/proc/swaps")
	all := value.NewDict()
	for line := range strings.Lines(string(content)) {
		if f := strings.Fields(line); len(f) == 5 && f[0] != "Filename" {
			all.Set(unescape(f[0]), value.NewDict("type", f[1], "size", f[2], "used", f[3], "priority", f[4]))
		}
	}
	return all, err
}

type area struct {
	// The swap file or device.
	Name string `arg:"name,required"`
}

// stats describes the area, or is nil if it is not in use.
func (a area) stats(ctx context.Context, job *engine.Job) (*value.Dict, error) {
	paths, err := devices(ctx, job, a.Name)
	if err != nil {
		return nil, err
	}
	all, err := swaps(ctx, job, struct{}{})
	return all.Dict(host.RealPath(paths[0])), err
}

type swaponArgs struct {
	area
	// Areas with a higher priority are used first.
	Priority string `arg:"priority"`
}

// swapon starts to use a swap area, and describes it.
func swapon(ctx context.Context, job *engine.Job, args swaponArgs) (*value.Dict, error) {
	stats, err := args.stats(ctx, job)
	if stats != nil || err != nil {
		return value.NewDict("stats", stats, "new", false), err
	}
	argv := []string{"swapon"}
	if args.Priority != "" {
		argv = append(argv, "-p", args.Priority)
	}
	if _, err := job.Host.Output(ctx, append(argv, "--", args.Name)...); err != nil {
		return nil, err
	}
	stats, err = args.stats(ctx, job)
	return value.NewDict("stats", stats.Clone(), "new", true), err
}

// swapoff stops using a swap area. It returns None if that was not in use.
func swapoff(ctx context.Context, job *engine.Job, a area) (any, error) {
	if stats, err := a.stats(ctx, job); stats == nil {
		return nil, err
	}
	_, err := job.Host.Output(ctx, "swapoff", "--", a.Name)
	return true, err
}

// Swap makes sure that a swap area is in use.
type Swap struct {
	area
	// Keep an entry for it in fstab. One that is there keeps its options.
	Persist bool `arg:"persist" default:"true"`
	table
}

// Check implements engine.Checker.
func (s Swap) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	stats, err := s.stats(ctx, job)
	if err != nil {
		return engine.Blocked(nil, err), nil
	}
	var list todo.List
	if stats == nil {
		list.Add(s.Name, "put to use as swap", func(ctx context.Context, changes *value.Dict) error {
			started, err := swapon(ctx, job, swaponArgs{area: s.area})
			changes.Update(started.Dict("stats"))
			return err
		})
	}
	saved, err := s.saving(newEntry(s.Name, "none", "swap", nil, 0, 0), matching{})
	if s.Persist && !slices.ContainsFunc(saved.old, func(e entry) bool { return e.fstype == "swap" }) {
		saved.plan(&list, job, "update")
	}
	return list.Plan("%s is already in use as swap", s.Name), err
}
