package mount

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

// unseen lists the options that the kernel does not show for a mount.
const unseen = `_netdev actimeo auto backup-volfile-servers bg bind comment credentials defaults delay_connect
	direct-io-mode group intr loop noauto nobootwait nofail nointr nonempty nouser owner password port rbind reconnect
	retry secretfile soft sw transform_symlinks user users`

// visibility says how wanted options compare with those that the kernel shows.
type visibility struct {
	// Options that the kernel does not show, and whose absence is thus no reason to remount.
	Invisible []string `arg:"extra_mount_invisible_options"`
	// The same, for the names of options that have a value.
	InvisibleKeys []string `arg:"extra_mount_invisible_keys"`
	// For each type of file system, more such names.
	IgnoredKeys *value.Dict `arg:"extra_mount_ignore_fs_keys"`
	// Maps an option to the way the kernel shows it, as tcp is shown as proto=tcp.
	Translations *value.Dict `arg:"extra_mount_translate_options"`
	// The same as extra_mount_invisible_options.
	Hidden []string `arg:"hidden_opts,csv"`
}

func (v visibility) hides(option, fstype string) bool {
	key, _, _ := strings.Cut(option, "=")
	ignored, _ := bind.As[[]string](v.IgnoredKeys.Get(fstype))
	names := slices.Concat(strings.Fields(unseen), v.Invisible, v.InvisibleKeys, v.Hidden, ignored)
	return slices.Contains(names, option) || slices.Contains(names, key) ||
		strings.HasPrefix(strings.ToLower(key), "x-") || key == "size" && fstype == "ramfs"
}

var size = lazy.Regexp(`^(\d+)([kmgt]?)$`)

// shown returns an option as the kernel would show it, or "" if that cannot be known.
func (v visibility) shown(ctx context.Context, job *engine.Job, option string) string {
	option = cmp.Or(v.Translations.Text(option), option)
	switch key, text, _ := strings.Cut(option, "="); key {
	case "tcp", "udp":
		return "proto=" + key
	case "size":
		parts := size().FindStringSubmatch(strings.ToLower(text))
		if parts == nil {
			return "" // a share of memory
		}
		amount, _ := strconv.ParseInt(parts[1], 10, 64)
		if parts[2] != "" {
			amount <<= 10 * (strings.Index("kmgt", parts[2]) + 1)
		}
		page := int64(os.Getpagesize())
		return fmt.Sprintf("size=%dk", (amount+page-1)/page*page>>10)
	case "mode":
		return "mode=" + strings.TrimLeft(text, "0")
	case "uid":
		if user, err := job.Host.User(ctx, text); err == nil {
			return fmt.Sprint("uid=", user.UID)
		}
	case "gid":
		if group, err := job.Host.Group(ctx, text); err == nil {
			return fmt.Sprint("gid=", group.GID)
		}
	}
	return option
}

// has reports whether a mount has an option. The kernel leaves out those that are the default.
func (a active) has(option string) bool {
	all := a.all()
	switch key, _, _ := strings.Cut(option, "="); option {
	case "ro", "rw":
		return slices.Contains(a.opts, option)
	case "exec", "suid", "dev", "atime", "diratime":
		return !slices.Contains(all, "no"+option)
	case "async":
		return !slices.Contains(all, "sync")
	case "strictatime":
		return !slices.Contains(all, "noatime") && !slices.Contains(all, "relatime")
	case "uid=0", "gid=0", "mode=1777":
		if !slices.ContainsFunc(all, func(other string) bool { return strings.HasPrefix(other, key+"=") }) {
			return true
		}
	}
	return slices.Contains(all, option) || slices.Contains(all, strings.Replace(option, "mode=", "mode=0", 1))
}

// differing returns the wanted options that a mount lacks, and the former ones that it should lose.
func (v visibility) differing(ctx context.Context, job *engine.Job, now active, wanted entry, former []entry) (options []string) {
	for _, option := range wanted.opts {
		if shown := v.shown(ctx, job, option); shown != "" && !v.hides(option, wanted.fstype) && !now.has(shown) {
			options = append(options, option)
		}
	}
	for _, old := range former {
		for _, option := range old.opts {
			if shown := v.shown(ctx, job, option); old.name == wanted.name && !slices.Contains(wanted.opts, option) &&
				!v.hides(option, wanted.fstype) && (shown == "" || now.has(shown)) {
				options = append(options, option)
			}
		}
	}
	return options
}
