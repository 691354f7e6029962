package mount

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/sysfile"
	"github.com/pinch/pinch/internal/modules/internal/todo"
)

// escape writes a field as fstab and the kernel's tables do. One that is written so already stays.
func escape(field string) string {
	return strings.NewReplacer(`\ `, `\040`, " ", `\040`, "\t", `\011`, "\n", `\012`).Replace(field)
}

func unescape(field string) string {
	return strings.NewReplacer(`\ `, " ", `\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace(field)
}

func trimSlash(name string) string {
	if trimmed := strings.TrimRight(name, "/"); trimmed != "" {
		return trimmed
	}
	return name
}

// entry is a line of fstab, without its escapes.
type entry struct {
	device, name, fstype string
	opts                 []string
	dump, pass           string
}

func newEntry(device, name, fstype string, opts []string, dump, pass int) entry {
	if len(opts) == 0 {
		opts = []string{"defaults"}
	}
	return entry{unescape(device), trimSlash(unescape(name)), fstype, strings.Split(unescape(strings.Join(opts, ",")), ","), strconv.Itoa(dump), strconv.Itoa(pass)}
}

func parseEntry(line string) (entry, bool) {
	line, _, _ = strings.Cut(strings.ReplaceAll(" "+line, "\t", " "), " #")
	f := strings.Fields(line)
	if len(f) < 4 || len(f) > 6 {
		return entry{}, false
	}
	f = append(f, "0", "0")
	return entry{unescape(f[0]), trimSlash(unescape(f[1])), f[2], strings.Split(unescape(f[3]), ","), f[4], f[5]}, true
}

func (e entry) String() string {
	return fmt.Sprintf("%s\t\t%s\t%s\t%s\t%s %s", escape(e.device), escape(e.name), escape(e.fstype), escape(strings.Join(e.opts, ",")), e.dump, e.pass)
}

func (e entry) fields() map[string]string {
	return map[string]string{
		"device": e.device, "name": e.name, "fstype": e.fstype, "dump": e.dump, "pass_num": e.pass,
		"opts": strings.Join(slices.Sorted(slices.Values(e.opts)), ","),
	}
}

type table struct {
	// The table of file systems.
	Config string `arg:"config" default:"/etc/fstab"`
}

func (t table) entries() (all []entry, err error) {
	text, err := sysfile.Read(t.Config)
	for line := range strings.Lines(text) {
		if e, ok := parseEntry(line); ok {
			all = append(all, e)
		}
	}
	return all, err
}

// fstab returns the table's entries by mount point. One that is repeated gains an underscore.
func fstab(_ context.Context, _ *engine.Job, t table) (*value.Dict, error) {
	entries, err := t.entries()
	all := value.NewDict()
	for _, e := range entries {
		name := escape(e.name)
		for all.Has(name) {
			name += "_"
		}
		all.Set(name, value.NewDict("device", escape(e.device), "fstype", e.fstype, "opts", e.opts, "dump", e.dump, "pass", e.pass))
	}
	return all, err
}

type matching struct {
	// The fields that tell which line is this one's: name, device, fstype, opts, dump or pass_num.
	// `auto` is name for tmpfs, NFS, btrfs, bind mounts of type none and the like, and otherwise device.
	MatchOn []string `arg:"match_on" default:"auto"`
}

func (m matching) matcher(wanted entry) (func(entry) bool, error) {
	keys, fields := m.MatchOn, wanted.fields()
	if len(keys) == 0 || slices.Equal(keys, []string{"auto"}) {
		keys = []string{"device"}
		if slices.Contains(strings.Fields("none tmpfs sysfs proc fusectl debugfs securityfs devtmpfs cgroup nfs nfs4 glusterfs btrfs"), wanted.fstype) {
			keys = []string{"name"}
		}
	}
	for _, key := range keys {
		if _, known := fields[key]; !known {
			return nil, fmt.Errorf("match_on takes name, device, fstype, opts, dump and pass_num, not %s", key)
		}
	}
	return func(e entry) bool {
		return !slices.ContainsFunc(keys, func(key string) bool { return e.fields()[key] != fields[key] })
	}, nil
}

// saving is an entry that a table is to have.
type saving struct {
	table
	wanted  entry
	matches func(entry) bool
	old     []entry // those that match
}

func (t table) saving(wanted entry, m matching) (s saving, err error) {
	s = saving{table: t, wanted: wanted}
	if wanted.device == "" || wanted.name == "" || wanted.fstype == "" {
		return s, fmt.Errorf("an entry of %s needs a device, a mount point and a type", t.Config)
	}
	if s.matches, err = m.matcher(wanted); err != nil {
		return s, err
	}
	s.old, err = t.entries()
	s.old = slices.DeleteFunc(s.old, func(e entry) bool { return !s.matches(e) })
	return s, err
}

// verdict returns new, change or present, in the words of mount.set_fstab.
func (s saving) verdict() string {
	if len(s.old) == 0 {
		return "new"
	}
	if slices.ContainsFunc(s.old, func(e entry) bool { return !maps.Equal(e.fields(), s.wanted.fields()) }) {
		return "change"
	}
	return "present"
}

func (s saving) write(job *engine.Job) error {
	if _, err := os.Stat(s.Config); err != nil {
		return err
	}
	_, err := sysfile.Edit(job, s.Config, func(text string) string {
		return sysfile.Put(text, s.wanted.String(), func(line string) bool {
			e, ok := parseEntry(line)
			return ok && s.matches(e)
		})
	})
	return err
}

// plan adds the write, if one is needed. States differ in their word for a changed line.
func (s saving) plan(list *todo.List, job *engine.Job, changed string) {
	word, phrase := "new", "added to "
	switch s.verdict() {
	case "present":
		return
	case "change":
		word, phrase = changed, "updated in "
	}
	list.Change("The entry for "+s.wanted.device, phrase+s.Config, "persist", word, func(context.Context) error { return s.write(job) })
}

// planRemoval adds the removal of a mount point's entries: those with a device, unless that is empty.
func (t table) planRemoval(list *todo.List, job *engine.Job, name, device, word string) error {
	doomed := func(e entry) bool {
		return e.name == trimSlash(unescape(name)) && (device == "" || e.device == unescape(device))
	}
	entries, err := t.entries()
	if !slices.ContainsFunc(entries, doomed) {
		return err
	}
	list.Change("The entry for "+name, "removed from "+t.Config, "persist", word, func(context.Context) error {
		_, err := sysfile.Edit(job, t.Config, func(text string) string {
			return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(text)), func(line string) bool {
				e, ok := parseEntry(line)
				return ok && doomed(e)
			}), "")
		})
		return err
	})
	return nil
}
