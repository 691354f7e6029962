package mount

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

// active is a line of the kernel's mountinfo.
type active struct {
	id, parent, number, root, name, fstype, device string
	opts, superOpts                                []string
}

// mounts returns what is mounted, by mount point. Of several on one, the top one counts.
func mounts() (map[string]active, error) {
	content, err := os.ReadFile("/proc/self/mountinfo")
	all := map[string]active{}
	for line := range strings.Lines(string(content)) {
		left, right, _ := strings.Cut(strings.TrimSpace(line), " - ")
		if l, r := strings.Fields(left), strings.Split(right, " "); len(l) >= 6 && len(r) >= 3 {
			name := unescape(l[4])
			all[name] = active{l[0], l[1], l[2], l[3], name, r[0], unescape(r[1]), strings.Split(l[5], ","), strings.Split(unescape(r[2]), ",")}
		}
	}
	return all, err
}

func mountAt(name string) (found active, mounted bool, err error) {
	all, err := mounts()
	// Resolving the name would hang on a dead network mount, so it comes second.
	if found, mounted = all[trimSlash(name)]; !mounted {
		found, mounted = all[host.RealPath(name)]
	}
	return found, mounted, err
}

func (a active) all() []string { return slices.Concat(a.opts, a.superOpts) }

type activeArgs struct {
	// Add the IDs, the root and the file system's own options.
	Extended bool `arg:"extended"`
}

// listActive returns what is mounted, by mount point.
func listActive(_ context.Context, _ *engine.Job, args activeArgs) (map[string]*value.Dict, error) {
	all, err := mounts()
	described := map[string]*value.Dict{}
	for name, a := range all {
		d := value.NewDict("device", a.device, "alt_device", a.device, "fstype", a.fstype, "opts", slices.Concat(a.opts, a.superOpts[1:]))
		if major, minor, _ := strings.Cut(a.number, ":"); args.Extended {
			d.Update(value.NewDict("mountid", a.id, "parentid", a.parent, "major", major, "minor", minor, "root", a.root,
				"opts", a.opts, "superopts", a.superOpts, "device_uuid", alias("uuid", a.device), "device_label", alias("label", a.device)))
		}
		described[escape(name)] = d
	}
	return described, err
}

// alias returns the name under which udev lists a device, or nil.
func alias(kind, device string) any {
	links, _ := filepath.Glob("/dev/disk/by-" + kind + "/*")
	for _, link := range links {
		if host.RealPath(link) == host.RealPath(device) {
			return filepath.Base(link)
		}
	}
	return nil
}

var (
	tagged     = lazy.Regexp(`^(?i:(UUID|LABEL|PARTUUID|PARTLABEL))="?(.*?)"?$`)
	fusePrefix = lazy.Regexp(`^\w+#`)
)

// devices returns the paths that a device stands for. A file system such as btrfs may have several.
func devices(ctx context.Context, job *engine.Job, device string) ([]string, error) {
	tag := tagged().FindStringSubmatch(device)
	if tag == nil {
		return []string{device}, nil
	}
	out, err := job.Host.Output(ctx, "blkid", "-o", "device", "-t", strings.ToUpper(tag[1])+"="+tag[2])
	if _, failed := errors.AsType[*host.ExitError](err); failed || err == nil && out == "" {
		err = fmt.Errorf("no device has %s", device)
	}
	return strings.Fields(out), err
}

// isOf reports whether this is a mount of a device, under any of its names.
func (a active) isOf(device string) bool {
	if trimSlash(fusePrefix().ReplaceAllString(device, "")) == trimSlash(a.device) || device == a.device {
		return true
	}
	if !filepath.IsAbs(device) {
		return false
	}
	// The kernel may know it as /dev/root, or as the loop device in front of a file.
	path, block := host.RealPath(device), "/sys/dev/block/"+a.number
	backing, _ := os.ReadFile(block + "/loop/backing_file")
	return slices.Contains([]string{host.RealPath(a.device), "/dev/" + filepath.Base(host.RealPath(block)), strings.TrimSpace(string(backing))}, path)
}

// convert returns a device as its path, or as a tag such as UUID=....
func convert(ctx context.Context, job *engine.Job, device, form string) (string, error) {
	tag := strings.ToUpper(form)
	if form == "" || strings.HasPrefix(device, tag+"=") {
		return device, nil
	}
	paths, err := devices(ctx, job, device)
	if err != nil {
		return "", err
	} else if form == "device" {
		return paths[0], nil
	}
	out, err := job.Host.Output(ctx, "blkid", "-o", "value", "-s", tag, "--", paths[0])
	if out = strings.TrimSpace(out); out == "" {
		return "", errors.Join(fmt.Errorf("%s has no %s", device, tag), err)
	}
	return tag + "=" + out, nil
}
