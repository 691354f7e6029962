package mount

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/todo"
)

// Mounted makes sure that a file system is mounted with some options, and is in fstab.
// Another device on the mount point is unmounted first. A watched change remounts it.
type Mounted struct {
	mountArgs
	numbers
	table
	// Keep an entry for it in fstab.
	Persist bool `arg:"persist" default:"true"`
	// When False, only keep the entry.
	Mount bool `arg:"mount" default:"true"`
	matching
	// Regular expressions for other names under which the device may be mounted.
	DeviceNameRegex []string `arg:"device_name_regex"`
	visibility
	// Accept, in a bind mount's entry, the options of the file system that it is from. Salt writes those there.
	CopiesOptions bool `arg:"bind_mount_copy_active_opts" default:"true"`
}

// Check implements engine.Checker.
func (m Mounted) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	saved, err := m.saving(m.entry(m.numbers), m.matching)
	if err != nil {
		return engine.Plan{}, err
	}
	if m.binds() && m.CopiesOptions {
		saved.old = withoutInherited(saved.old, saved.wanted)
	}
	var list todo.List
	if _, absent := os.Stat(m.Name); m.Mount {
		err = m.planMount(ctx, job, &list, saved)
	} else if absent != nil && m.MakePoint {
		list.Add(m.Name, "created", func(ctx context.Context, _ *value.Dict) error { return m.makePoint(ctx, job) })
	}
	if m.Persist {
		saved.plan(&list, job, "update")
	}
	return list.Plan("%s is already as it should be", m.Name), err
}

// withoutInherited drops, from a bind mount's entries, the unasked options that its source has anyway.
func withoutInherited(entries []entry, wanted entry) []entry {
	all, _ := mounts()
	source := host.RealPath(wanted.device)
	for all[source].name == "" && filepath.Dir(source) != source {
		source = filepath.Dir(source)
	}
	for i := range entries {
		entries[i].opts = slices.DeleteFunc(entries[i].opts, func(option string) bool {
			return !slices.Contains(wanted.opts, option) && slices.Contains(all[source].all(), option)
		})
	}
	return entries
}

func (m Mounted) planMount(ctx context.Context, job *engine.Job, list *todo.List, saved saving) error {
	now, mounted, err := mountAt(m.Name)
	if err != nil {
		return err
	}
	if mounted {
		same, err := m.isDevice(ctx, job, now)
		if err != nil {
			return err
		}
		if same {
			if !m.Persist {
				saved.old = nil
			}
			m.planRemount(job, list, m.differing(ctx, job, now, saved.wanted, saved.old))
			return nil
		}
		list.Change(now.device, "unmounted from "+m.Name, "umount", fmt.Sprintf("%s was mounted in place of %s", now.device, m.Device),
			func(ctx context.Context) error { return m.run(ctx, job, nil, "umount", "--", m.Name) })
	}
	list.Change(m.Device, "mounted on "+m.Name, "mount", true, func(ctx context.Context) error { return m.mount(ctx, job) })
	return nil
}

// isDevice fails for a device that cannot be found, so that nothing is unmounted to make room for it.
func (m Mounted) isDevice(ctx context.Context, job *engine.Job, now active) (bool, error) {
	for _, pattern := range m.DeviceNameRegex {
		re, err := pyre.Compile(pattern, 0)
		if err != nil {
			return false, fmt.Errorf("device_name_regex: %w", err)
		}
		if found, err := re.Match(now.device); found != nil || err != nil {
			return true, err
		}
	}
	if m.binds() {
		_, err := os.Stat(m.Device)
		return sameFile(m.Device, m.Name), err
	}
	paths, err := devices(ctx, job, unescape(m.Device))
	if err != nil || slices.ContainsFunc(paths, now.isOf) {
		return true, err
	}
	if strings.HasPrefix(m.Device, "/dev/") {
		_, err = os.Stat(m.Device)
	}
	return false, err
}

func (m Mounted) planRemount(job *engine.Job, list *todo.List, options []string) {
	if len(options) == 0 {
		return
	}
	why := "for the options " + strings.Join(options, ",")
	list.Change(m.Name, "remounted "+why, "umount", "Remounted "+why, func(ctx context.Context) error {
		if m.Type != "nfs" && m.Type != "cvfs" && !strings.HasPrefix(m.Type, "fuse") {
			return m.mount(ctx, job, "remount")
		}
		// These cannot change their options while mounted.
		if m.run(ctx, job, nil, "umount", "--", m.Name) != nil {
			if err := m.run(ctx, job, nil, "umount", "-l", "--", m.Name); err != nil {
				return err
			}
		}
		return m.mount(ctx, job)
	})
}

// Watch implements engine.Watcher.
func (m Mounted) Watch(_ context.Context, job *engine.Job) (engine.Plan, error) {
	var list todo.List
	if m.Mount {
		list.Add(m.Name, "remounted", func(ctx context.Context, _ *value.Dict) error {
			_, err := remount(ctx, job, m.mountArgs)
			return err
		})
	}
	return list.Plan("%s is not to be mounted", m.Name), nil
}
