// Package blockdev is Salt's blockdev states: a block device's filesystem and settings.
package blockdev

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Module returns the blockdev states.
func Module() engine.Module {
	return engine.Module{Name: "blockdev", States: []engine.StateFunction{engine.State[Formatted]("formatted"), engine.State[Tuned]("tuned")}}
}

// Device names a block device.
type Device struct {
	// The device's path.
	Name string `arg:"name,required"`
}

func (d Device) find() error {
	if !filepath.IsAbs(d.Name) {
		return fmt.Errorf("%q is not an absolute path", d.Name)
	}
	// blkid says of a device that it cannot read just what it says of an empty one.
	file, err := os.Open(d.Name)
	if err != nil {
		return err
	}
	return file.Close()
}

// probe returns what the device holds, from the device itself rather than from a cache.
func (d Device) probe(ctx context.Context, job *engine.Job) (filesystem, partitionTable string, err error) {
	out, err := job.Host.Output(ctx, "blkid", "-p", "-o", "export", d.Name)
	if tool.ExitCode(err) == 2 {
		return "", "", nil
	}
	for _, line := range tool.Lines(out) {
		switch key, text, _ := strings.Cut(line, "="); key {
		case "TYPE":
			filesystem = text
		case "PTTYPE":
			partitionTable = text + " partition table"
		}
	}
	return filesystem, partitionTable, err
}

// Formatted makes sure that a device holds a filesystem of a type.
type Formatted struct {
	Device
	// The filesystem's type.
	Type string `arg:"fs_type" default:"ext4"`
	// Format a device that holds another filesystem or a partition table, and so destroy its data.
	Force bool `arg:"force"`
	// For ext2 to ext4, the bytes for each inode. For xfs, the size of an inode.
	InodeSize string `arg:"inode_size"`
	// For ext2 to ext4: 1 to leave the inode tables for the kernel to clear, or 0.
	LazyItableInit string `arg:"lazy_itable_init"`
	// For FAT: 12, 16 or 32.
	FAT string `arg:"fat"`
}

func (f Formatted) command() []string {
	words := tool.Words{"mkfs." + f.Type}
	add := func(flag, prefix, text string) {
		if text != "" {
			words = append(words, flag, prefix+text)
		}
	}
	switch {
	case strings.HasPrefix(f.Type, "ext"):
		add("-i", "", f.InodeSize)
		add("-E", "lazy_itable_init=", f.LazyItableInit)
		words.Flag("-F", f.Force)
	case f.Type == "xfs":
		add("-i", "size=", f.InodeSize)
		words.Flag("-f", f.Force)
	case f.Type == "btrfs":
		words.Flag("-f", f.Force)
	case strings.HasSuffix(f.Type, "fat"):
		add("-F", "", f.FAT)
	}
	return append(words, f.Name)
}

// Check implements engine.Checker.
func (f Formatted) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	if err := f.find(); err != nil {
		return engine.Blocked(nil, err), nil
	}
	old, table, err := f.probe(ctx, job)
	switch {
	case err != nil:
		return tool.Unread(err)
	case old == f.Type || old == "vfat" && (f.Type == "fat" || f.Type == "msdos"):
		return engine.Satisfied("%s already holds %s", f.Name, f.Type), nil
	case old+table != "" && !f.Force:
		return engine.Plan{}, fmt.Errorf("%s holds %s; set force: True to destroy that", f.Name, cmp.Or(old, table))
	}
	return tool.Change(f.Name, "formatted as "+f.Type, value.NewDict("old", old, "new", f.Type), func(ctx context.Context) error {
		_, err := job.Host.Output(ctx, f.command()...)
		return err
	}), nil
}

// Tuned makes sure that a device has the given settings, which last until it is detached.
type Tuned struct {
	Device
	// How many sectors to read ahead.
	ReadAhead *int `arg:"read-ahead"`
	// How many sectors the filesystem reads ahead.
	FilesystemReadAhead *int `arg:"filesystem-read-ahead"`
	// Refuse writes.
	ReadOnly *bool `arg:"read-only"`
	// Allow writes.
	ReadWrite *bool `arg:"read-write"`
}

// setting is one of blockdev's, with what its getter should print.
type setting struct {
	arg, getter, want string
	setter            []string
}

func (t Tuned) settings() (settings []setting) {
	number := func(arg, name string, want *int) {
		if want != nil {
			settings = append(settings, setting{arg, "--get" + name, strconv.Itoa(*want), []string{"--set" + name, strconv.Itoa(*want)}})
		}
	}
	access := func(arg string, given *bool, meansReadOnly bool) {
		if given != nil && *given == meansReadOnly {
			settings = append(settings, setting{arg, "--getro", "1", []string{"--setro"}})
		} else if given != nil {
			settings = append(settings, setting{arg, "--getro", "0", []string{"--setrw"}})
		}
	}
	number("read-ahead", "ra", t.ReadAhead)
	number("filesystem-read-ahead", "fra", t.FilesystemReadAhead)
	access("read-only", t.ReadOnly, true)
	access("read-write", t.ReadWrite, false)
	return settings
}

// Check implements engine.Checker.
func (t Tuned) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	if err := t.find(); err != nil {
		return engine.Blocked(nil, err), nil
	}
	changes, words := value.NewDict(), []string{"blockdev"}
	for _, s := range t.settings() {
		out, err := job.Host.Output(ctx, "blockdev", s.getter, t.Name)
		if err != nil {
			return tool.Unread(err)
		}
		if old := strings.TrimSpace(out); old != s.want {
			words = append(words, s.setter...)
			changes.Set(s.arg, fmt.Sprintf("Changed from %s to %s", s.show(old), s.show(s.want)))
		}
	}
	if changes.Len() == 0 {
		return engine.Satisfied("%s already has the settings", t.Name), nil
	}
	return tool.Change(t.Name, "tuned", changes, func(ctx context.Context) error {
		_, err := job.Host.Output(ctx, append(words, t.Name)...)
		return err
	}), nil
}

// show writes what the getter printed as the argument would be written.
func (s setting) show(text string) string {
	if s.getter != "--getro" {
		return text
	}
	return value.Str((text == "1") == (s.arg == "read-only"))
}
