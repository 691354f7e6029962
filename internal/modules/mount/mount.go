// Package mount is Salt's mount module: Linux's mounts and swap areas, and fstab.
package mount

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/todo"
)

// Module returns the mount states and functions.
func Module() engine.Module {
	return engine.Module{
		Name: "mount",
		States: []engine.StateFunction{
			engine.State[Mounted]("mounted"),
			engine.State[Unmounted]("unmounted"),
			engine.State[Swap]("swap"),
			engine.State[FstabPresent]("fstab_present").Ignores("fs_mount"),
			engine.State[FstabAbsent]("fstab_absent"),
		},
		Functions: []engine.Function{
			engine.Func("active", listActive),
			engine.Func("is_mounted", isMounted),
			engine.Func("mount", mount).Refuses("util"),
			engine.Func("remount", remount),
			engine.Func("umount", umount).Refuses("util"),
			engine.Func("fstab", fstab),
			engine.Func("set_fstab", setFstab),
			engine.Func("rm_fstab", rmFstab),
			engine.Func("swaps", swaps),
			engine.Func("swapon", swapon),
			engine.Func("swapoff", swapoff),
		},
	}
}

type point struct {
	// The mount point.
	Name string `arg:"name,required"`
}

// isMounted reports whether something is mounted on a mount point.
func isMounted(_ context.Context, _ *engine.Job, p point) (bool, error) {
	_, mounted, err := mountAt(p.Name)
	return mounted, err
}

type actor struct {
	// The user to mount or unmount as.
	User string `arg:"user"`
}

func (a actor) run(ctx context.Context, job *engine.Job, env map[string]string, argv ...string) error {
	_, err := job.Host.Check(ctx, host.Command{Argv: argv, User: a.User, Env: env})
	return err
}

type mountArgs struct {
	point
	// What to mount: a path, UUID=..., LABEL=..., a share, or a name such as tmpfs.
	Device string `arg:"device"`
	// Create the mount point if it is missing.
	MakePoint bool `arg:"mkmnt"`
	// The type of file system.
	Type string `arg:"fstype"`
	// The options, as a list or with commas between them.
	Opts []string `arg:"opts" default:"defaults"`
	actor
}

type numbers struct {
	// The dump field of the entry in fstab.
	Dump int `arg:"dump"`
	// The order in which fsck checks it, or 0 for never.
	Pass int `arg:"pass_num"`
}

func (m mountArgs) entry(n numbers) entry {
	return newEntry(m.Device, m.Name, m.Type, m.Opts, n.Dump, n.Pass)
}

func (m mountArgs) binds() bool {
	opts := m.entry(numbers{}).opts
	return slices.Contains(opts, "bind") || slices.Contains(opts, "rbind")
}

func (m mountArgs) makePoint(ctx context.Context, job *engine.Job) error {
	if _, err := os.Stat(m.Name); err == nil {
		return nil
	} else if !m.MakePoint {
		return fmt.Errorf("the mount point %s does not exist; to create it, set mkmnt: True", m.Name)
	}
	_, err := job.Call(ctx, "file.mkdir", value.NewArgs(m.Name, m.User))
	return err
}

func (m mountArgs) mount(ctx context.Context, job *engine.Job, extra ...string) error {
	if err := m.makePoint(ctx, job); err != nil {
		return err
	}
	if m.Device == "" {
		return m.run(ctx, job, nil, "mount", "--", m.Name)
	}
	e, env := m.entry(numbers{}), map[string]string{}
	for _, option := range e.opts {
		// mount.cifs also takes its password from the environment, which no process list shows.
		if password, ok := strings.CutPrefix(option, "password="); ok && m.Type == "cifs" {
			env["PASSWD"] = password
		} else {
			extra = append(extra, option)
		}
	}
	argv := []string{"mount", "-o", strings.Join(extra, ",")}
	if m.Type != "" {
		argv = append(argv, "-t", m.Type)
	}
	return m.run(ctx, job, env, append(argv, "--", e.device, e.name)...)
}

// mount mounts a file system. Without a device, it goes by fstab.
func mount(ctx context.Context, job *engine.Job, m mountArgs) (bool, error) {
	return true, m.mount(ctx, job)
}

// remount applies options to a file system, and mounts it if it is not mounted.
func remount(ctx context.Context, job *engine.Job, m mountArgs) (bool, error) {
	if _, mounted, err := mountAt(m.Name); err != nil {
		return false, err
	} else if mounted {
		return true, m.mount(ctx, job, "remount")
	}
	return mount(ctx, job, m)
}

type umountArgs struct {
	point
	// The device to unmount, in place of the mount point.
	Device string `arg:"device"`
	actor
	// Detach it even though it is in use.
	Lazy bool `arg:"lazy"`
}

// umount unmounts a file system.
func umount(ctx context.Context, job *engine.Job, args umountArgs) (bool, error) {
	argv := []string{"umount"}
	if args.Lazy {
		argv = append(argv, "-l")
	}
	return true, args.run(ctx, job, nil, append(argv, "--", cmp.Or(args.Device, args.Name))...)
}

type source struct {
	point
	// The device.
	Device string `arg:"device,required"`
}

type setFstabArgs struct {
	source
	// The type of file system.
	Type string `arg:"fstype,required"`
	// The options.
	Opts []string `arg:"opts" default:"defaults"`
	numbers
	table
	// Change nothing.
	Test bool `arg:"test"`
	matching
	// Leave a matching entry as it is.
	NotChange bool `arg:"not_change"`
}

// setFstab adds or updates an entry of fstab, and returns new, change or present.
func setFstab(_ context.Context, job *engine.Job, a setFstabArgs) (string, error) {
	saved, err := a.saving(newEntry(a.Device, a.Name, a.Type, a.Opts, a.Dump, a.Pass), a.matching)
	verdict := saved.verdict()
	if verdict == "change" && a.NotChange {
		verdict = "present"
	}
	if err != nil || verdict == "present" || a.Test {
		return verdict, err
	}
	return verdict, saved.write(job)
}

type rmFstabArgs struct {
	source
	table
}

// rmFstab removes an entry from fstab.
func rmFstab(ctx context.Context, job *engine.Job, a rmFstabArgs) (bool, error) {
	var list todo.List
	err := a.planRemoval(&list, job, a.Name, a.Device, "removed")
	if apply := list.Plan("").Apply; apply != nil {
		_, err = apply(ctx)
	}
	return true, err
}
