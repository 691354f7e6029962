package mount

import (
	"context"
	"os"
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/todo"
)

// Unmounted makes sure that nothing is mounted on a mount point.
type Unmounted struct {
	point
	// Act only on a mount, and an entry, of this device.
	Device string `arg:"device"`
	table
	// Also remove its entry from fstab.
	Persist bool `arg:"persist"`
	actor
}

// Check implements engine.Checker.
func (u Unmounted) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	now, mounted, err := mountAt(u.Name)
	if mounted && u.Device != "" && !sameFile(u.Device, u.Name) {
		var paths []string
		paths, err = devices(ctx, job, u.Device)
		mounted = slices.ContainsFunc(paths, now.isOf)
	}
	var list todo.List
	if mounted {
		list.Change(u.Name, "unmounted", "umount", true, func(ctx context.Context) error { return u.run(ctx, job, nil, "umount", "--", u.Name) })
	}
	if u.Persist && err == nil {
		err = u.planRemoval(&list, job, u.Name, u.Device, "purged")
	}
	return list.Plan("%s is already unmounted", u.Name), err
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

type fstabLine struct {
	// The device.
	Device string `arg:"name,required"`
	// The mount point.
	Point string `arg:"fs_file,required"`
	// How the entry names the device: device, label, uuid, partlabel or partuuid.
	MountBy string `arg:"mount_by"`
	table
}

// FstabPresent makes sure that fstab has an entry.
type FstabPresent struct {
	fstabLine
	// The type of file system.
	Type string `arg:"fs_vfstype,required"`
	// The options.
	Opts []string `arg:"fs_mntops" default:"defaults"`
	// The dump field.
	Dump int `arg:"fs_freq"`
	// The order in which fsck checks it, or 0 for never.
	Pass int `arg:"fs_passno"`
	// Mount it when the entry is new.
	Mount bool `arg:"mount" default:"true"`
	matching
	// Leave a matching entry as it is.
	NotChange bool `arg:"not_change"`
}

// Check implements engine.Checker.
func (f FstabPresent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	device, err := convert(ctx, job, f.Device, f.MountBy)
	if err != nil {
		return engine.Plan{}, err
	}
	saved, err := f.saving(newEntry(device, f.Point, f.Type, f.Opts, f.Dump, f.Pass), f.matching)
	if err != nil {
		return engine.Plan{}, err
	}
	var list todo.List
	isNew := saved.verdict() == "new"
	if isNew || !f.NotChange {
		saved.plan(&list, job, "change")
	}
	if isNew && f.Mount && f.Type != "swap" {
		list.Add(f.Point, "mounted", func(ctx context.Context, _ *value.Dict) error {
			if _, mounted, err := mountAt(f.Point); mounted || err != nil {
				return err
			}
			return mountArgs{point: point{f.Point}, Device: device, Type: f.Type, Opts: f.Opts}.mount(ctx, job)
		})
	}
	return list.Plan("%s already has the entry", f.Config), nil
}

// FstabAbsent makes sure that fstab has no entry for a device on a mount point. It unmounts nothing.
type FstabAbsent struct{ fstabLine }

// Check implements engine.Checker.
func (f FstabAbsent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	device, err := convert(ctx, job, f.Device, f.MountBy)
	var list todo.List
	if err == nil {
		err = f.planRemoval(&list, job, f.Point, device, "removed")
	}
	return list.Plan("%s has no such entry", f.Config), err
}
